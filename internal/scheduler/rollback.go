package scheduler

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// previous is a Deployment as a deploy found it.
type previous struct {
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	Template   string    `json:"template"`
	// Spec has no count of replicas if the deploy leaves that alone.
	Spec appsv1.DeploymentSpec `json:"spec"`
	// Annotations holds those that a deploy writes, where they were set.
	Annotations map[string]string `json:"annotations,omitempty"`
}

func writtenAnnotations() []string { return []string{manifest.AnnotationChangeCause, annotationOwn} }

func previousOf(live, next *appsv1.Deployment) *previous {
	p := &previous{
		UID: live.UID, Generation: live.Generation, Template: watch.TemplateHash(&live.Spec.Template),
		Spec: *live.Spec.DeepCopy(), Annotations: map[string]string{},
	}
	// A paused Deployment would keep the failed release's pods.
	p.Spec.Paused = false
	if watch.Replicas(live) == watch.Replicas(next) {
		p.Spec.Replicas = nil
	}
	for _, key := range writtenAnnotations() {
		if value, set := live.Annotations[key]; set {
			p.Annotations[key] = value
		}
	}
	return p
}

// settle undoes a deploy that did not succeed, as far as it got.
func (d *deploy) settle(ctx context.Context) error {
	record := d.job.Record()
	if record.Verdict.Status == jobs.Succeeded || !d.request.Rollback ||
		record.Error != nil && record.Error.Reason == diagnose.Interrupted {
		return nil
	}
	if d.state.Rollout == nil {
		if _, err := d.act(ctx, d.request.Patience, nil, d.findOwnWrite); err != nil || d.state.Rollout == nil {
			return err
		}
	}

	d.job.SetStage(stageRollingBack)
	undo, how := d.remove, "removing Deployment "+d.name()+", which this job made"
	if d.replaces(d.state.Rollout.UID) {
		undo, how = d.restore, "rolling back to "+d.state.Previous.Spec.Template.Labels[manifest.LabelVersion]
	}
	if record.Error != nil {
		d.job.Logf(jobs.Error, "%s: %s", record.Error.Reason, record.Error.Message)
	}
	d.job.Logf(jobs.Info, "%s", how)
	d.settleWithin(seconds(d.request.Patience.Timeout))
	d.hurried = d.job.Canceled()
	// The verdict and its evidence are stored before the pods that show them go.
	if err := d.job.Checkpoint(ctx); err != nil {
		return err
	}

	failure, err := undo(ctx)
	if err != nil {
		return err
	}
	result := jobs.Result{RolledBack: failure == nil}
	if failure != nil {
		result.RollbackError = failure.Reason + ": " + failure.Message
		d.job.Logf(jobs.Error, "the rollback failed: %s", result.RollbackError)
	}
	d.job.SetResult(func(r *jobs.Result) { *r = result })
	return nil
}

// findOwnWrite looks for a write that landed without the job hearing of it.
func (d *deploy) findOwnWrite(ctx context.Context) (*diagnose.Cause, error) {
	live, err := d.deployments().Get(ctx, d.name(), metav1.GetOptions{})
	if err != nil {
		return nil, gone(err)
	}
	keptTemplate := d.replaces(live.UID) && live.Generation > d.state.Previous.Generation &&
		watch.TemplateHash(&live.Spec.Template) == d.state.Previous.Template
	if d.stamped(&live.Spec.Template.ObjectMeta) || keptTemplate {
		d.state.Rollout = rolloutOf(live)
		d.remember()
	}
	return nil, nil
}

// ownLive reads the Deployment and reports whether it still has this job's
// template. It returns nil if the Deployment that the job wrote is gone.
func (d *deploy) ownLive(ctx context.Context) (live *appsv1.Deployment, own bool, err error) {
	live, err = d.deployments().Get(ctx, d.name(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && live.UID != d.state.Rollout.UID {
		return nil, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	return live, d.state.Rollout.holds(live.Generation, watch.TemplateHash(&live.Spec.Template)), nil
}

func (d *deploy) takenOver() *diagnose.Cause {
	return interrupted("someone else changed or removed Deployment %s, so it was left as it is", d.name())
}

// restore writes the previous spec back, and waits until its pods are ready.
func (d *deploy) restore(ctx context.Context) (*jobs.Failure, error) {
	var written *appsv1.Deployment
	write := func(ctx context.Context) (*diagnose.Cause, error) {
		live, own, err := d.ownLive(ctx)
		switch p := d.state.Previous; {
		case err != nil:
			return nil, err
		case own:
			written, err = d.deployments().Update(ctx, p.over(live, d.state.Rollout.Replicas), metav1.UpdateOptions{})
			return nil, raced(err)
		case live != nil && watch.TemplateHash(&live.Spec.Template) == p.Template:
			written = live // An earlier attempt got this far.
			return nil, nil
		default:
			return d.takenOver(), nil
		}
	}
	if d.state.Restored == nil {
		if failure, err := d.act(ctx, d.request.Patience, nil, write); failure != nil || err != nil {
			return failure, err
		}
		d.state.Restored = rolloutOf(written)
		d.remember()
	}
	m := d.monitorRollout(d.state.Restored, written, d.request.AppType, d.request.Patience)
	failure, err := m.await(ctx, m.ready)
	if failure != nil {
		failure.Message = fmt.Sprintf("the previous spec is back, but its pods are not ready: %s", failure.Message)
	}
	return failure, err
}

// over returns live with the previous spec. A count other than the one that the deploy wrote is someone else's, and stays.
func (p *previous) over(live *appsv1.Deployment, wrote int32) *appsv1.Deployment {
	restored := live.DeepCopy()
	restored.Spec = *p.Spec.DeepCopy()
	if p.Spec.Replicas == nil || watch.Replicas(live) != wrote {
		restored.Spec.Replicas = live.Spec.Replicas
	}
	for _, key := range writtenAnnotations() {
		delete(restored.Annotations, key)
	}
	for key, value := range p.Annotations {
		metav1.SetMetaDataAnnotation(&restored.ObjectMeta, key, value)
	}
	return restored
}

// remove deletes the Deployment of a first deploy, and waits until its pods are gone.
func (d *deploy) remove(ctx context.Context) (*jobs.Failure, error) {
	failure, err := d.act(ctx, d.request.Patience, nil, func(ctx context.Context) (*diagnose.Cause, error) {
		live, own, err := d.ownLive(ctx)
		switch {
		case live == nil:
			return nil, err
		case !own:
			return d.takenOver(), nil
		default:
			return nil, gone(d.deployments().Delete(ctx, live.Name, deletionOf(live.UID)))
		}
	})
	if failure != nil || err != nil {
		return failure, err
	}
	m := d.monitor(watch.Selector{Labels: d.typeLabels(d.request.AppType), Workloads: true}, nil, d.request.Patience)
	// The Deployment is gone for good, so pods that are slow to stop make no error.
	_, err = m.await(ctx, m.gone(&doomed{Deployments: []types.UID{d.state.Rollout.UID}}, true))
	return nil, err
}
