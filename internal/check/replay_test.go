package check_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/test/replay"
)

// The recordings belong to other packages. See testdata/README.md.
const (
	timelinesDir = "../scheduler/testdata/timelines"
	fixturesDir  = "../judge/diagnose/testdata"
)

var update = flag.Bool("update", false, "rewrite the golden files of the replays")

func loadTimeline(t *testing.T, name string) *replay.Timeline {
	t.Helper()
	timeline, err := replay.Load(filepath.Join(timelinesDir, name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return timeline
}

// observe calls use with a timeline's cluster at a moment, for a user who may not read the forbidden resources.
func observe(t *testing.T, timeline *replay.Timeline, at time.Duration, forbidden []string, use func(context.Context, *check.Cluster)) {
	t.Helper()
	var err error
	replay.Observe(t, timeline, at, func(ctx context.Context, config *rest.Config) {
		config.Transport = forbidding{config.Transport, forbidden}
		var cluster *check.Cluster
		if cluster, err = check.Connect(config); err == nil {
			use(ctx, cluster)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

// forbidding answers 403 to each request whose path ends in one of the resources.
type forbidding struct {
	next      http.RoundTripper
	resources []string
}

func (f forbidding) RoundTrip(request *http.Request) (*http.Response, error) {
	if slices.Contains(f.resources, path.Base(request.URL.Path)) {
		return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
	}
	return f.next.RoundTrip(request)
}

// answer is what a call of Look or Wait has returned.
type answer struct {
	report check.Report
	err    error
}

func look(t *testing.T, timeline *replay.Timeline, at time.Duration, target check.Target, forbidden ...string) (got answer) {
	t.Helper()
	observe(t, timeline, at, forbidden, func(ctx context.Context, cluster *check.Cluster) {
		got.report, got.err = cluster.Look(ctx, target)
	})
	return got
}

// verdict returns the health and the reason of each item, as the tests' tables state them.
func (a answer) verdict() string {
	if errors.Is(a.err, check.ErrUnreachable) {
		return "unreachable"
	}
	if a.err != nil {
		return "error"
	}
	var verdicts []string
	for _, item := range a.report.Items {
		verdict := string(item.Health)
		if item.Problem != nil {
			verdict += " " + item.Problem.Reason
		}
		verdicts = append(verdicts, verdict)
	}
	return strings.Join(verdicts, ", ")
}

// describe gives all of an answer as the text of a golden file.
func (a answer) describe() string {
	var text strings.Builder
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&text, "  %s: %s\n", name, value)
		}
	}
	for _, item := range a.report.Items {
		fmt.Fprintf(&text, "%s %s/%s: %s, %d of %d ready\n", item.Kind, item.Namespace, item.Name, item.Health, item.Ready, item.Desired)
		field("waiting for", item.WaitingFor)
		for _, warning := range item.Warnings {
			field("warning", warning.Reason+": "+warning.Message)
		}
		problem := item.Problem
		if problem == nil {
			continue
		}
		field("reason", problem.Reason)
		field("message", problem.Message)
		field("hint", problem.Hint)
		field("pod", problem.Pod)
		field("container", problem.Container)
		if problem.ExitCode != nil {
			field("exit code", fmt.Sprint(*problem.ExitCode))
		}
		for _, event := range problem.Events {
			field("event", fmt.Sprintf("%s %s %s x%d: %s", event.Time.Format(time.TimeOnly), event.Type, event.Reason, event.Count, event.Message))
		}
		for line := range strings.Lines(problem.LogTail) {
			field("log", strings.TrimSuffix(line, "\n"))
		}
	}
	for _, unseen := range a.report.Unseen {
		fmt.Fprintf(&text, "unseen: %s\n", unseen)
	}
	if a.err != nil {
		fmt.Fprintf(&text, "error: %v\n", a.err)
	}
	return text.String()
}

// compareWithGolden does nothing once a test has failed, so that -update cannot store a wrong verdict.
func compareWithGolden(t *testing.T, name, got string) {
	t.Helper()
	file := filepath.Join("testdata", "golden", name+".txt")
	golden, _ := os.ReadFile(file) // A file that is missing differs.
	switch {
	case t.Failed(), string(golden) == got:
	case *update:
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("%s differs; if that is meant, run the test with -update (-golden +got):\n%s", file, cmp.Diff(string(golden), got))
	}
}
