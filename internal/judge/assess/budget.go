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
	"github.com/podsvc/podsvc/internal/phrase"
)

// longestWait keeps sums and products of durations from overflowing.
const longestWait = 10 * 365 * 24 * time.Hour

// TimeBudget is the time that a goal's pods get.
type TimeBudget struct {
	Timeout, ProbeDelay, StartupProbe, MinReady time.Duration
	// Batches is how many rounds of pods each get that time; 0 counts as 1.
	Batches int
}

// Total adds the budget up.
func (b TimeBudget) Total() time.Duration {
	batches := time.Duration(max(b.Batches, 1))
	return min(b.Timeout+b.ProbeDelay+b.StartupProbe+b.MinReady, longestWait/batches) * batches
}

// String says what the total is made of.
func (b TimeBudget) String() string {
	text := "the timeout of " + phrase.Seconds(b.Timeout)
	for _, part := range []struct {
		length time.Duration
		what   string
	}{{b.ProbeDelay, "before the first probe"}, {b.StartupProbe, "for the startup probe"}, {b.MinReady, "for which a pod must stay ready"}} {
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

// budgetOfAllContainers is budgetOfPod for the slowest of all containers.
func budgetOfAllContainers(pod *corev1.PodSpec) (budget TimeBudget) {
	for i := range pod.Containers {
		own := budgetOfContainer(&pod.Containers[i])
		budget.ProbeDelay, budget.StartupProbe = max(budget.ProbeDelay, own.ProbeDelay), max(budget.StartupProbe, own.StartupProbe)
	}
	return budget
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

// Batches returns in how many rounds a Deployment replaces its pods, if it is to have count of them.
func Batches(d *appsv1.Deployment, count int32) int {
	update, replicas := d.Spec.Strategy.RollingUpdate, int(count)
	if update == nil {
		return 1
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, replicas, true)
	surge = max(surge, 1)
	return max((replicas+surge-1)/surge, 1)
}

// minReadyOf returns a Deployment's minReadySeconds. One that podsvc has never
// deployed gets the default that a deploy would have given it.
func minReadyOf(d *appsv1.Deployment) int32 {
	app := appOf(d)
	deployed := ptr.Deref(d.Spec.ProgressDeadlineSeconds, 0) == judge.NoProgressDeadline
	if d.Spec.MinReadySeconds == 0 && !deployed && app != nil && app.ReadinessProbe == nil {
		return judge.DefaultMinReady
	}
	return d.Spec.MinReadySeconds
}

// appOf returns the container of a Deployment's template that has the Deployment's name, or its only one, or nil.
func appOf(d *appsv1.Deployment) *corev1.Container {
	return diagnose.NamedOrOnlyContainer(&d.Spec.Template.Spec, d.Name)
}

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }
