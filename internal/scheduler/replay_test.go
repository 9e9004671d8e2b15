package scheduler_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/test/replay"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files of the replays")
	seeds  = flag.Int("seeds", 1, "how many variations of each timeline to play")
	stride = flag.Int("stride", 25, "crash the leader at only one in this many of the moments around its writes")
	// loaded holds the timelines by path, and played their undisturbed results.
	loaded, played sync.Map
)

// eachTimeline runs a subtest for each recording. See testdata/README.md.
func eachTimeline(t *testing.T, test func(t *testing.T, name string, timeline *replay.Timeline)) {
	eachTimelineNamed(t, "*", test)
}

func eachTimelineNamed(t *testing.T, pattern string, test func(t *testing.T, name string, timeline *replay.Timeline)) {
	paths, _ := filepath.Glob("testdata/timelines/" + pattern + ".jsonl")
	if len(paths) == 0 {
		t.Fatal("there are no timelines")
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".jsonl")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			load, _ := loaded.LoadOrStore(path, sync.OnceValues(func() (*replay.Timeline, error) { return replay.Load(path) }))
			timeline, err := load.(func() (*replay.Timeline, error))()
			if err != nil {
				t.Fatal(err)
			}
			test(t, name, timeline)
		})
	}
}

// playUndisturbed plays a timeline as it was recorded, unless an earlier test has.
func playUndisturbed(t *testing.T, timeline *replay.Timeline) replay.Result {
	result, known := played.Load(timeline)
	if !known {
		result = replay.Play(t, timeline, replay.Variation{})
		played.Store(timeline, result)
	}
	return result.(replay.Result)
}

func TestAReplayHasTheRecordedVerdictAtTheGoldenMoment(t *testing.T) {
	eachTimeline(t, func(t *testing.T, name string, timeline *replay.Timeline) {
		result := playUndisturbed(t, timeline)
		got := describe(timeline, result)
		if result.Diverged != nil {
			t.Fatalf("%v\n%s", result.Diverged, got)
		}
		for i, want := range timeline.Want {
			if i >= len(result.Jobs) || replay.Outcome(result.Jobs[i].Record) != want {
				t.Fatalf("job %d should be %s:\n%s", i+1, want, got)
			}
		}
		if len(result.Paced) > 0 {
			t.Errorf("%q still have a job's pace:\n%s", result.Paced, got)
		}
		path := filepath.Join("testdata", "golden", name+".txt")
		golden, _ := os.ReadFile(path)
		switch {
		case matches(string(golden), got, tolerance(timeline)):
		case *update:
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		default:
			t.Errorf("%s differs; if that is meant, run the test with -update (-golden +got):\n%s", path, cmp.Diff(string(golden), got))
		}
	})
}

// ending is all that must not depend on a takeover.
type ending struct {
	Outcome, Pod, Printed, Verified string
	Result                          jobs.Result
}

func endings(result replay.Result) (all []ending) {
	for _, job := range result.Jobs {
		end := ending{Outcome: replay.Outcome(job.Record), Result: job.Result, Printed: job.Printed}
		if step := job.Step(runlog.VerifyStep); step != nil && step.Status != jobs.Canceled {
			end.Verified = job.Verified
		}
		end.Result.RollbackError, _, _ = strings.Cut(end.Result.RollbackError, ":")
		if job.Error != nil {
			end.Pod = job.Error.Pod
		}
		all = append(all, end)
	}
	return all
}

// crashes returns one in *stride of the moments before and after the writes, starting at offset.
func crashes(writes, offset int) (chosen []replay.Crash) {
	moments := 2 * writes
	for moment := offset % min(*stride, moments); moment < moments; moment += *stride {
		chosen = append(chosen, replay.Crash{Write: moment/2 + 1, After: moment%2 == 1})
	}
	return chosen
}

func TestATakeoverAtAnyWriteChangesNoVerdict(t *testing.T) {
	eachTimeline(t, func(t *testing.T, name string, timeline *replay.Timeline) {
		undisturbed := playUndisturbed(t, timeline)
		if undisturbed.Writes == 0 {
			t.Fatal("there is no write to crash at")
		}
		// Timelines that are alike crash at different moments.
		for _, crash := range crashes(undisturbed.Writes, len(name)) {
			result := replay.Play(t, timeline, replay.Variation{Crash: crash})
			want, got := endings(undisturbed), endings(result)
			// What a command prints while it is being stopped goes with its pod. The job must then say so.
			if kept, noted := strings.CutSuffix(got[0].Printed, "[podsvc: some output may be missing here]\n"); noted &&
				want[0].Result.ExitCode == nil && strings.HasPrefix(want[0].Printed, kept) && len(result.Jobs[0].Warnings) == len(undisturbed.Jobs[0].Warnings)+1 {
				want[0].Printed, want[0].Result.OutputTruncated = got[0].Printed, true
			}
			if diff := cmp.Diff(want, got); diff != "" || result.Diverged != nil || len(result.Paced) > 0 {
				t.Fatalf("with %+v (-undisturbed +crashed): %v\n%s\n%s", crash, result.Diverged, diff, describe(timeline, result))
			}
			requireNoEarlySuccess(t, fmt.Sprintf("%+v", crash), timeline, undisturbed, result)
		}
	})
}

func TestLateWatchesAndLostEventsGiveNoFalseSuccess(t *testing.T) {
	eachTimeline(t, func(t *testing.T, name string, timeline *replay.Timeline) {
		undisturbed := playUndisturbed(t, timeline)
		for n := range *seeds {
			seed := uint64(n + len(name)) // Timelines that are alike get different variations.
			random := rand.New(rand.NewPCG(seed, 0))
			late := []string{"pods", "replicasets", "deployments", "events"}[seed%4]
			loss := []float64{0.3, 1, 0}[seed%3]
			result := replay.Play(t, timeline, replay.Variation{
				Delays:      map[string]time.Duration{late: time.Duration(50+random.IntN(6000)) * time.Millisecond},
				Drop:        func() bool { return random.Float64() < loss },
				StillListed: timeline.NeedsEvents || random.IntN(2) == 0,
			})
			requireNoEarlySuccess(t, fmt.Sprint("seed ", seed), timeline, undisturbed, result)
		}
	})
}

// An undisturbed job hears of each change at once, so no true success can come before its own.
func requireNoEarlySuccess(t *testing.T, with string, timeline *replay.Timeline, undisturbed, result replay.Result) {
	t.Helper()
	for i, job := range result.Jobs {
		right := undisturbed.Jobs[i]
		tooEarly := job.FinishedAt.Before(right.FinishedAt.Add(-tolerance(timeline)))
		if job.Status == jobs.Succeeded && (right.Status != jobs.Succeeded || tooEarly) || job.Result.RolledBack && !right.Result.RolledBack {
			t.Fatalf("with %s, job %d claims a success that it has not had:\n%s\nundisturbed:\n%s",
				with, i+1, describe(timeline, result), describe(timeline, undisturbed))
		}
	}
}
