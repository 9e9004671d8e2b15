package scheduler

import (
	"cmp"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

const (
	slowPullExtension = 600 * time.Second
	// longestWait keeps sums of seconds inside a time.Duration.
	longestWait = 10 * 365 * 24 * 60 * 60
)

// budget is the time that pods get to become ready. Its parts are in seconds.
type budget struct {
	timeout, probeDelay, startup, minReady int64
	batches                                int64
}

func budgetOf(w spec.Workload) budget {
	return budget{
		timeout: int64(w.Patience.Timeout), probeDelay: int64(w.Probes.InitialDelay),
		startup: startupBudget(w.Probes.Startup), minReady: int64(w.MinReady), batches: 1,
	}
}

// budgetFor works from a pod as the cluster has it, where an initial delay of 0
// cannot be told from none.
func budgetFor(pod *corev1.Pod, timeout, minReady int32) budget {
	b := budget{timeout: int64(timeout), minReady: int64(minReady), batches: 1}
	if app := diagnose.AppContainer(pod); app != nil {
		for _, probe := range []*corev1.Probe{app.ReadinessProbe, app.LivenessProbe} {
			if probe != nil {
				b.probeDelay = max(b.probeDelay, int64(cmp.Or(probe.InitialDelaySeconds, spec.UnstatedProbeDelay)))
			}
		}
		b.startup = startupBudget(app.StartupProbe)
	}
	return b
}

func budgetForTemplate(d *appsv1.Deployment, timeout int32) budget {
	return budgetFor(templatePod(d), timeout, minReadyOf(d))
}

func startupBudget(probe *corev1.Probe) int64 {
	const defaultPeriod, defaultFailures = 10, 3
	if probe == nil {
		return 0
	}
	tries := int64(cmp.Or(probe.PeriodSeconds, defaultPeriod)) * int64(cmp.Or(probe.FailureThreshold, defaultFailures))
	return min(int64(probe.InitialDelaySeconds)+tries, longestWait)
}

// batches returns in how many rounds a Deployment replaces its pods.
func batches(d *appsv1.Deployment) int64 {
	update, replicas := d.Spec.Strategy.RollingUpdate, int(watch.Replicas(d))
	if update == nil {
		return 1
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, replicas, true)
	surge = max(surge, 1)
	return int64(max((replicas+surge-1)/surge, 1))
}

func (b budget) total() time.Duration {
	return seconds(min(b.timeout+b.probeDelay+b.startup+b.minReady, longestWait/b.batches) * b.batches)
}

// begin sets the job's deadline, and opens its log with what is awaited and for how long.
func (t *task) begin(awaited string, b budget) {
	t.job.SetDeadline(time.Now().Add(b.total()))
	t.job.Logf(jobs.Info, "waiting up to %s for %s", spell(b.total()), awaited)
	for _, part := range []struct {
		seconds int64
		what    string
	}{{b.probeDelay, "the probes' initial delay"}, {b.startup, "the startup probe"}, {b.minReady, "min_ready_seconds"}} {
		if part.seconds > 0 {
			t.job.Logf(jobs.Info, "the timeout of %ds gains %ds for %s", b.timeout, part.seconds, part.what)
		}
	}
	if b.batches > 1 {
		t.job.Logf(jobs.Info, "that time is given to each of %d batches", b.batches)
	}
}

// extend moves the deadline back, and says why.
func (m *monitor) extend(by time.Duration, why string) {
	m.setDeadline(m.deadline.Add(by))
	m.job.Logf(jobs.Info, "adding %s to the deadline: %s", spell(by), why)
}

func (m *monitor) setDeadline(deadline time.Time) {
	m.deadline = deadline
	m.job.SetDeadline(deadline)
}

// settleWithin gives what follows the verdict its own deadline, once.
func (t *task) settleWithin(d time.Duration) {
	if t.state.SettleBy.IsZero() {
		t.state.SettleBy = time.Now().Add(d).UTC()
		t.remember()
	}
}

func seconds[N int32 | int64](n N) time.Duration { return time.Duration(n) * time.Second }

func readyPods(count int32, of string) string {
	return fmt.Sprintf("%s of %s to be ready", podCount(count), of)
}
