package diagnose

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/judge"
)

const (
	// probeSlack allows for timestamps that are cut to whole seconds, and for an event's way to the API server.
	probeSlack = 2 * time.Second
	// longestStop is the most of a grace period that is waited out beyond the drain, on the mere chance that a container is being killed.
	longestStop = 2 * time.Minute
	// longestProbe keeps the products of a probe's numbers from overflowing.
	longestProbe = 24 * time.Hour
)

// LivenessProbe is how far the liveness probe of one running container has come.
type LivenessProbe struct {
	// Since is when the container had started and passed any startup probe.
	Since time.Time
	// TriedBy is when the probe will have run once, and DecidedBy when it will have had the time to fail.
	TriedBy, DecidedBy time.Time
	// FailedAt is its last failure that an event shows for this run of the container; zero for none.
	FailedAt time.Time
	// FailedEnough means that it has failed as often as its threshold, though perhaps not in a row.
	FailedEnough bool
	// FailTime is how long it takes from a first failure to the kill, and StopTime how long the container may then show as running.
	FailTime, StopTime time.Duration
	// MayDropEvents means that the kubelet has sent so many events about the pod that it may be dropping them.
	MayDropEvents bool
}

// LivenessProbes returns the probe of the app's container. Where no container is the app's, all count.
func LivenessProbes(pod *corev1.Pod, events []judge.Event, now time.Time) (probes []LivenessProbe) {
	s, app := subject{Pod: pod, events: events}, AppContainer(pod)
	for c := range containers(pod) {
		if (app == nil || c.spec == app) && c.spec.LivenessProbe != nil && c.State.Running != nil {
			probes = append(probes, s.livenessProbe(c, now))
		}
	}
	return probes
}

func (s *subject) livenessProbe(c container, now time.Time) LivenessProbe {
	probe, started := c.spec.LivenessProbe, Earliest(c.State.Running.StartedAt.Time, now)
	since := started
	// A pod does not show when its startup probe passed, but it was no later than this.
	ready := condition(s.Pod, corev1.ContainersReady)
	if c.spec.StartupProbe != nil && ready != nil {
		since = Earliest(ready.LastTransitionTime.Time, now)
	}
	// The initial delay counts from the container's start, also while a startup probe holds the others back.
	due := Latest(since, started.Add(time.Duration(probe.InitialDelaySeconds)*time.Second))
	stop := GracePeriod(&s.Spec)
	if own := probe.TerminationGracePeriodSeconds; own != nil {
		stop = time.Duration(*own) * time.Second
	}
	stop = min(stop, Drain(c.spec)+longestStop)
	p := LivenessProbe{
		Since: since, TriedBy: due.Add(timeForTries(probe, 1) + probeSlack), DecidedBy: since.Add(LivenessTime(probe)),
		FailTime: timeForTries(probe, failureThreshold(probe)) + probeSlack, StopTime: stop + probeSlack, MayDropEvents: s.mayDropEvents(),
	}
	if failure := s.lastEvent(c.Name, "Liveness probe", "Unhealthy"); failure != nil && !failure.Time.Before(c.State.Running.StartedAt.Time) {
		p.FailedAt, p.FailedEnough = failure.Time, int64(failure.Count) >= failureThreshold(probe)
	}
	return p
}

// mayDropEvents reports whether the kubelet may have used up the 25 events that it sends for one pod, after which it sends one
// every 5 minutes. From Kubernetes 1.32 on, warnings have a count of their own. Before, they also crowd out a kill's event.
func (s *subject) mayDropEvents() bool {
	// Only some events are kept, so the count is an estimate, and the limit has a margin.
	const limit, perStart, beforeCombining = 22, 2, 9
	var sent int32
	for c := range containers(s.Pod) {
		sent += perStart*(c.RestartCount+1) + c.RestartCount
	}
	for _, event := range s.events {
		sent += event.Count
		if strings.HasPrefix(event.Message, "(combined from similar events)") {
			sent += beforeCombining
		}
	}
	return sent >= limit
}

// LivenessTime returns how long a liveness probe, which may be nil, can take to fail once through.
func LivenessTime(probe *corev1.Probe) time.Duration {
	if probe == nil {
		return 0
	}
	return min(time.Duration(probe.InitialDelaySeconds)*time.Second+timeForTries(probe, failureThreshold(probe)+1), longestProbe)
}

func failureThreshold(probe *corev1.Probe) int64 { return int64(cmp.Or(probe.FailureThreshold, 3)) }

func timeForTries(probe *corev1.Probe, tries int64) time.Duration {
	const defaultPeriod, defaultTimeout = 10, 1
	try := int64(cmp.Or(probe.PeriodSeconds, defaultPeriod)) + int64(cmp.Or(probe.TimeoutSeconds, defaultTimeout))
	return time.Duration(min(try*tries, int64(longestProbe/time.Second))) * time.Second
}
