package assess

import (
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func buildOf(digit string) build.Build {
	return build.Build{Digest: "sha256:" + strings.Repeat(digit, 64), Pullable: true}
}

func runsBuild(digit string) func(*snapshot.Pod) {
	return func(pod *snapshot.Pod) {
		pod.Object.Status.ContainerStatuses[0].ImageID = "shop@" + buildOf(digit).Digest
	}
}

func TestAPodOfAnotherBuildFailsARolloutAndDoesNotServe(t *testing.T) {
	w := newWorld(2)
	w.replicaSet("set", "new", 2)
	w.pod("a", "set", runsBuild("1"))
	w.pod("b", "set", runsBuild("1"))
	goal := OnlyBuild(RolledOut(w.rollout(), judge.DefaultWaitLimits()), "web", buildOf("1"))
	want(t, "with one build", w.assess(goal, 1), "met")
	w.pod("a", "set", runsBuild("2"), starting)
	want(t, "with two", w.assess(goal, 2), "ImageChanged!")
	if got := ServingBuild(w.Snapshot, "web", "new"); got != buildOf("1") {
		t.Errorf("%v serves", got)
	}
}

func TestABuildIsKnownEvenIfItsPodIsNotReady(t *testing.T) {
	var found build.Build
	w, goal := newWorld(0), BuildKnown(snapshot.PodRef{UID: "a"}, &found, judge.DefaultWaitLimits())
	w.pod("a", "", starting)
	want(t, "before the pull", w.assess(goal, 1), "waiting")
	w.pod("a", "", starting, runsBuild("1"))
	if r := w.assess(goal, 2); !r.Met || found != buildOf("1") {
		t.Errorf("found %v: %+v", found, r)
	}
}
