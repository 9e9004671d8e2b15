package assess

import (
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// makingRoom reports whether room is on its way for the pods that have none. A pod that
// is terminating makes some. So does a rollout's new pod that is starting: once it is
// ready, Kubernetes stops an old one.
func (s *State) makingRoom() bool {
	// The others may take long, so they are not waited for by a pod that no node would take in any case.
	othersHelp := s.Objects.OthersRoom.Coming
	for _, pod := range s.Pods {
		if isLeaving(pod.Pod, s.Now) || s.replacesAnOlderPod(pod) {
			return true
		}
		othersHelp = othersHelp && (pod.Cause == nil || !pod.Cause.Fails.NeedsRoom() || pod.Cause.NoRoom)
	}
	return othersHelp || AnyLeaving(s.Objects.Siblings, s.Now)
}

func (s *State) replacesAnOlderPod(pod *Pod) bool {
	lacksRoom := pod.Cause != nil && pod.Cause.Fails.NeedsRoom()
	if pod.Available || pod.Ended || pod.Fatal || lacksRoom || pod.State == diagnose.Terminating {
		return false
	}
	return isReplacement(s.Objects, pod.Pod)
}

// isReplacement reports whether Kubernetes stops an old pod once this one is available.
func isReplacement(objects snapshot.Snapshot, pod *snapshot.Pod) bool {
	rs, owner := objects.OwnerOf(pod)
	d := objects.Deployments[owner]
	return d != nil && d.HasOlderPods && !d.OnHold && rs.Template == d.Template
}

// MakesRoom is makingRoom for the objects of a process type that another wait is judging. minReady is that of its pods.
func MakesRoom(objects snapshot.Snapshot, minReady time.Duration, now time.Time) bool {
	for _, pod := range objects.Pods {
		status := diagnose.StatusOf(pod.Object)
		starting := pod.Object.Spec.NodeName != "" && status.State != diagnose.Terminating && status.State != diagnose.Crashed &&
			(!status.Ready || now.Sub(diagnose.ReadyChangedAt(pod.Object)) <= minReady+time.Second)
		if isLeaving(pod, now) || starting && isReplacement(objects, pod) {
			return true
		}
	}
	return false
}

// AnyLeaving reports whether one of the pods is terminating, and not stuck at it.
func AnyLeaving(pods []*snapshot.Pod, now time.Time) bool {
	return slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return isLeaving(pod, now) })
}

func isLeaving(pod *snapshot.Pod, now time.Time) bool {
	return pod.Object.DeletionTimestamp != nil && now.Before(diagnose.StuckAt(pod.Object))
}

// extraRounds gives more time to a rollout that a lack of room has split into more rounds than
// its deadline allows for. Each further pod that becomes ready starts a round, so there are no
// more of them than pods. The zero value is ready to use.
type extraRounds struct {
	waitedForRoom bool
	// readyPod is one of the pods that are ready, and mostReady how many have been at once.
	readyPod  *Pod
	mostReady int
	endsAt    time.Time
	// othersDoneBy leaves the rollout its own time after the others whose room it waits for.
	othersDoneBy time.Time
}

// count takes in one of the rollout's own pods.
func (e *extraRounds) count(pod *Pod) {
	e.waitedForRoom = e.waitedForRoom || pod.WaitsForRoom
	if pod.Available {
		e.readyPod = pod
	}
}

// allow asks for the time of the present round. roomMadeAt is when a refused pod last waited for room, if one has.
func (e *extraRounds) allow(r *Result, s *State, roomMadeAt time.Time) {
	if (e.waitedForRoom || !roomMadeAt.IsZero()) && r.Progress.Ready > e.mostReady && e.readyPod != nil {
		round := budgetOfPod(e.readyPod.Object)
		round.Timeout, round.MinReady = seconds(s.Policy.Timeout), s.Policy.MinReady
		// An old pod has to stop before the next new one can start.
		e.mostReady, e.endsAt = r.Progress.Ready, s.Now.Add(diagnose.GracePeriod(&e.readyPod.Object.Spec)+round.Total())
	}
	if r.Progress.Ready < r.Progress.Desired && e.endsAt.After(r.WantsDeadline.NotBefore) {
		r.WantsDeadline.NotBefore, r.WantsDeadline.Why = e.endsAt, "a new pod is ready, and for lack of room the next starts only now"
	}

	// The others have deadlines of their own. This one moves in large steps, since each is logged and stored.
	timeout, isIdle := seconds(s.Policy.Timeout), r.slowest == nil || r.slowest.WaitsForRoom
	if r.waitsForRoom && r.LacksRoom() && isIdle && s.Objects.OthersRoom.Coming && e.othersDoneBy.Before(s.Now.Add(timeout)) {
		e.othersDoneBy = s.Now.Add(2 * timeout)
	}
	if r.Progress.Ready < r.Progress.Desired && e.othersDoneBy.After(r.WantsDeadline.NotBefore) {
		r.WantsDeadline.NotBefore, r.WantsDeadline.Why = e.othersDoneBy, "the rollouts of other process types have the room for now"
	}
}
