package assess

import (
	"cmp"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

const (
	// hookFailsWithin is how long after a pod's deletion the event has come, if its pre-stop hook fails at once.
	// A kubelet may take 2 s to begin.
	hookFailsWithin = 4 * time.Second
	// deletionSlack allows for a deletion's time being cut to whole seconds, and for a wait beginning just after its write.
	deletionSlack = 2 * time.Second
)

// stops reports whether a pod was deleted during this wait, or the job that it goes on with.
func (s *State) stops(pod *Pod) bool {
	return pod.Object.DeletionTimestamp != nil && diagnose.DeletedAt(pod.Object).Add(deletionSlack).After(s.Policy.Began)
}

// failedHooks returns a warning for each container whose pre-stop hook has failed, in however many of the pods that are stopping.
func (s *State) failedHooks() (warnings []judge.Warning) {
	for _, pod := range s.Pods {
		if s.stops(pod) {
			warnings = append(warnings, diagnose.PreStopWarnings(pod.Object, pod.Events)...)
		}
	}
	slices.SortFunc(warnings, func(a, b judge.Warning) int { return cmp.Compare(a.Message, b.Message) })
	return slices.Compact(warnings)
}

// awaitingHooks is for a goal that is met while its last old pods are still stopping. It lingers if they have
// a pre-stop hook that may fail, since a rollout of one pod would otherwise end before that hook has begun.
func (g Goal) awaitingHooks() Goal {
	var metSince time.Time
	return g.amended(func(s *State, r *Result) {
		if !r.Met {
			metSince = time.Time{}
			return
		}
		metSince = diagnose.Earliest(metSince, s.Now)
		for _, pod := range s.Pods {
			if s.stops(pod) && diagnose.PreStopMayYetFail(pod.Object, pod.Events) {
				// The API server's clock may be ahead, so podsvc's own bounds the time.
				deleted := diagnose.Earliest(diagnose.DeletedAt(pod.Object).Add(deletionSlack), metSince)
				r.LingerUntil = diagnose.Latest(r.LingerUntil, deleted.Add(hookFailsWithin))
			}
		}
	})
}
