package assess

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Pod is a pod with its latest finding.
type Pod struct {
	*snapshot.Pod
	diagnose.Finding
}

// Transition is a pod's change from one state to another. From is empty for a pod that is new.
type Transition struct {
	Pod      string
	From, To diagnose.Status
}

// State is all that a goal may look at.
type State struct {
	Now time.Time
	// Objects is the snapshot, and Pods holds its pods with their findings.
	Objects snapshot.Snapshot
	Pods    map[types.UID]*Pod
	Policy  diagnose.Policy
	// Events holds those that goals have asked for, by their object's UID.
	Events map[types.UID]LiveEvents
	// Autoscalers does the same for the names of Deployments' autoscalers, with "" for none.
	Autoscalers map[types.UID]string
	// Metrics are the last that a goal has asked for.
	Metrics LiveMetrics
}

// LiveEvents are an object's events, oldest first, as they were read at one time.
type LiveEvents struct {
	Events []judge.Event
	ReadAt time.Time
}

// Tracker keeps the findings of one wait's pods from look to look, so that only
// the pods for which something has changed are judged again.
type Tracker struct {
	// State is that of the last look. Of it, a caller may write only to Events, Autoscalers and Metrics.
	State
	goal        Goal
	transitions []Transition
	// pulled holds the images that each controller's pods have pulled. It is worked out when a look first needs it.
	pulled map[pulledImage]bool
}

type pulledImage struct {
	owner types.UID
	image string
}

// NewTracker returns the tracker of a wait that began at a time. Exits from before that are not held against a pod.
func NewTracker(goal Goal, began time.Time) *Tracker {
	policy := *goal.policy
	policy.Began = began
	return &Tracker{goal: goal, State: State{Policy: policy, Pods: map[types.UID]*Pod{}, Events: map[types.UID]LiveEvents{}, Autoscalers: map[types.UID]string{}}}
}

// Assess takes in a snapshot, and returns how the goal stands at now.
func (t *Tracker) Assess(objects snapshot.Snapshot, now time.Time) Result {
	t.Now, t.Objects, t.Policy.GracesFrom = now, objects, objects.Recovered
	t.Policy.NodesAddedAt, t.pulled = objects.NodesAddedAt, nil
	t.takeInChanges()
	lookAgain := t.judgeDuePods()
	result := t.goal.assess(&t.State)
	result.lookAgainAt(lookAgain)
	result.FailedHooks = t.failedHooks()
	t.holdAfterOutage(&result)
	// The API server may have come back from a backup, and not have been listed since.
	result.NeedsLiveRead = result.NeedsLiveRead || now.Before(t.reportedBy())
	return result
}

func (t *Tracker) takeInChanges() {
	for _, uid := range t.Objects.Changed {
		latest, pod := t.Objects.Pods[uid], t.Pods[uid]
		switch {
		case latest == nil && pod != nil:
			t.transitions = append(t.transitions, Transition{pod.Name, pod.Status, diagnose.StatusOf(nil)})
			delete(t.Pods, uid)
		case latest != nil && pod == nil:
			t.Pods[uid] = &Pod{Pod: latest}
			t.judge(t.Pods[uid])
		case latest != nil && latest != pod.Pod:
			pod.Pod = latest
			t.judge(pod)
		}
	}
}

// judgeDuePods judges the pods that have not changed, but whose findings may have.
// It returns when the next finding may change by time alone.
func (t *Tracker) judgeDuePods() (lookAgain time.Time) {
	needRoom := false
	for _, pod := range t.Pods {
		needRoom = needRoom || pod.Cause != nil && pod.Cause.Fails.NeedsRoom()
	}
	makingRoom := needRoom && t.makingRoom()
	roomChanged := makingRoom != t.Policy.MakingRoom
	t.Policy.MakingRoom = makingRoom

	for _, pod := range t.Pods {
		due := !pod.LookAgain.IsZero() && !t.Now.Before(pod.LookAgain)
		// A fatal cause is weighed again, in case an outage has restarted its grace.
		if due || pod.Cause != nil && (roomChanged || pod.Fatal) {
			t.judge(pod)
		}
		lookAgain = diagnose.Earliest(lookAgain, pod.LookAgain)
	}
	return lookAgain
}

func (t *Tracker) judge(pod *Pod) {
	before, policy := pod.Status, t.Policy
	_, deployment := t.Objects.OwnerOf(pod.Pod)
	if own, set := t.goal.limitsByDeployment[deployment]; set {
		policy.WaitLimits = own
	}
	policy.PulledByAnother = func(image string) bool { return t.hasPulled(pulledImage{pod.Owner, image}) }
	pod.Finding = diagnose.Pod(pod.Object, pod.Events, t.Now, policy, pod.Memory)
	if pod.State != before.State {
		t.transitions = append(t.transitions, Transition{pod.Name, before, pod.Status})
	}
}

func (t *Tracker) hasPulled(wanted pulledImage) bool {
	if t.pulled == nil {
		t.pulled = map[pulledImage]bool{}
		for _, pod := range t.Objects.Pods {
			for _, image := range diagnose.PulledImages(pod.Object, pod.Events) {
				t.pulled[pulledImage{pod.Owner, image}] = true
			}
		}
	}
	return t.pulled[wanted]
}

// SetOutput judges a pod again, with the output that its cause has asked for by WantsOutput.
func (t *Tracker) SetOutput(pod *Pod, container, output string) {
	pod.Memory = pod.Memory.WithOutput(container, output)
	t.judge(pod)
}

// TakeTransitions returns the pods' changes of state since it was last called, by pod name.
func (t *Tracker) TakeTransitions() []Transition {
	transitions := t.transitions
	t.transitions = nil
	slices.SortStableFunc(transitions, func(a, b Transition) int { return cmp.Compare(a.Pod, b.Pod) })
	return transitions
}
