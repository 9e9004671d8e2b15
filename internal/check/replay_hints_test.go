package check_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/podsvc/podsvc/internal/check"
)

// A hint of check names the fields of a manifest, where that of a job names those of a request.
func TestAReplayOfEachFixtureHasTheHintForAManifest(t *testing.T) {
	// A fixture states the reason that a job gives. One look gives these another.
	otherReasons := map[string]string{
		// After an hour, these have had their time to become ready.
		"built/image-volume-slow": "TimedOut", "recorded/image-slow": "TimedOut", "recorded/init-running": "TimedOut",
		"built/node-silent": "ReadinessFailed", "built/resize-restarting": "ReadinessFailed",
		// A pod that is being deleted has no problem, unless it is still there an hour later.
		"built/node-lost": "TerminationStuck", "built/run-preempted": "TerminationStuck", "recorded/run-deleted": "TerminationStuck", "recorded/run-drained": "TerminationStuck",
	}

	files, _ := fs.Glob(os.DirFS(fixturesDir), "*/*.json")
	if len(files) == 0 {
		t.Fatal("there are no fixtures")
	}
	var text strings.Builder
	for _, file := range files {
		name := strings.TrimSuffix(file, ".json")
		f := loadFixture(t, name)
		build, target := f.barePod, check.Target{Namespace: namespace, Refs: []check.Ref{{Kind: "pod", Name: "web"}}}
		if f.Pod == nil {
			build, target.Refs[0].Kind = f.deployment, "deployment"
		}
		cluster := f.cluster(t, build())
		got := look(t, cluster, 0, target)
		if got.verdict() == "rolling" || got.verdict() == "running" {
			got = look(t, cluster, time.Hour, target)
		}
		if len(got.report.Items) != 1 {
			t.Fatalf("%s should give one item:\n%s", name, got.describe())
		}

		fmt.Fprintf(&text, "%s: %s\n", name, got.verdict())
		var reason string
		if problem := got.report.Items[0].Problem; problem != nil {
			reason = problem.Reason
			fmt.Fprintf(&text, "  message: %s\n  hint: %s\n", problem.Message, problem.Hint)
		}
		want, differs := otherReasons[name]
		if !differs {
			want = f.Want.Reason
		}
		if reason != want {
			t.Errorf("%s: the reason is %q, and should be %q", name, reason, want)
		}
	}
	compareWithGolden(t, "hints", text.String())
}
