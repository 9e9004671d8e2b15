package assess

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

// longestWait keeps sums and products of durations from overflowing.
const longestWait = 10 * 365 * 24 * time.Hour

// Budget is the time that a goal's pods get.
type Budget struct {
	Timeout, ProbeDelay, StartupProbe, MinReady time.Duration
	// Batches is how many rounds of pods each get that time; 0 counts as 1.
	Batches int
}

// Total adds the budget up.
func (b Budget) Total() time.Duration {
	batches := time.Duration(max(b.Batches, 1))
	return min(b.Timeout+b.ProbeDelay+b.StartupProbe+b.MinReady, longestWait/batches) * batches
}

// String says what the total is made of.
func (b Budget) String() string {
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

// BudgetOfRequest returns the time that a request's pods get to become ready.
func BudgetOfRequest(w spec.Workload) Budget {
	return Budget{
		Timeout: seconds(w.WaitLimits.Timeout), ProbeDelay: seconds(w.Probes.InitialDelay),
		StartupProbe: startupTime(w.Probes.Startup), MinReady: seconds(w.MinReady),
	}
}

// BudgetOfDeployment returns the same for a Deployment as the cluster has it. timeout is in seconds.
func BudgetOfDeployment(d *appsv1.Deployment, timeout int32) Budget {
	b := budgetOfPod(templatePod(d))
	b.Timeout, b.MinReady = seconds(timeout), seconds(minReadyOf(d))
	return b
}

// budgetOfPod returns the time that a pod's probes take. In a stored pod, an
// initial delay of 0 cannot be told from none.
func budgetOfPod(pod *corev1.Pod) Budget {
	if app := diagnose.AppContainer(pod); app != nil {
		return budgetOfContainer(app)
	}
	return Budget{}
}

// budgetOfAllContainers is budgetOfPod for the slowest of all containers.
func budgetOfAllContainers(pod *corev1.PodSpec) (budget Budget) {
	for i := range pod.Containers {
		own := budgetOfContainer(&pod.Containers[i])
		budget.ProbeDelay, budget.StartupProbe = max(budget.ProbeDelay, own.ProbeDelay), max(budget.StartupProbe, own.StartupProbe)
	}
	return budget
}

func budgetOfContainer(c *corev1.Container) Budget {
	b := Budget{StartupProbe: startupTime(c.StartupProbe)}
	for _, probe := range []*corev1.Probe{c.ReadinessProbe, c.LivenessProbe} {
		if probe != nil {
			b.ProbeDelay = max(b.ProbeDelay, seconds(cmp.Or(probe.InitialDelaySeconds, spec.UnstatedProbeDelay)))
		}
	}
	return b
}

func startupTime(probe *corev1.Probe) time.Duration {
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
	app := diagnose.AppContainer(templatePod(d))
	deployed := d.Spec.ProgressDeadlineSeconds != nil && *d.Spec.ProgressDeadlineSeconds == manifest.NoProgressDeadline
	if d.Spec.MinReadySeconds == 0 && !deployed && app != nil && app.ReadinessProbe == nil {
		return spec.DefaultMinReady
	}
	return d.Spec.MinReadySeconds
}

func templatePod(d *appsv1.Deployment) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: d.Spec.Template.Spec}
}

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }
