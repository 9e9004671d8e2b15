package diagnose

import (
	"bytes"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

// The kubelet restarts a container to carry out a change of the pod's spec: a resize under the resize policy
// RestartContainer, or a new image. Such a planned restart is no crash, but the pod's status shows it like one.

// plannedRestarts is what is remembered of one container's planned restarts.
type plannedRestarts struct {
	// restartsAtFirst is the container's restart count at the first look.
	restartsAtFirst int32
	// latest says which of the container's ends, counted from 1, was the last planned one.
	latest int32
	// all counts those that are known, and watched those that came after the first look.
	all, watched int32
}

// isPlanned reports whether the kubelet brought about this end of a container for a change of the spec.
func (s *subject) isPlanned(c container, exit *corev1.ContainerStateTerminated) bool {
	// Times are whole seconds, and a kill in the second of the start is taken for that of the run before.
	during := func(at time.Time) bool {
		return at.Truncate(time.Second).After(exit.StartedAt.Time) && !at.Truncate(time.Second).After(exit.FinishedAt.Time)
	}
	if exit.StartedAt.Unix() <= 0 || exit.Reason == "OOMKilled" {
		return false
	}
	if kill := s.lastKill(c); kill != nil && during(kill.at) {
		return false
	}
	if slices.ContainsFunc(s.plannedKills(c), func(e *judge.Event) bool { return during(e.Time) }) {
		return true
	}
	// The event may be late, lost or unread. Then the exit has to look like a prompt answer to the resize.
	return looksSignalled(exit) && slices.ContainsFunc(s.ManagedFields, func(write metav1.ManagedFieldsEntry) bool {
		return RestartsContainer(write, c.spec) && during(write.Time.Time) && exit.FinishedAt.Sub(write.Time.Time) <= s.timeToStop()
	})
}

// plannedKills returns the newest event of each sort in which the kubelet stops a container for a change of the spec.
func (s *subject) plannedKills(c container) (kills []*judge.Event) {
	for _, words := range []string{"resize requires restart", "definition changed"} {
		if kill := s.lastEvent(c.Name, words, "Killing"); kill != nil {
			kills = append(kills, kill)
		}
	}
	return kills
}

// RestartsContainer reports whether an entry of a pod's managedFields is a resize of a resource
// for which the container is restarted. Such an entry is the pod's only record of when it was resized.
func RestartsContainer(write metav1.ManagedFieldsEntry, c *corev1.Container) bool {
	if write.Subresource != "resize" || write.Time == nil || write.FieldsV1 == nil {
		return false
	}
	return slices.ContainsFunc(c.ResizePolicy, func(policy corev1.ContainerResizePolicy) bool {
		return policy.RestartPolicy == corev1.RestartContainer && bytes.Contains(write.FieldsV1.GetRawBytes(), []byte(`"f:`+policy.ResourceName+`"`))
	})
}

// timeToStop returns how long after a change of the spec a container may still be running.
func (s *subject) timeToStop() time.Duration {
	const toNotice = 10 * time.Second
	return toNotice + GracePeriod(&s.Spec)
}

// notePlannedRestarts counts the planned restarts, since a status shows only a container's last end.
func (s *subject) notePlannedRestarts(firstLook bool) {
	for c := range containers(s.Pod) {
		before := s.memory.planned[c.Name]
		known, ends, exit := before, s.ends(c), c.lastExit()
		if firstLook {
			known.restartsAtFirst = c.RestartCount
		}
		if exit != nil && !c.beingMade() && ends > known.latest && s.isPlanned(c, exit) {
			known.latest, known.all = ends, known.all+1
			if ends > known.restartsAtFirst {
				known.watched++
			}
		}
		most := ends
		if known.latest < ends {
			most-- // The last end was not planned, whatever the events add up to.
		}
		known.all = max(known.all, min(s.plannedByEvents(c), most))
		if known != before {
			s.memory.planned = with(s.memory.planned, c.Name, known)
		}
		// An event that comes late shows that an exit from before the job was none.
		if exits := s.exits(c); exits < s.memory.earlierExits[c.Name] {
			s.memory.earlierExits = with(s.memory.earlierExits, c.Name, exits)
		}
	}
}

// plannedByEvents returns how many planned ends of a container its events count, without one that is still under way.
func (s *subject) plannedByEvents(c container) (count int32) {
	for _, kill := range s.plannedKills(c) {
		count += kill.Count
		if running := c.State.Running; running != nil && kill.Time.Truncate(time.Second).After(running.StartedAt.Time) {
			count--
		}
	}
	return count
}

// backBy returns by when a pod must be ready again that has lost its readiness in a planned restart,
// or the zero time. It gets as long as a new pod would.
func (s *subject) backBy() (by time.Time) {
	for c := range containers(s.Pod) {
		if c.Ready || !c.lasting() {
			continue
		}
		exit := c.lastExit()
		if exit == nil || !s.isPlanned(c, exit) || ReadyChangedAt(s.Pod).Before(exit.FinishedAt.Add(-s.timeToStop())) {
			return time.Time{}
		}
		allowed := time.Duration(s.policy.Timeout)*time.Second + LivenessTime(c.spec.StartupProbe)
		if probe := c.spec.ReadinessProbe; probe != nil {
			allowed += time.Duration(probe.InitialDelaySeconds) * time.Second
		}
		by = Earliest(by, exit.FinishedAt.Add(allowed))
	}
	return by
}
