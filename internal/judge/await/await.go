// Package await holds the one loop in which podsvc waits: look, assess, confirm by a
// live read, report, sleep. It knows neither jobs nor a Kubernetes client, only a
// goal, a Source of snapshots, and Reporters.
package await

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/retry"
)

const (
	// restPerPod spaces out the looks of a wait with many pods. Each look counts
	// them all, so without it the work would grow with the square of their number.
	restPerPod = 20 * time.Microsecond
	minRest    = time.Millisecond
)

// Reader shows one look the objects that concern it.
type Reader interface {
	// Snapshot returns the objects as they are known now, which may lag the cluster.
	Snapshot() snapshot.Snapshot
	// Events reads an object's events live, oldest first. A pod's are in the next Snapshot too.
	Events(ctx context.Context, of *snapshot.Meta) ([]judge.Event, error)
	// ClaimEvents does the same for a PersistentVolumeClaim, but gives nil if they cannot be had.
	ClaimEvents(ctx context.Context, namespace, claim string) []judge.Event
	// LogTail returns the end of a container's output, or "" if it cannot be had.
	LogTail(ctx context.Context, namespace, pod, container string, run judge.LogSource) string
}

// Source does the same for a wait. Its live reads wait out an outage by themselves, so an error from one ends the wait.
type Source interface {
	Reader
	// Changed yields when Snapshot has something new.
	Changed() <-chan struct{}
	// Refresh reads the objects live, for the next Snapshot.
	Refresh(ctx context.Context) error
	// RefreshKills does the same for the events in which the pods' probes fail, and kubelets begin to kill their containers.
	RefreshKills(ctx context.Context) error
	// Autoscaler reads the name of a Deployment's autoscaler live. It gives "" if there is none, or if it may not look.
	Autoscaler(ctx context.Context, deployment string) (string, error)
}

// Reporter is told of each look. It must not keep the Look.
type Reporter func(*Look)

// Look is what one look has found.
type Look struct {
	assess.Result
	// Transitions are the pods' changes of state since the last look, and PodCount is how many pods there are.
	Transitions []assess.Transition
	PodCount    int
	// Deadline is the wait's deadline now, and DeadlineChanges says how this look has moved it.
	Deadline        Deadline
	DeadlineChanges []DeadlineChange
	// Limits are the goal's.
	Limits judge.WaitLimits
	// Failure is set in the last look at a goal that has failed or timed out.
	Failure *judge.Failure

	// liveEvents are those that the last live read got for the suspect pod, whose UID is liveEventsOf.
	liveEvents   []judge.Event
	liveEventsOf types.UID
}

// Options are the settings of one wait. Deadline is required.
type Options struct {
	// Began is when the wait began, or the job that it goes on with. Exits from before that are not held against a pod.
	Began     time.Time
	Deadline  Deadline
	Reporters []Reporter
	// WakeReplicaSet, if set, is called when a goal wants its ReplicaSet to try again to create its pods.
	WakeReplicaSet func()
	// ReadMetrics is required if the goal may ask for the operator's metrics of some pods.
	ReadMetrics func(ctx context.Context, pods []string) []judge.Reading
	// Stop, when it is closed, ends the wait with retry.ErrStopped.
	Stop <-chan struct{}
	// Shorten, when it is closed, leaves the wait at most ShortenTo more, for the reason ShortenWhy.
	Shorten    <-chan struct{}
	ShortenTo  time.Duration
	ShortenWhy string
}

// Until waits for a goal, and returns the last look. The error is nil if the goal is
// met, the look's Failure if it has failed or timed out, and otherwise why the wait was cut off.
//
// Snapshots lag. So a failure, and a success that rests on there being no news,
// stand only if they still hold after a live read.
func Until(ctx context.Context, goal assess.Goal, source Source, options *Options) (*Look, error) {
	w := &wait{source: source, options: options, shorten: options.Shorten, tracker: assess.NewTracker(goal, options.Began)}
	w.last.Deadline, w.last.Limits = options.Deadline, w.tracker.Policy.WaitLimits
	return &w.last, w.run(ctx)
}

type wait struct {
	source  Source
	options *Options
	tracker *assess.Tracker
	last    Look
	// shorten is nil once the wait has been shortened.
	shorten <-chan struct{}
}

func (w *wait) run(ctx context.Context) (err error) {
	for live := false; err == nil; {
		now, result := w.look(ctx), &w.last.Result
		failing := !result.Met && (result.Fatal || !now.Before(w.last.Deadline.At))
		switch {
		case result.Met && now.Before(result.LingerUntil) && now.Before(w.last.Deadline.At):
			live, err = false, w.sleep(ctx, diagnose.Earliest(result.LingerUntil, w.last.Deadline.At))
		case result.Met && (live || !result.NeedsLiveRead):
			return nil
		case result.WantsEventsOf != nil:
			err = readEvents(ctx, w.tracker, w.source, result.WantsEventsOf)
		case result.WantsAutoscalerOf != nil:
			of := result.WantsAutoscalerOf
			w.tracker.Autoscalers[of.UID], err = w.source.Autoscaler(ctx, of.Name)
		case failing && live:
			w.last.Failure = result.AsFailure()
			return w.last.Failure
		case result.WantsMetricsOf != nil && !failing:
			live, err = false, w.readMetrics(ctx)
		case result.Met || failing:
			live, err = true, w.confirm(ctx)
		default:
			live, err = false, w.sleep(ctx, diagnose.Earliest(result.LookAgain, w.last.Deadline.At))
		}
	}
	return err
}

// look assesses the goal, reports the result, and returns the time of the assessment.
func (w *wait) look(ctx context.Context) (now time.Time) {
	look := &w.last
	now = assessWithOutput(ctx, w.tracker, w.source, &look.Result)
	look.Transitions, look.PodCount = w.tracker.TakeTransitions(), len(w.tracker.Pods)
	look.DeadlineChanges = look.Deadline.grant(look.WantsDeadline, w.tracker.RecoveringUntil())
	if look.WantsReplicaSetWoken && w.options.WakeReplicaSet != nil {
		w.options.WakeReplicaSet()
	}
	for _, report := range w.options.Reporters {
		report(look)
	}
	return now
}

// assessWithOutput assesses a goal, and again with a container's output if that may change the cause. It returns the time of the result.
func assessWithOutput(ctx context.Context, tracker *assess.Tracker, reader Reader, result *assess.Result) time.Time {
	for {
		now := time.Now()
		*result = tracker.Assess(reader.Snapshot(), now)
		pod, cause := result.Suspect(), result.Cause
		if result.Met || pod == nil || cause == nil || !cause.WantsOutput {
			return now
		}
		tracker.SetOutput(pod, cause.Container, readLogTail(ctx, reader, pod, cause))
	}
}

// confirm reads the objects live, and the suspect's events if there is a suspect.
func (w *wait) confirm(ctx context.Context) error {
	err := w.source.Refresh(ctx)
	if err == nil && w.last.NeedsLiveKills {
		err = w.source.RefreshKills(ctx)
	}
	if err != nil {
		return err
	}
	return w.last.readSuspectsEvents(ctx, w.source)
}

func (w *wait) readMetrics(ctx context.Context) error {
	readings := w.options.ReadMetrics(ctx, w.last.WantsMetricsOf)
	w.tracker.Metrics = assess.LiveMetrics{Readings: readings, ReadAt: time.Now()}
	return ctx.Err()
}

func readEvents(ctx context.Context, tracker *assess.Tracker, reader Reader, of *snapshot.Meta) error {
	events, err := reader.Events(ctx, of)
	tracker.Events[of.UID] = assess.LiveEvents{Events: events, ReadAt: time.Now()}
	return err
}

// sleep returns nil when it is time to look again.
func (w *wait) sleep(ctx context.Context, until time.Time) error {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-w.options.Stop:
		return retry.ErrStopped
	case <-w.shorten:
		w.shorten, w.last.Deadline.Latest = nil, Bound{time.Now().Add(w.options.ShortenTo), w.options.ShortenWhy}
	case <-timer.C:
	case <-w.source.Changed():
		if rest := time.Duration(len(w.tracker.Pods)) * restPerPod; rest >= minRest {
			time.Sleep(rest)
		}
	}
	return nil
}
