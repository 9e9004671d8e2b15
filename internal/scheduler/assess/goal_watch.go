package assess

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/phrase"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// StageWatching is the stage of a wait for ready pods to stay so.
const StageWatching = "watching"

// WatchWindows is how many windows a watch's deadline allows for, beyond the timeout.
const WatchWindows = 3

// mostWindows bounds, with the timeout, how long a watch may keep beginning again while nothing has gone wrong with the app.
const mostWindows = 6

// Window is how long a watch's pods must stay up and ready, together.
type Window struct {
	Length time.Duration
	// OutlastsLiveness lengthens it until each pod's liveness probe has had the time to fail.
	OutlastsLiveness bool
}

// Quiet is the goal that rollouts stay complete for a window, in which no container exits and
// no pod loses its readiness. Use it with Policy.Watching. A window of no length asks only that
// they are all complete at one moment.
func Quiet(rollouts []Rollout, window Window) Goal {
	g := &quiet{window: window, seen: map[types.UID]podHistory{}}
	for _, rollout := range rollouts {
		g.rollouts = append(g.rollouts, newRolloutPods(rollout))
	}
	return g
}

// StaysUp is the goal of a complete rollout that waits for others. It is never met, and fails as a watch does.
func StaysUp(rollout Rollout) Goal { return neverMet{Quiet([]Rollout{rollout}, Window{})} }

type neverMet struct{ Goal }

func (g neverMet) Assess(s *State) Result {
	r := g.Goal.Assess(s)
	r.Met = false
	return r
}

// RestartsOf returns a value for Rollout.RestartsWhenReady.
func RestartsOf(pods []*snapshot.Pod) map[types.UID]int32 {
	restarts := map[types.UID]int32{}
	for _, pod := range pods {
		if count := diagnose.Restarts(pod.Object); count > 0 {
			restarts[pod.Object.UID] = count
		}
	}
	return restarts
}

type quiet struct {
	rollouts []rolloutPods
	window   Window
	seen     map[types.UID]podHistory
	// since is when the present window began; zero while there is none.
	since time.Time
	// lastCause is the last thing that went wrong, in lastPod.
	lastCause *diagnose.Cause
	lastPod   *Pod
	firstLook time.Time
}

// podHistory is what a watch remembers of a pod.
type podHistory struct {
	exits   int32
	readyAt time.Time
}

func (g *quiet) Assess(s *State) Result {
	r, complete, disturbed := Result{Stage: StageWatching}, true, false
	if g.firstLook = diagnose.Earliest(g.firstLook, s.Now); g.window.Length == 0 {
		r.Stage = diagnose.StageRunning.String()
	}
	var livenessEnds time.Time
	for i := range g.rollouts {
		rollout := &g.rollouts[i]
		d, cause := rollout.rollout.findWithPods(s)
		if cause != nil {
			return interruptedBy(cause)
		}
		own := rollout.assess(s, d, rollout.rollout.hasTemplate)
		r.include(&own)
		complete = complete && own.Met
		disturbed = g.notePods(&r, rollout.current, rollout.rollout.RestartsWhenReady) || disturbed
		for _, pod := range rollout.current {
			if ends := diagnose.LivenessDecidedBy(pod.Object, s.Now); g.window.OutlastsLiveness && ends.After(livenessEnds) {
				livenessEnds = ends
			}
		}
	}
	if r.Cause != nil {
		g.lastCause, g.lastPod = r.Cause, r.blamed
	} else if g.lastCause != nil {
		r.onTimeout, r.slowest = g.lastCause, g.lastPod
	}
	r.Pending = phrase.Ready(r.Progress.Ready, r.Progress.Desired) + ", but not for " + phrase.Seconds(g.window.Length) + " together"

	if !complete || disturbed || r.Fatal {
		g.since = time.Time{}
	}
	if complete && !r.Fatal {
		g.awaitWindow(&r, s, livenessEnds)
	}
	return r
}

func (g *quiet) awaitWindow(r *Result, s *State, livenessEnds time.Time) {
	now := s.Now
	if g.since.IsZero() {
		g.since = now
	}
	ends := g.since.Add(g.window.Length)
	if livenessEnds.After(ends) {
		ends = livenessEnds
	}
	if r.Met = !now.Before(ends); r.Met {
		r.Cause, r.NeedsLiveRead, r.NeedsLiveKills = nil, g.window.Length > 0, g.window.Length > 0
		return
	}
	r.lookAgainAt(ends)
	// A takeover, or a pod that the cluster has moved, starts the window again through no fault of the app's.
	if g.lastCause == nil && g.since.Sub(g.firstLook) < seconds(s.Policy.Timeout)+mostWindows*ends.Sub(g.since) {
		r.Wish.NotBefore, r.Wish.Why = ends.Add(time.Second), "the watch has begun again, through no fault of the app's"
	}
}

// notePods takes in one rollout's own pods, and reports whether one has exited or lost its readiness since the last look.
func (g *quiet) notePods(r *Result, pods []*Pod, restartsBefore map[types.UID]int32) (disturbed bool) {
	var exited int
	var example *Pod
	for _, pod := range pods {
		now := podHistory{pod.Exits, readyAt(pod.Object)}
		if before, known := g.seen[pod.UID]; known {
			disturbed = disturbed || now.exits > before.exits || !now.readyAt.Equal(before.readyAt)
		}
		g.seen[pod.UID] = now
		r.blame(pod.Problem, pod) // A pod that is ready again has a cause too, if it has just restarted.
		if now.exits > restartsBefore[pod.UID] {
			exited++
			if pod.Cause != nil && pod.Cause.Exits > 0 && (example == nil || pod.Name < example.Name) {
				example = pod
			}
		}
	}
	if exited >= 2 && 2*exited > len(pods) && example != nil && !r.Fatal {
		cause := *example.Cause
		cause.Message = fmt.Sprintf("%d of %d new pods have exited: %s", exited, len(pods), cause.Message)
		r.fail(&cause, example)
	}
	return disturbed
}

func readyAt(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// include adds the pods and the cause of one rollout's result to that of several.
func (r *Result) include(own *Result) {
	r.Progress.Desired, r.Progress.Ready = r.Progress.Desired+own.Progress.Desired, r.Progress.Ready+own.Progress.Ready
	r.Progress.Terminating += own.Progress.Terminating
	r.blame(diagnose.Problem{Cause: own.Cause, Fatal: own.Fatal, WaitsForRoom: own.waitsForRoom}, own.blamed)
	r.lookAgainAt(own.LookAgain)
	if own.slowest != nil && (r.slowest == nil || isSlower(own.slowest, r.slowest)) {
		r.slowest = own.slowest
	}
	if own.WantsEventsOf != nil {
		r.WantsEventsOf = own.WantsEventsOf
	}
	if own.Wish.SlowPullOf != "" {
		r.Wish.SlowPullOf = own.Wish.SlowPullOf
	}
}
