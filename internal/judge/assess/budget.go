package assess

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/phrase"
)

// longestWait keeps sums and products of durations from overflowing.
const longestWait = 10 * 365 * 24 * time.Hour

// TimeBudget is the time that a goal's pods get.
type TimeBudget struct {
	Timeout, ProbeDelay, StartupProbe, MinReady time.Duration
	// OldPodsStop is the time for the old pods to stop, where that comes first.
	OldPodsStop time.Duration
	// Batches is how many rounds of pods each get that time; 0 counts as 1.
	Batches int
}

// Total adds the budget up.
func (b TimeBudget) Total() time.Duration {
	batches := time.Duration(max(b.Batches, 1))
	return min(b.Timeout+b.ProbeDelay+b.StartupProbe+b.MinReady+b.OldPodsStop, longestWait/batches) * batches
}

// String says what the total is made of.
func (b TimeBudget) String() string {
	text := "the timeout of " + phrase.Seconds(b.Timeout)
	for _, part := range []struct {
		length time.Duration
		what   string
	}{
		{b.OldPodsStop, "for the old pods to stop"}, {b.ProbeDelay, "before the first probe"},
		{b.StartupProbe, "for the startup probe"}, {b.MinReady, "for which a pod must stay ready"},
	} {
		if part.length > 0 {
			text += ", plus " + phrase.Seconds(part.length) + " " + part.what
		}
	}
	if b.Batches > 1 {
		text += fmt.Sprintf(", for each of %d batches of pods", b.Batches)
	}
	return text
}

// TimeBudgetOf returns the time that the pods of a Deployment get to become ready. timeout is in seconds.
func TimeBudgetOf(d *appsv1.Deployment, timeout int32) TimeBudget {
	b := budgetOfContainer(appOf(d))
	b.Timeout, b.MinReady = seconds(timeout), seconds(minReadyOf(d))
	return b
}

// budgetOfPod returns the time that the probes of a pod's app take.
func budgetOfPod(pod *corev1.Pod) TimeBudget { return budgetOfContainer(diagnose.AppContainer(pod)) }

// budgetOfAllContainers is budgetOfPod for the slowest of all containers. They start only after each sidecar has passed its startup probe.
func budgetOfAllContainers(pod *corev1.PodSpec) (budget TimeBudget) {
	for i := range pod.Containers {
		own := budgetOfContainer(&pod.Containers[i])
		budget.ProbeDelay, budget.StartupProbe = max(budget.ProbeDelay, own.ProbeDelay), max(budget.StartupProbe, own.StartupProbe)
	}
	for _, sidecar := range sidecarsOf(pod) {
		own := budgetOfContainer(&sidecar)
		budget.ProbeDelay, budget.StartupProbe = max(budget.ProbeDelay, own.ProbeDelay), min(budget.StartupProbe+own.StartupProbe, longestWait)
	}
	return budget
}

func sidecarsOf(pod *corev1.PodSpec) (sidecars []corev1.Container) {
	for _, c := range pod.InitContainers {
		if ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			sidecars = append(sidecars, c)
		}
	}
	return sidecars
}

// budgetOfContainer takes nil for no container. In a stored object, an initial delay of 0 cannot be told from none.
func budgetOfContainer(c *corev1.Container) TimeBudget {
	if c == nil {
		return TimeBudget{}
	}
	b := TimeBudget{StartupProbe: StartupTime(c.StartupProbe)}
	for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe} {
		if probe != nil {
			b.ProbeDelay = max(b.ProbeDelay, seconds(cmp.Or(probe.InitialDelaySeconds, judge.UnstatedProbeDelay)))
		}
	}
	return b
}

// StartupTime returns how long a startup probe, which may be nil, can go on failing.
func StartupTime(probe *corev1.Probe) time.Duration {
	const defaultPeriod, defaultFailures = 10, 3
	if probe == nil {
		return 0
	}
	tries := int64(cmp.Or(probe.PeriodSeconds, defaultPeriod)) * int64(cmp.Or(probe.FailureThreshold, defaultFailures))
	return seconds(min(int64(probe.InitialDelaySeconds)+tries, int64(longestWait/time.Second)))
}

// TimeToStop returns how long it may take until all of the pods have stopped, or count as stuck.
func TimeToStop(pods []*snapshot.Pod) (longest time.Duration) {
	for _, pod := range pods {
		longest = max(longest, diagnose.GracePeriod(&pod.Object.Spec)+diagnose.StuckAfter)
	}
	return longest
}

// Batches returns in how many rounds a Deployment replaces its pods, if it is to have count of them.
func Batches(d *appsv1.Deployment, count int32) int {
	update := snapshot.UsualPace(d).Strategy.RollingUpdate
	if update == nil {
		return 1
	}
	return kinds.Batches(count, update.MaxSurge, update.MaxUnavailable)
}

// Surge returns how many new pods it starts before it stops an old one.
func Surge(d *appsv1.Deployment, count int32) int32 {
	update := snapshot.UsualPace(d).Strategy.RollingUpdate
	if update == nil {
		return max(count, 1)
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, int(count), true)
	return int32(max(min(surge, int(count)), 1))
}

// minReadyOf returns a Deployment's usual minReadySeconds. One that podsvc has never
// deployed gets the default that a deploy would have given it.
func minReadyOf(d *appsv1.Deployment) int32 {
	app, pace := appOf(d), snapshot.UsualPace(d)
	deployed := ptr.Deref(pace.ProgressDeadlineSeconds, 0) == judge.NoProgressDeadline
	if pace.MinReadySeconds == 0 && !deployed && app != nil && app.ReadinessProbe == nil {
		return judge.DefaultMinReady
	}
	return pace.MinReadySeconds
}

// appOf returns the container of a Deployment's template that has the Deployment's name, or its only one, or nil.
func appOf(d *appsv1.Deployment) *corev1.Container {
	return diagnose.NamedOrOnlyContainer(&d.Spec.Template.Spec, d.Name)
}

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }
