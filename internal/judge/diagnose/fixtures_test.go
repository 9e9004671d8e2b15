package diagnose

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// fixture is a file of testdata, whose README explains the fields.
type fixture struct {
	name        string
	Source      string
	Want        outcome
	At          time.Time
	Refusal     string
	NeedsEvents bool `json:"needs_events"`
	Pod         *corev1.Pod
	Events      []corev1.Event
}

type outcome struct {
	State             State
	Stage             string
	Succeeded         bool
	Reason, Container string
	Fails             string `json:"patience"`
	ExitCode          int32  `json:"exit_code"`
	Says, Stuck       string
	SlowPull          bool `json:"slow_pull"`
}

func fixtures(t *testing.T) []fixture {
	paths, err := filepath.Glob("testdata/*/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no fixtures: %v", err)
	}
	all := make([]fixture, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&all[i]); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if pod := all[i].Pod; pod != nil {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, AnnotationAppContainer, appName)
		}
		folder := filepath.Base(filepath.Dir(path))
		if all[i].name = folder + "/" + filepath.Base(path); !strings.HasPrefix(all[i].Source, folder+": ") {
			t.Errorf("the source of %s must begin with %q", path, folder+": ")
		}
	}
	return all
}

// judge sees the events as a job does: only those that are kept.
func (f fixture) judge(after time.Duration, memory Memory) Finding {
	policy := defaults()
	if f.Pod == nil {
		return Finding{Problem: Weigh(Refusal(f.Refusal), f.At.Add(after), policy.Graces(), memory)}
	}
	var events []judge.Event
	for i := range f.Events {
		if event := judge.EventOf(&f.Events[i]); event.Explains() {
			events, _ = judge.KeepEvent(events, event)
		}
	}
	policy.Began = f.Pod.CreationTimestamp.Time
	return Pod(f.Pod, events, f.At.Add(after), policy, memory)
}

// excerpt returns the wanted words if the cause's message has them, and else all of it.
func excerpt(cause *judge.Failure, wanted string) string {
	switch {
	case cause == nil:
		return ""
	case wanted != "" && strings.Contains(cause.Message, wanted):
		return wanted
	default:
		return cause.Message
	}
}

func TestFixtures(t *testing.T) {
	fails := map[judge.FailTime]string{
		judge.AtOnce: "none", judge.AfterImagePullGrace: "image_pull", judge.AfterUnschedulableGrace: "unschedulable",
		judge.AfterConfigGrace: "config", judge.AfterQuotaGrace: "quota", judge.AtDeadline: "deadline",
	}
	for _, f := range fixtures(t) {
		t.Run(f.name, func(t *testing.T) {
			first := f.judge(0, Memory{})
			later := f.judge(time.Hour, first.Memory)
			got := outcome{
				State: first.State, Succeeded: succeeded(first), Says: excerpt(first.Cause, f.Want.Says),
				Stuck: excerpt(later.Stuck, f.Want.Stuck), SlowPull: later.SlowPull,
			}
			if f.Pod != nil {
				got.Stage = first.Stage.String()
			}
			if c := first.Cause; c != nil {
				got.Reason, got.Fails, got.Container = c.Reason, fails[c.Fails], c.Container
				if c.ExitCode != nil {
					got.ExitCode = *c.ExitCode
				}
				if c.Hint == "" || strings.Contains(c.Hint, "log_tail") {
					t.Errorf("the hint does not stand by itself: %q", c.Hint)
				}
				if wrapped := regexp.MustCompile(`rpc error|shim|containerd task|[0-9a-f]{32}`); utf8.RuneCountInString(c.Message) > maxMessage || wrapped.MatchString(c.Message) {
					t.Errorf("the message is not short and plain: %s", c.Message)
				}
			}
			if diff := cmp.Diff(f.Want, got); diff != "" {
				t.Errorf("-want +got:\n%s", diff)
			}
			if want := f.Want.Fails == "none"; first.Fatal != want {
				t.Errorf("fatal at first sight: %t, want %t", first.Fatal, want)
			}
			// A pod that is up has stayed so for an hour by then.
			if want := f.Want.Fails != "" && f.Want.Fails != "deadline" && f.Want.State != Up; later.Fatal != want {
				t.Errorf("fatal an hour later: %t, want %t", later.Fatal, want)
			}
		})
	}
}

// Events may be dropped or come late. They explain, so their absence must not turn a verdict around.
func TestFixturesWithoutTheirEvents(t *testing.T) {
	for _, f := range fixtures(t) {
		if f.NeedsEvents {
			continue
		}
		f.Events = nil
		got := f.judge(0, Memory{})
		if succeeded(got) != f.Want.Succeeded || got.State != f.Want.State || got.Fatal && f.Want.Fails != "none" {
			t.Errorf("%s: got %+v, want %+v", f.name, got, f.Want)
		}
	}
}

func TestEachReasonHasARecordedFixture(t *testing.T) {
	all := fixtures(t)
	for _, reason := range []string{
		judge.ImageNotFound, judge.ImagePullDenied, judge.ImagePullFailed, judge.StartFailed, judge.CrashLoop, judge.OOMKilled, judge.LivenessFailed, judge.StartupFailed, judge.HookFailed,
		judge.Unschedulable, judge.ConfigMissing, judge.MountFailed, judge.SandboxFailed, judge.QuotaExceeded, judge.Rejected, judge.NamespaceNotFound, judge.ReadinessFailed,
		judge.NonZeroExit, judge.Interrupted, judge.TerminationStuck,
	} {
		if !slices.ContainsFunc(all, func(f fixture) bool {
			return strings.HasPrefix(f.name, "recorded/") && (f.Want.Reason == reason || reason == judge.TerminationStuck && f.Want.Stuck != "")
		}) {
			t.Errorf("no recorded fixture gives %s", reason)
		}
	}
}
