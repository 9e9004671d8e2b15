// Package diagnose judges a pod from the pod, its events and the time. It does
// no I/O and reads no clock, so the same input always gives the same finding.
//
// It decides from status and explains from events, which may be missing. To
// teach it a new reason, add a rule to podRules or containerRules, and a fixture.
package diagnose

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// Policy is what a goal brings to the judging of its pods.
type Policy struct {
	judge.WaitLimits
	// MinReady is how long a pod must stay ready to count.
	MinReady time.Duration
	// Began is when the job began. Exits before it are not held against a pod.
	Began time.Time
	// RecentExitsCount holds even those against a container, if it is down or has last exited within RecentFor.
	RecentExitsCount bool
	// GracesFrom restarts every grace that began before it, as after an outage.
	GracesFrom time.Time
	// MakingRoom holds back the graces of causes that end when other pods go.
	MakingRoom bool
	// NodesAddedAt is when an autoscaler was last seen adding nodes, for any pod; zero for never.
	NodesAddedAt time.Time
	// PulledByAnother, if set, reports whether another of the job's pods has pulled an image that this one lacks.
	PulledByAnother func(image string) bool
	// CommandDecides means that the pod is there to run its app's command, so that a sidecar's fault is none of the pod's.
	CommandDecides bool
	// Watching means that the pod has to stay up. A container then counts as exited as soon as the kubelet begins
	// to kill it, and an exit gives a cause even if the pod is ready again before it is seen.
	Watching bool
	// OneLook means that no job has been watching the pod. See OneLookPolicy.
	OneLook bool
}

// Finding is the judgement of one pod.
type Finding struct {
	Status
	Problem
	Stage Stage
	// Available means ready for at least MinReady.
	Available bool
	// Completed means that the app has finished for good, with exit code 0. Only
	// the pod's events may show that it was told to, and so has a Cause after all.
	Completed bool
	// Timed means that Available rests on nothing having changed for a while.
	Timed bool
	// PhaseBy is set while it is too early to judge the pod: the app has just ended, and the pod's final
	// phase may still show why; or, at one look, a container is on its way back from a planned restart.
	PhaseBy time.Time
	// Ended means that the pod's phase is final, so it takes up no room.
	Ended bool
	// Stuck says why a terminating pod has outlived its grace period, if it has.
	Stuck *judge.Failure
	// SlowPull means that an image has been pulled for longer than SlowPullAfter.
	SlowPull bool
	// Exits is how often its containers have ended, in all. It leaves out the planned restarts since
	// the first look, such as a resize's, so only a real exit takes it above what Restarts was then.
	Exits int32
}

// SlowPullAfter is how long a pull must have lasted to count as slow, and SlowPullExtension the further time that it then gets.
const (
	SlowPullAfter     = time.Minute
	SlowPullExtension = 10 * time.Minute
)

// Pod judges a pod. prior is the Memory of the pod's last finding, or the zero
// value at the first look. Look again when the pod, its events or the policy
// change, and at the finding's LookAgain.
func Pod(pod *corev1.Pod, events []judge.Event, now time.Time, policy Policy, prior Memory) Finding {
	s := subject{Pod: pod, events: events, now: now, policy: policy, memory: prior}
	s.notePlannedRestarts(!prior.seen)
	if !prior.seen {
		s.memory.seen, s.memory.earlierExits = true, s.exitsBefore(policy.Began)
	}
	finding := Finding{Status: StatusOf(pod), Ended: s.ended()}
	s.noteReadiness(!prior.readySince.IsZero())

	var beingKilled bool
	finding.Exits, beingKilled = s.countExits()

	var availableAt, slowAt, stuckAt time.Time
	if finding.Ready && s.stoppedByKubelet() == nil && !beingKilled {
		minReady := s.minReady()
		availableAt = s.readySince(prior).Add(minReady)
		finding.Available, finding.Timed = minReady == 0 || !now.Before(availableAt), minReady > 0
	} else {
		s.memory.readySince = time.Time{}
	}
	if since := s.pullingSince(); !since.IsZero() {
		slowAt = since.Add(SlowPullAfter)
		finding.SlowPull = !now.Before(slowAt)
	}
	if pod.DeletionTimestamp != nil {
		if stuckAt = StuckAt(pod); !now.Before(stuckAt) {
			finding.Stuck = stuck(pod)
		}
	}

	var cause *judge.Failure
	finding.PhaseBy = s.awaitingPhaseUntil()
	if finding.PhaseBy.IsZero() {
		finding.Completed = s.completed()
		if (!finding.Available || policy.Watching && finding.Exits > 0) && (!finding.Completed || s.killed(s.app()) || s.disrupted()) {
			cause = s.cause()
		}
	}
	finding.Stage = s.stage(finding, cause)
	switch backBy := s.backBy(); {
	case policy.OneLook && now.Before(backBy) && (cause == nil || cause.Reason == judge.ReadinessFailed):
		finding.PhaseBy, finding.Memory = backBy, s.memory
	case policy.OneLook:
		finding.Problem = s.weighAtOneLook(cause)
	default:
		finding.Problem = Weigh(cause, now, policy.Graces(), s.memory)
	}
	for _, at := range []time.Time{availableAt, slowAt, stuckAt, finding.PhaseBy} {
		if at.After(now) {
			finding.LookAgain = Earliest(finding.LookAgain, at)
		}
	}
	return finding
}

// Earliest returns the earlier of two times, where the zero time means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Latest returns the latest of some times.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// minReady returns how long the pod must stay ready. An app with no readiness probe is
// ready for a moment in each turn of a crash loop, so after a restart it must stay up a while.
func (s *subject) minReady() time.Duration {
	if app := AppContainer(s.Pod); app != nil && app.ReadinessProbe == nil && Restarts(s.Pod) > 0 && !s.policy.OneLook {
		return max(s.policy.MinReady, judge.DefaultMinReady*time.Second)
	}
	return s.policy.MinReady
}

// readySince returns when podsvc saw the pod turn ready, since a node's clock may be
// wrong. Only for a pod that was ready at first sight does it use the pod's own times.
func (s *subject) readySince(prior Memory) time.Time {
	restarts := Restarts(s.Pod)
	switch {
	case !prior.seen:
		s.memory.readySince = s.now
		if since := ReadyChangedAt(s.Pod); !since.IsZero() {
			for c := range containers(s.Pod) {
				if running := c.State.Running; running != nil {
					since = Latest(since, running.StartedAt.Time)
				}
			}
			// Timestamps are cut to whole seconds.
			s.memory.readySince = Earliest(s.now, since.Add(time.Second))
		}
	case prior.readySince.IsZero(), restarts != prior.restarts:
		s.memory.readySince = s.now
	}
	s.memory.restarts = restarts
	return s.memory.readySince
}
