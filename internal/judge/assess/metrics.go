package assess

import (
	"fmt"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/phrase"
)

const (
	// metricsInterval is the time between two queries of a metric.
	metricsInterval = 5 * time.Second
	// metricsDataWait is how much longer a window lasts for a metric that has no data, since a new pod is scraped late.
	metricsDataWait = 2 * time.Minute
)

// LiveMetrics are the operator's metrics, in the same order each time, as they were read at one time.
type LiveMetrics struct {
	Readings []judge.Reading
	ReadAt   time.Time
}

// metricsCheck judges a canary's window by the operator's metrics. The zero value is ready to use.
type metricsCheck struct {
	// since is when the window began, and endedAt when it would have ended but for the metrics.
	since, endedAt time.Time
	last           LiveMetrics
	// breaches counts, by metric, the values in a row that were beyond a limit.
	breaches map[string]int
}

// judge amends the result of a window that is running or, if it is Met, has ended. since is zero for a window of no length.
func (m *metricsCheck) judge(s *State, r *Result, since time.Time, pods []*Pod) {
	if m.breaches == nil || since.After(m.since) {
		*m = metricsCheck{since: diagnose.Earliest(since, s.Now), breaches: map[string]int{}}
	}
	if r.Met {
		m.endedAt = diagnose.Earliest(m.endedAt, s.Now)
	} else {
		m.endedAt = time.Time{}
	}
	m.takeIn(s.Metrics, r)
	slices.SortFunc(pods, func(a, b *Pod) int { return oldestFirst(a.Pod, b.Pod) })

	// These are the values at the window's end, unless it has to go on.
	dataDueBy := m.endedAt.Add(metricsDataWait)
	isFinal := r.Met && !m.last.ReadAt.Before(m.endedAt) && m.find(isUnanswered) == nil && (m.find(lacksData) == nil || !m.last.ReadAt.Before(dataDueBy))
	if failed := m.find(func(reading judge.Reading) bool {
		return m.breaches[reading.Metric] >= 2 && reading.Breach != "" || isFinal && reading.Breach != ""
	}); failed != nil {
		r.Met = false
		r.fail(metricFailure(*failed, pods[0]), pods[0])
		return
	}
	if isFinal {
		m.sumUp(r)
		return
	}

	next := diagnose.Latest(m.last.ReadAt, m.since).Add(metricsInterval)
	if r.Met && m.last.ReadAt.Before(m.endedAt) {
		next = s.Now
	} else if missing := m.find(lacksData); r.Met && missing != nil && m.find(isUnanswered) == nil {
		next = diagnose.Earliest(next, dataDueBy)
		r.Notes = append(r.Notes, "metric "+missing.Metric+" has no data yet, so the window goes on for up to "+phrase.Seconds(metricsDataWait))
		r.WantsDeadline.NotBefore, r.WantsDeadline.Why = dataDueBy.Add(3*metricsInterval), "metric "+missing.Metric+" has no data yet"
	}
	if silent := m.find(isUnanswered); silent != nil {
		r.blame(diagnose.Problem{Cause: unansweredFailure(*silent)}, nil)
	}
	r.Met, r.Stage = false, StageWatching
	if s.Now.Before(next) {
		r.lookAgainAt(next)
		return
	}
	for _, pod := range pods {
		r.WantsMetricsOf = append(r.WantsMetricsOf, pod.Name)
	}
}

// takeIn counts the readings, if they are new.
func (m *metricsCheck) takeIn(live LiveMetrics, r *Result) {
	if live.ReadAt.Before(m.since) || live.ReadAt.Equal(m.last.ReadAt) {
		return
	}
	m.last = live
	for _, reading := range live.Readings {
		switch {
		case reading.Breach != "":
			m.breaches[reading.Metric]++
			r.Notes = append(r.Notes, describeBreach(reading))
		case reading.Value != "":
			m.breaches[reading.Metric] = 0
		}
	}
}

// find returns the first of the last readings that matches, or nil.
func (m *metricsCheck) find(matches func(judge.Reading) bool) *judge.Reading {
	if at := slices.IndexFunc(m.last.Readings, matches); at >= 0 {
		return &m.last.Readings[at]
	}
	return nil
}

func isUnanswered(reading judge.Reading) bool { return reading.Unanswered != "" }

func lacksData(reading judge.Reading) bool { return reading.Value == "" && reading.Unanswered == "" }

// sumUp says what the metrics were at the end of a window that has passed.
func (m *metricsCheck) sumUp(r *Result) {
	for _, reading := range m.last.Readings {
		if lacksData(reading) {
			r.Warnings = append(r.Warnings, judge.Warning{
				Reason: judge.NoMetricData, Message: "metric " + reading.Metric + " has no data for the new pods, so they have passed without it",
			})
		} else {
			r.Notes = append(r.Notes, "metric "+reading.Metric+" is "+reading.Value)
		}
	}
}

func describeBreach(reading judge.Reading) string {
	return fmt.Sprintf("metric %s is %s, %s", reading.Metric, reading.Value, reading.Breach)
}

func metricFailure(reading judge.Reading, pod *Pod) *judge.Failure {
	failure := &judge.Failure{
		Reason: judge.MetricFailed, Message: describeBreach(reading), Clues: judge.Clues{Logs: judge.CurrentRun},
		Hint: "The new pods are up, but podsvc's operator has them judged by this metric too. Their last lines of output may say what is wrong.",
	}
	if app := diagnose.AppContainer(pod.Object); app != nil {
		failure.Container = app.Name
	}
	return failure
}

func unansweredFailure(reading judge.Reading) *judge.Failure {
	return &judge.Failure{
		Reason: judge.MetricFailed, Fails: judge.AtDeadline, Message: "metric " + reading.Metric + " cannot be read: " + reading.Unanswered,
		Hint: "This says nothing about the new pods. Tell podsvc's operator, and send the release again once Prometheus answers.",
	}
}
