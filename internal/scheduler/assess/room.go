package assess

import (
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
)

// makingRoom reports whether room is on its way for the pods that have none. A pod that
// is terminating makes some. So does a rollout's new pod that is starting: once it is
// ready, Kubernetes stops an old one.
func (s *State) makingRoom() bool {
	for _, pod := range s.Pods {
		if isLeaving(pod.Pod, s.Now) || s.replacesAnOlderPod(pod) {
			return true
		}
	}
	return AnyLeaving(s.Objects.Siblings, s.Now)
}

func (s *State) replacesAnOlderPod(pod *Pod) bool {
	lacksRoom := pod.Cause != nil && pod.Cause.Fails.NeedsRoom()
	if pod.Available || pod.Ended || pod.Fatal || lacksRoom || pod.State == diagnose.Terminating {
		return false
	}
	rs, owner := ownerOf(s.Objects, pod.Pod)
	d := s.Objects.Deployments[owner]
	return d != nil && d.HasOlderPods && rs.Template == d.Template
}

// AnyLeaving reports whether one of the pods is terminating, and not stuck at it.
func AnyLeaving(pods []*snapshot.Pod, now time.Time) bool {
	return slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return isLeaving(pod, now) })
}

func isLeaving(pod *snapshot.Pod, now time.Time) bool {
	return pod.Object.DeletionTimestamp != nil && now.Before(diagnose.StuckAt(pod.Object))
}
