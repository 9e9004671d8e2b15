package assess

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

// watchWindows is how many windows a watch's deadline allows for, beyond the timeout.
const watchWindows = 3

// Window is how long a watch's pods must stay up and ready, together.
type Window struct {
	Length time.Duration
	// OutlastsLiveness lengthens it until each pod's liveness probe has had the time to fail.
	OutlastsLiveness bool
}

// Watch is a time for which rollouts that have met RolledOut must stay up. StayUp is its goal.
type Watch struct {
	Window
	Rollouts []Watched
	// MinReady is how long a pod must have been ready before the window can begin.
	MinReady time.Duration
}

// Watched is one rollout of a watch.
type Watched struct {
	// AppType is the caller's name for it. A failure of this rollout has it too.
	AppType string
	Rollout Rollout
	Limits  judge.WaitLimits
	// LivenessProbes are those of its pods that count. Any may be nil.
	LivenessProbes []*corev1.Probe
}

// Limits returns those of the watch as a whole: the first rollout's, with the longest timeout of all.
func (w Watch) Limits() judge.WaitLimits {
	limits := w.Rollouts[0].Limits
	for _, watched := range w.Rollouts {
		limits.Timeout = max(limits.Timeout, watched.Limits.Timeout)
	}
	return limits
}

// TimeAllowed returns how long the watch may take, if its pods get timeout to be all ready again.
func (w Watch) TimeAllowed(timeout time.Duration) time.Duration {
	return timeout + watchWindows*w.longestWindow()
}

// Announce returns the lines that tell what the watch waits for. The first goes on from opening, such as "waiting for all pods".
func (w Watch) Announce(opening string) (lines []string) {
	if w.Length > 0 {
		lines = append(lines, opening+" to stay up and ready for "+phrase.Seconds(w.Length))
	}
	switch longest := w.longestWindow(); {
	case longest <= w.Length:
		return lines
	case w.OutlastsLiveness:
		return append(lines, "and until each has had the "+phrase.Seconds(longest)+" that its liveness probe can take to fail")
	default:
		return append(lines, "a liveness probe is new or changed, so the job waits until it has been tried on each new pod")
	}
}

// longestWindow returns the window as liveness probes may lengthen it.
func (w Watch) longestWindow() time.Duration {
	longest := w.Length
	for _, watched := range w.Rollouts {
		longest = max(longest, seconds(watched.Rollout.NewLiveness))
		for _, probe := range watched.LivenessProbes {
			if w.OutlastsLiveness {
				longest = max(longest, diagnose.LivenessTime(probe))
			}
		}
	}
	return longest
}
