package metrics

import (
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/jobs/kubestore"
)

type jobMetrics struct {
	finished     *prometheus.CounterVec
	active       *prometheus.GaugeVec
	duration     *prometheus.HistogramVec
	stages       *prometheus.HistogramVec
	steps        *prometheus.HistogramVec
	leader       prometheus.Gauge
	unreadable   prometheus.Gauge
	trimmed      prometheus.Counter
	removedEarly *prometheus.CounterVec
	failedWrites *prometheus.CounterVec
}

func newJobMetrics(factory promauto.Factory, cfg Config) jobMetrics {
	buckets := []float64{0.1, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 3600}
	m := jobMetrics{
		finished: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "podsvc_jobs_total",
			Help: "Jobs that finished while this replica led. Only a failed job has a reason.",
		}, []string{"kind", "status", "reason"}),
		active: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "podsvc_jobs_active",
			Help: "Jobs that are queued or running. Only the leader counts them.",
		}, []string{"kind", "status"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "podsvc_job_duration_seconds",
			Help:    "Time from a job's start to its finish, without its time in the queue.",
			Buckets: buckets,
		}, []string{"kind", "status"}),
		stages: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "podsvc_job_stage_duration_seconds",
			Help:    "Time that a finished job spent in a stage.",
			Buckets: buckets,
		}, []string{"kind", "stage"}),
		steps: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "podsvc_job_step_duration_seconds",
			Help:    "Time that a step of a finished release or rollback took. All process types' steps count as canary or rollout.",
			Buckets: buckets,
		}, []string{"step", "status"}),
		leader: factory.NewGauge(prometheus.GaugeOpts{
			Name: "podsvc_leader",
			Help: "1 while this replica runs the jobs, else 0.",
		}),
		unreadable: factory.NewGauge(prometheus.GaugeOpts{
			Name: "podsvc_job_records_unreadable",
			Help: "Stored jobs that are damaged, or of a newer format than this podsvc reads.",
		}),
		trimmed: factory.NewCounter(prometheus.CounterOpts{
			Name: "podsvc_jobs_trimmed_total",
			Help: "Finished jobs whose output, log and evidence were dropped to free space in the store.",
		}),
		removedEarly: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "podsvc_jobs_removed_early_total",
			Help: "Finished jobs that were removed before their time was up, by the limit that they exceeded.",
		}, []string{"limit"}),
		failedWrites: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "podsvc_store_write_failures_total",
			Help: "Writes to the state namespace that failed, because it refused them, is gone or was unavailable.",
		}, []string{"cause"}),
	}
	for _, limit := range []string{jobs.LimitFinishedJobs, jobs.LimitStoreSize} {
		m.removedEarly.WithLabelValues(limit)
	}
	for _, cause := range []string{kubestore.CauseRefused, kubestore.CauseGone, kubestore.CauseUnavailable} {
		m.failedWrites.WithLabelValues(cause)
	}
	for _, step := range cfg.Steps {
		for _, status := range []jobs.Status{jobs.Succeeded, jobs.Failed, jobs.Canceled} {
			m.steps.WithLabelValues(step, string(status))
		}
	}
	for kind, reasons := range cfg.Outcomes {
		m.initSeries(kind, reasons, cfg.Stages)
	}
	return m
}

// initSeries creates the series of one kind of job, each at zero.
func (m jobMetrics) initSeries(kind string, reasons, stages []string) {
	for _, status := range []jobs.Status{jobs.Queued, jobs.Running} {
		m.active.WithLabelValues(kind, string(status))
	}
	for _, status := range []jobs.Status{jobs.Succeeded, jobs.Failed, jobs.Canceled} {
		m.duration.WithLabelValues(kind, string(status))
	}
	m.finished.WithLabelValues(kind, string(jobs.Succeeded), "")
	m.finished.WithLabelValues(kind, string(jobs.Canceled), "")
	for _, reason := range reasons {
		m.finished.WithLabelValues(kind, string(jobs.Failed), reason)
	}
	for _, stage := range stages {
		m.stages.WithLabelValues(kind, stage)
	}
}

// Leading records whether this replica runs the jobs.
func (m *Metrics) Leading(leading bool) {
	if leading {
		m.jobs.leader.Set(1)
	} else {
		m.jobs.leader.Set(0)
	}
}

// Active adds delta to the unfinished jobs of a kind and status.
func (m *Metrics) Active(kind string, status jobs.Status, delta int) {
	m.jobs.active.WithLabelValues(kind, string(status)).Add(float64(delta))
}

// Finished counts and times a finished job. One that never left the queue has
// no duration.
func (m *Metrics) Finished(job *jobs.Record) {
	reason := ""
	if job.Status == jobs.Failed && job.Error != nil {
		reason = job.Error.Reason
	}
	m.jobs.finished.WithLabelValues(job.Kind, string(job.Status), reason).Inc()
	if !job.StartedAt.IsZero() {
		// After a takeover, the two times come from different clocks.
		took := max(job.FinishedAt.Sub(job.StartedAt), 0)
		m.jobs.duration.WithLabelValues(job.Kind, string(job.Status)).Observe(took.Seconds())
	}
	for _, step := range job.Steps {
		if step.Status.Finished() {
			name, _, _ := strings.Cut(step.Name, ":")
			m.jobs.steps.WithLabelValues(name, string(step.Status)).Observe(max(step.FinishedAt.Sub(step.StartedAt), 0).Seconds())
		}
	}
	for stage, seconds := range job.Timings {
		m.jobs.stages.WithLabelValues(job.Kind, stage).Observe(max(seconds, 0))
	}
}

// Unreadable records how many stored jobs cannot be read.
func (m *Metrics) Unreadable(count int) { m.jobs.unreadable.Set(float64(count)) }

// Trimmed counts a finished job whose output, log and evidence the store had no space for.
func (m *Metrics) Trimmed() { m.jobs.trimmed.Inc() }

// RemovedEarly counts a finished job that was removed to keep to a limit.
func (m *Metrics) RemovedEarly(limit string) { m.jobs.removedEarly.WithLabelValues(limit).Inc() }

// FailedWrite counts a write to the state namespace that has failed, by one of package kubestore's causes.
func (m *Metrics) FailedWrite(cause string) { m.jobs.failedWrites.WithLabelValues(cause).Inc() }
