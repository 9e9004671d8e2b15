package scheduler

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

const (
	// recoveryAllowance is the least time that pods get after an outage or a takeover.
	recoveryAllowance = 30 * time.Second
	// supersededPatience is how long a rollback's pods may hold up a job that is about to replace them.
	supersededPatience = 5 * time.Second
	// restPerPod spaces out the looks of a job with many pods. Each look counts
	// them all, so without it the work would grow with the square of their number.
	restPerPod = 20 * time.Microsecond
	minRest    = time.Millisecond
)

// member is a pod of the view, with its latest finding.
type member struct {
	*watch.Pod
	diagnose.Finding
	// endedAtFirstSight means that the pod had ended before the job's first look.
	endedAtFirstSight bool
}

// over reports whether the app has ended for good, which the pod's phase shows only later.
func (each *member) over() bool {
	return each.Ended || each.Object.Spec.RestartPolicy == corev1.RestartPolicyNever && diagnose.AppState(each.Object).Terminated != nil
}

// goal looks at the monitor's pods and says how the job stands. It does no I/O.
type goal func(now time.Time) outlook

// monitor keeps the tally of a job's pods, and waits on it.
type monitor struct {
	*task
	view     *watch.View
	siblings map[string]string
	members  map[types.UID]*member
	policy   diagnose.Policy
	narrator narrator
	looked   bool
	// deadline is when the wait ends, unless an outage or a takeover came just before.
	deadline time.Time
	// settling means that the verdict has fallen, so the job's stage, progress and
	// deadline are no longer this wait's to set.
	settling bool
	// lenientUntil is when the allowance for an outage or a takeover ends.
	lenientUntil time.Time
}

// monitor opens a view, which lasts as long as the task. siblings selects the
// pods whose termination makes room for this job's.
func (t *task) monitor(selector watch.Selector, siblings map[string]string, patience spec.Patience) *monitor {
	selector.Namespace = t.namespace
	record := t.job.Record()
	m := &monitor{
		task: t, view: t.cache.Open(selector), siblings: siblings, members: map[types.UID]*member{},
		policy: diagnose.Policy{Patience: patience, Began: record.StartedAt}, deadline: record.Deadline,
		// What a resumed job finds at its first look, it has most likely told already.
		narrator: narrator{job: t.job, muted: t.job.Resumed()},
	}
	if record.Verdict != nil {
		m.settling, m.deadline, m.policy.Began = true, t.state.SettleBy, time.Now()
	}
	t.cleanups = append(t.cleanups, m.view.Close)
	return m
}

// await sleeps until the goal is met (nil), or fails. The cache lags, so a
// failure, and a success that rests on something being absent, stand only if
// they hold after a live read.
func (m *monitor) await(ctx context.Context, judge goal) (*jobs.Failure, error) {
	var (
		backoff   retry.Backoff
		confirmed bool
		evidence  liveEvents
	)
	for {
		now := time.Now()
		wake := m.look(now)
		o := judge(now)
		if !o.met && o.blamed != nil && o.Cause.WantsOutput {
			m.overhear(ctx, o.blamed, o.Cause)
			continue
		}
		m.publish(o)

		deadline := m.deadline
		if deadline.Before(m.lenientUntil) {
			deadline = m.lenientUntil
		}
		failing := !o.met && (o.Fatal || !now.Before(deadline))
		wake = diagnose.Earliest(diagnose.Earliest(wake, o.LookAgain), deadline)

		var err error
		switch {
		case o.met && (confirmed || !o.byAbsence):
			return nil, nil
		case failing && confirmed:
			return m.failure(ctx, o, evidence), nil
		case o.met || failing:
			evidence, err = m.confirm(ctx, o.suspect())
		case o.inquire != nil:
			err = o.inquire(ctx)
		default:
			confirmed = false
			if err := m.sleep(ctx, wake, m.view.Changed()); err != nil {
				return nil, err
			}
			continue
		}
		if confirmed = err == nil && (o.met || failing); err != nil {
			if err := m.sleep(ctx, time.Now().Add(backoff.Next()), nil); err != nil {
				return nil, err
			}
		}
	}
}

func (m *monitor) sleep(ctx context.Context, until time.Time, changed <-chan struct{}) error {
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-m.canceled:
		return errCanceled
	case <-m.hurried:
		if m.hurried = nil; m.job.Superseded() {
			m.deadline = diagnose.Earliest(m.deadline, time.Now().Add(supersededPatience))
		}
	case <-timer.C:
	case <-changed:
		if rest := time.Duration(len(m.members)) * restPerPod; rest >= minRest {
			time.Sleep(rest)
		}
	}
	return nil
}

// look brings the findings up to date, judging only the pods for which something
// has changed, and returns when the next one may change by time alone.
func (m *monitor) look(now time.Time) (wake time.Time) {
	if m.policy.GracesFrom = m.undisturbedSince(m.policy.Began); !m.policy.GracesFrom.IsZero() {
		m.lenientUntil = m.policy.GracesFrom.Add(recoveryAllowance)
	}
	for _, uid := range m.view.Sync() {
		pod, each := m.view.Pods[uid], m.members[uid]
		switch {
		case pod == nil && each != nil:
			m.narrator.saw(each.Name, each.Status, diagnose.StatusOf(nil))
			delete(m.members, uid)
		case pod != nil && each == nil:
			each = &member{Pod: pod}
			m.examine(each, now)
			m.members[uid], each.endedAtFirstSight = each, !m.looked && each.over()
		case pod != nil && pod != each.Pod:
			each.Pod = pod
			m.examine(each, now)
		}
	}
	m.looked = true

	needRoom := false
	for _, each := range m.members {
		needRoom = needRoom || each.Cause != nil && each.Cause.Patience.NeedsRoom()
	}
	makingRoom := needRoom && m.makingRoom(m.siblings, now)
	shifted := makingRoom != m.policy.MakingRoom
	m.policy.MakingRoom = makingRoom

	for _, each := range m.members {
		due := !each.LookAgain.IsZero() && !now.Before(each.LookAgain)
		// A fatal cause is weighed again in case an outage has restarted its grace.
		if due || each.Cause != nil && (shifted || each.Fatal) {
			m.examine(each, now)
		}
		wake = diagnose.Earliest(wake, each.LookAgain)
	}
	if m.lenientUntil.After(now) && m.awaitsEnd {
		wake = diagnose.Earliest(wake, m.lenientUntil)
	}
	return wake
}

func (m *monitor) examine(each *member, now time.Time) {
	before := each.Status
	each.Finding = diagnose.Pod(each.Object, each.Events, now, m.policy, each.Memory)
	m.narrator.saw(each.Name, before, each.Status)
}

// stuck returns why a pod is overdue, if it is. No kubelet can report during an
// outage, so the allowance holds here too.
func (m *monitor) stuck(each *member, now time.Time) *diagnose.Cause {
	if now.Before(m.lenientUntil) {
		return nil
	}
	return each.Stuck
}

// makingRoom reports whether a pod with these labels is on its way out.
func (t *task) makingRoom(siblings map[string]string, now time.Time) bool {
	for _, pod := range t.cache.Pods(t.namespace, labels.SelectorFromSet(siblings)) {
		if pod.Object.DeletionTimestamp != nil && now.Before(diagnose.StuckAt(pod.Object)) {
			return true
		}
	}
	return false
}
