package scheduler

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// firstInquiry is how long a Deployment may lack its ReplicaSet before its events are read.
const firstInquiry = 5 * time.Second

// rollout is a Deployment as a job's write left it.
type rollout struct {
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	// Template is the hash of the pod template. The job's own pods are those of
	// the ReplicaSet with this template.
	Template string `json:"template"`
	MinReady int32  `json:"min_ready,omitempty"`
	Replicas int32  `json:"replicas,omitempty"`
}

func rolloutOf(d *appsv1.Deployment) *rollout {
	return &rollout{
		Name: d.Name, UID: d.UID, Generation: d.Generation,
		Template: watch.TemplateHash(&d.Spec.Template), MinReady: minReadyOf(d), Replicas: watch.Replicas(d),
	}
}

// minReadyOf gives a Deployment that no deploy has written the default of a deploy.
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

// holds reports whether a Deployment still has the rollout's template. The same
// generation proves it too, where an upgrade of the cluster has changed the hash.
func (r *rollout) holds(generation int64, template string) bool {
	if generation == r.Generation {
		r.Template = template
	}
	return template == r.Template
}

// rolloutMonitor judges a Deployment from its pods, since its own status lags.
type rolloutMonitor struct {
	*monitor
	rollout rollout
	// scaling means that a paused Deployment's pods all count, whatever their template.
	scaling bool
	// refusals is the memory of why pods cannot be created. Before refusalsFrom,
	// what a ReplicaSet says of that may be left from an earlier job.
	refusals     diagnose.Memory
	refusalsFrom time.Time

	// Only the Deployment's events tell why it cannot make a ReplicaSet.
	inquireAt    time.Time
	inquiryPause time.Duration
	noReplicaSet string
}

// monitorRollout starts to follow r. written is the write's answer, or nil on resuming.
func (t *task) monitorRollout(r *rollout, written *appsv1.Deployment, appType string, patience spec.Patience) *rolloutMonitor {
	labels := t.typeLabels(appType)
	m := t.monitor(watch.Selector{Labels: labels, Workloads: true}, labels, patience)
	m.policy.MinReady = seconds(r.MinReady)
	if written != nil {
		m.view.WroteDeployment(written)
	}
	return &rolloutMonitor{monitor: m, rollout: *r, inquireAt: time.Now().Add(firstInquiry), inquiryPause: firstInquiry}
}

// deployment returns the Deployment, or why it is no longer this job's.
func (m *rolloutMonitor) deployment() (*watch.Deployment, *diagnose.Cause) {
	d := m.view.Deployments[m.rollout.UID]
	switch {
	case d == nil || d.Deleting:
		return nil, interrupted("someone else removed Deployment %s", m.rollout.Name)
	case d.Generation < m.rollout.Generation || !m.rollout.holds(d.Generation, d.Template):
		// An older generation is the cache lagging, which the live read will show.
		return nil, interrupted("someone else changed the pod template of Deployment %s", m.rollout.Name)
	case d.Replicas == 0 && m.rollout.Replicas > 0 && !m.settling:
		// With no pods, nothing would show that the template works.
		return nil, interrupted("someone else scaled Deployment %s to 0", m.rollout.Name)
	default:
		return d, nil
	}
}

func interrupted(format string, args ...any) *diagnose.Cause {
	return &diagnose.Cause{
		Reason: diagnose.Interrupted, Message: fmt.Sprintf(format, args...),
		Hint: "podsvc left their change as it is. Send the request again if it is still wanted.",
	}
}

// ready is the goal that the Deployment has its count of the job's own pods, all
// ready, and that no older pod is still in service.
func (m *rolloutMonitor) ready(now time.Time) (o outlook) {
	d, cause := m.deployment()
	if cause != nil {
		o.progress = m.job.Record().Progress
		o.fail(cause, nil)
		return o
	}
	o.progress.Desired = int(d.Replicas)

	var own *watch.ReplicaSet
	olderSets, anyTemplate := 0, m.scaling && d.Paused
	for _, rs := range m.view.ReplicaSets {
		if rs.Owner == d.UID && (rs.Template == m.rollout.Template || anyTemplate) && (own == nil || rs.Active()) {
			own = rs
		} else if rs.Owner == d.UID && rs.Active() {
			olderSets++
		}
	}

	var active, older int
	var refused *member
	for _, each := range m.members {
		switch rs := m.view.ReplicaSets[each.Owner]; {
		case rs == nil || rs.Owner != d.UID:
		case each.State == diagnose.Terminating:
			o.progress.Terminating++
		case each.Ended:
			// An evicted pod is no failure: its replacement is followed.
			if rs == own && each.Cause != nil && each.Cause.Reason == diagnose.Rejected {
				refused = each
			}
		case rs == own, anyTemplate:
			active++
			o.count(each)
		default:
			older++
		}
	}

	// Right after a rollback's write, the controller may yet act on the template before it.
	current := d.Observed || !m.settling
	o.met = o.progress.Ready == o.progress.Desired && active == o.progress.Desired && older+olderSets == 0 && current
	o.stage = o.startingStage()
	o.pending = fmt.Sprintf("%d of %s ready", o.progress.Ready, podCount(o.progress.Desired))
	if !o.met && o.progress.Ready >= o.progress.Desired {
		o.stage, o.pending = stageTerminating, o.pending+", but others are still in service"
	}
	if d.Paused {
		o.pending += "; the Deployment is paused"
	}
	// Until the controller has passed the change on, a ReplicaSet speaks of the one before.
	if active < o.progress.Desired && (d.Observed || own == nil) {
		m.weighRefusal(&o, own, now)
	}
	if refused != nil && o.Cause == nil && o.progress.Ready < o.progress.Desired {
		o.pending += "; " + refused.Cause.Message
	}
	return o
}

// weighRefusal adds the reason why pods are missing, if the API server gave one.
func (m *rolloutMonitor) weighRefusal(o *outlook, own *watch.ReplicaSet, now time.Time) {
	said := m.noReplicaSet
	switch {
	case now.Before(m.refusalsFrom):
		o.wakeAt(m.refusalsFrom)
	case own != nil:
		said = own.Failure
	case now.Before(m.inquireAt):
		o.wakeAt(m.inquireAt)
	default:
		o.inquire = m.inquire
	}

	var cause *diagnose.Cause
	if said != "" {
		if cause = diagnose.Refusal(said); cause == nil {
			o.pending += "; " + said
		}
	}
	policy := m.policy
	policy.MakingRoom = cause != nil && cause.Patience.NeedsRoom() && m.makingRoom(m.siblings, now)
	verdict := diagnose.Weigh(cause, now, policy, m.refusals)
	m.refusals = verdict.Memory
	o.blame(verdict, nil)
	o.wakeAt(verdict.LookAgain)
}

func (m *rolloutMonitor) inquire(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	events, err := m.cache.LiveEvents(ctx, m.namespace, m.rollout.Name, m.rollout.UID)
	if kube.Passing(err) {
		return err
	}
	for _, event := range events {
		if event.Reason == "ReplicaSetCreateError" && !event.Time.Before(m.policy.Began.Truncate(time.Second)) {
			m.noReplicaSet = event.Message
		}
	}
	m.inquiryPause *= 2
	m.inquireAt = time.Now().Add(m.inquiryPause)
	return nil
}
