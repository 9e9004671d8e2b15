package check_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/test/replay"
)

// This file plays the recordings of plain manifests. A moment is one of a recording's marks, or is written as "end+1h".

// recording is one of them.
type recording struct{ *replay.Timeline }

// alteration makes of a recording what the real node cannot show.
type alteration func(*testing.T, recording) recording

func loadRecording(t *testing.T, name string, alterations ...alteration) recording {
	t.Helper()
	timeline, err := replay.Load(filepath.Join("testdata", "applied", name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	r := recording{timeline}
	for _, alter := range alterations {
		if alter != nil {
			r = alter(t, r)
		}
	}
	return r
}

func (r recording) moment(t *testing.T, written string) time.Duration {
	t.Helper()
	mark, later, _ := strings.Cut(written, "+")
	at, isMark := r.Marks[mark]
	offset, err := time.ParseDuration("0s" + later)
	if !isMark || err != nil {
		t.Fatalf("%q is no moment of %s, whose marks are %v", written, r.Namespace, r.Marks)
	}
	return time.Duration(at)*ms + offset
}

// frozenAt leaves the cluster as it is at a moment.
func frozenAt(moment string) alteration {
	return func(t *testing.T, r recording) recording { return recording{r.Before(r.moment(t, moment))} }
}

// without leaves out all objects of some resources.
func without(resources ...string) alteration {
	return func(_ *testing.T, r recording) recording {
		part := *r.Timeline
		part.Steps = slices.DeleteFunc(slices.Clone(r.Steps), func(step replay.Step) bool { return slices.Contains(resources, step.Change.Resource) })
		return recording{&part}
	}
}

// withNoControllers keeps only the first version of each workload that a person has applied.
func withNoControllers(t *testing.T, r recording) recording {
	r, seen := without("pods", "events")(t, r), map[[2]string]bool{}
	r.Steps = slices.DeleteFunc(r.Steps, func(step replay.Step) bool {
		key := [2]string{step.Change.Resource, step.Change.Name}
		isKept := !seen[key] && !strings.Contains(string(step.Change.Patch), `"ownerReferences"`) && strings.Contains(string(step.Change.Patch), `"uid"`)
		seen[key] = true
		return !isKept
	})
	return r
}

// target takes what podsvc check does: kinds, names, and a selector behind "-l".
func (r recording) target(t *testing.T, args string) check.Target {
	t.Helper()
	args, selector, _ := strings.Cut(args, "-l ")
	refs, err := check.ParseArguments(strings.Fields(args))
	if err != nil {
		t.Fatal(err)
	}
	return check.Target{Namespace: r.Namespace, Refs: refs, Selector: selector}
}

// byName is verdict with each item's name, and the reasons of its warnings in brackets.
func (a answer) byName() string {
	if a.err != nil {
		return a.verdict()
	}
	var verdicts []string
	for _, item := range a.report.Items {
		verdict := item.Name + " " + answer{report: check.Report{Items: []check.Item{item}}}.verdict()
		for _, warning := range item.Warnings {
			verdict += " (" + warning.Reason + ")"
		}
		verdicts = append(verdicts, verdict)
	}
	return strings.Join(verdicts, ", ")
}

// looksAt is some looks at one recording, which share a golden file.
type looksAt struct {
	recording string
	// as names the alteration, if there is one.
	as    string
	alter alteration
	looks []oneLook
}

type oneLook struct{ at, args, want string }

func playLooks(t *testing.T, cases []looksAt) {
	for _, c := range cases {
		name := strings.TrimSuffix(c.recording+"-"+c.as, "-")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := loadRecording(t, c.recording, c.alter)
			var text strings.Builder
			for _, l := range c.looks {
				got := look(t, r.Timeline, r.moment(t, l.at), r.target(t, l.args))
				if got.byName() != l.want {
					t.Errorf("check %s at %s:\n got %s\nwant %s\n%s", l.args, l.at, got.byName(), l.want, got.describe())
				}
				fmt.Fprintf(&text, "@%s\n%s", strings.TrimSpace(l.at+" check "+l.args), got.describe())
			}
			compareWithGolden(t, "applied-look-"+name, text.String())
		})
	}
}

// waitFor is one wait in a recording.
type waitFor struct {
	name, recording string
	alter           alteration
	from, args      string
	timeout, watch  time.Duration
	forbidden       []string
	want            string
	// The answer must come from notBefore to by.
	notBefore, by string
}

func playWaits(t *testing.T, cases []waitFor) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := loadRecording(t, c.recording, c.alter)
			var got answer
			var ended time.Duration
			// The workloads are followed side by side, so only the lines about each one have an order.
			var lines [][2]string
			target := r.target(t, c.args)
			observe(t, r.Timeline, r.moment(t, c.from), c.forbidden, func(ctx context.Context, cluster *check.Cluster) {
				got.report, got.err = cluster.Wait(ctx, target, check.WaitOptions{Timeout: c.timeout, Watch: c.watch, Say: func(about check.Item, line string) {
					lines = append(lines, [2]string{about.Kind + " " + about.Name, stamped(time.Since(r.Start), line)})
				}})
				ended = time.Since(r.Start)
			})
			slices.SortStableFunc(lines, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
			var text strings.Builder
			for _, line := range lines {
				text.WriteString(line[0] + " " + line[1])
			}
			// The watches of all workloads end in the same instant, and chance decides which of them share the live read that follows.
			if c.watch == 0 {
				text.WriteString(stamped(ended, "answer"))
			}
			text.WriteString(got.describe())

			earliest, latest := time.Duration(0), r.moment(t, c.by)+ms
			if c.notBefore != "" {
				earliest = r.moment(t, c.notBefore)
			}
			if got.byName() != c.want || ended < earliest || ended > latest {
				t.Errorf("\n got %s, at %s\nwant %s, from %s to %s\n%s", got.byName(), ended, c.want, earliest, latest, &text)
			}
			compareWithGolden(t, "applied-wait-"+c.name, text.String())
		})
	}
}
