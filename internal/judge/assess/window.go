package assess

import (
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

// StageWatching is the stage of a wait for ready pods to stay so.
const StageWatching = "watching"

const (
	// quietAfterExit is the shortest window once a pod that had been ready has exited.
	quietAfterExit = 30 * time.Second
	// mostWindows bounds, with the timeout, how long a window may keep beginning again while nothing has gone wrong with the app.
	mostWindows = 6
)

// windowTimer times a window for some trials. With a zero Window, there is one only after an exit, or for a new liveness probe.
type windowTimer struct {
	Window
	trials []*trial
	// afterExit lengthens the window once a pod has exited, if it is longer than quietAfterExit.
	afterExit time.Duration
	// since is when the present window began; zero while there is none.
	since time.Time
	// firstLook is that of the wait, and firstQuiet is when the first window after an exit began.
	firstLook, firstQuiet time.Time
	// lastCause is the last thing that went wrong, in lastPod.
	lastCause *judge.Failure
	lastPod   *Pod
}

func (t *windowTimer) needQuiet() bool {
	return slices.ContainsFunc(t.trials, func(each *trial) bool { return each.exits.NeedQuiet })
}

func (t *windowTimer) length() time.Duration {
	if t.needQuiet() {
		return max(t.Length, t.afterExit, quietAfterExit)
	}
	return t.Length
}

// runs reports whether there is a window to wait for.
func (t *windowTimer) runs() bool {
	return t.length() > 0 || slices.ContainsFunc(t.trials, func(each *trial) bool { return each.rollout.NewLiveness > 0 })
}

// hold takes a result that is Met if all trials are complete, and leaves it so only once they have been for the window.
func (t *windowTimer) hold(r *Result, s *State) {
	t.firstLook = diagnose.Earliest(t.firstLook, s.Now)
	if r.Cause != nil {
		t.lastCause, t.lastPod = r.Cause, r.blamed
	}
	for _, each := range t.trials {
		if each.disturbed || !r.Met {
			t.since, each.disturbed = time.Time{}, false
		}
	}
	if r.Met && t.runs() {
		t.await(r, s)
	}
	if r.Met {
		r.Cause = nil
	}
}

func (t *windowTimer) await(r *Result, s *State) {
	// What happened to the pods during an outage shows only some time after it.
	t.since = diagnose.Latest(diagnose.Earliest(t.since, s.Now), s.Objects.OutageEnded)
	ends := t.outlastProbes(s, t.since.Add(t.length()))
	ends = diagnose.Latest(ends, s.reportedBy())
	if t.needQuiet() {
		t.firstQuiet = diagnose.Earliest(t.firstQuiet, t.since)
	}

	r.Stage, r.Met = StageWatching, !s.Now.Before(ends)
	if r.Met {
		r.NeedsLiveRead, r.NeedsLiveKills = true, true
		return
	}
	if t.length() > t.Length {
		r.Notes = append(r.Notes, "a pod that had been ready has exited, so all new pods must now stay up and ready for "+phrase.Seconds(t.length()))
	}
	r.lookAgainAt(ends)
	t.explainTimeout(r)
	if why := t.deservesTime(s, ends); why != "" {
		r.WantsDeadline.NotBefore, r.WantsDeadline.Why = ends.Add(time.Second), why
	}
}

// deservesTime says why the deadline must not cut the present window short, or returns "" if it may.
func (t *windowTimer) deservesTime(s *State, ends time.Time) string {
	switch {
	case !t.since.After(s.reportedBy()):
		return whyAfterOutage
	case t.length() > t.Length && t.since.Sub(t.firstQuiet) < (watchWindows-1)*t.length():
		return "after an exit, the pods must stay up and ready for " + phrase.Seconds(t.length())
	// A takeover, or a pod that the cluster has moved, starts the window again through no fault of the app's.
	case t.lastCause == nil && t.since.Sub(t.firstLook) < seconds(s.Policy.Timeout)+mostWindows*ends.Sub(t.since):
		return "the watch needs more time, through no fault of the app's"
	default:
		return ""
	}
}

// explainTimeout makes a time-out name what last kept a window from being quiet.
func (t *windowTimer) explainTimeout(r *Result) {
	if r.Cause == nil && t.lastCause != nil {
		r.onTimeout, r.slowest = t.lastCause, t.lastPod
	}
	r.Pending = phrase.Ready(r.Progress.Ready, r.Progress.Desired) + ", but not for long enough together"
}

// RecoveryTime is how long after an outage or a change of leader nothing counts as overdue, and how long
// kubelets get to report what happened in an outage. They retry a pod's status, and an event, every 10 s.
const RecoveryTime = 30 * time.Second

const whyAfterOutage = "the nodes may have yet to report what happened to the pods in an outage"

// RecoveringUntil returns until when nothing counts as overdue, because podsvc could
// not see the cluster or its kubelets could not report. It is zero if there was no such time.
func (s *State) RecoveringUntil() time.Time { return recoveredBy(s.Objects.Recovered) }

// reportedBy returns from when the lack of news of a pod means something again, or the zero time.
func (s *State) reportedBy() time.Time { return recoveredBy(s.Objects.OutageEnded) }

func recoveredBy(outageEnded time.Time) time.Time {
	if outageEnded.IsZero() {
		return time.Time{}
	}
	return outageEnded.Add(RecoveryTime)
}

// holdAfterOutage starts again the time for which a pod must stay ready, if an outage may have overlapped it.
func (s *State) holdAfterOutage(r *Result) {
	ended := s.Objects.OutageEnded
	until := diagnose.Latest(s.reportedBy(), ended.Add(s.Policy.MinReady))
	if !r.Met || !r.timed || !s.Now.Before(until) {
		return
	}
	for _, pod := range s.Pods {
		// A node that has reported its pod as ready since the outage is in touch again.
		ready := diagnose.ReadyChangedAt(pod.Object)
		if pod.Timed && !ready.After(ended) && ready.Add(s.Policy.MinReady+RecoveryTime).After(s.Policy.Began) {
			r.Met, r.Pending = false, r.Pending+", but not for long enough since an outage"
			r.WantsDeadline.NotBefore, r.WantsDeadline.Why = until.Add(time.Second), whyAfterOutage
			r.lookAgainAt(until)
			return
		}
	}
}
