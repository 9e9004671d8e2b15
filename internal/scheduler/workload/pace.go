package workload

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// A job may change a Deployment's pace for a while: to hold its rollout, or to speed up a restore. It notes that
// in its state and on the Deployment, so that the pace is changed back even if the job's record is lost.

// noteOfPace returns the job's note of a change from the usual pace.
func (d *Deployment) noteOfPace(usual, set snapshot.Pace) *snapshot.PaceNote {
	return &snapshot.PaceNote{Job: d.writer.jobID, Installation: d.writer.cluster.Installation, Usual: usual, Set: set}
}

// noteOn returns the job's note as the Deployment has it, since the state may be a write ahead, or else as the state has it.
func (d *Deployment) noteOn(live *appsv1.Deployment) *snapshot.PaceNote {
	if note := snapshot.PaceNoteOf(live); note != nil && (note.Job == d.writer.jobID || d.state.Pace == nil) {
		return note
	}
	return cmp.Or(d.state.Pace, &snapshot.PaceNote{})
}

// onHold returns a pace at which no old pod is stopped. Kubernetes wants a progress deadline beyond minReadySeconds.
func onHold(pace snapshot.Pace) snapshot.Pace {
	pace.MinReadySeconds, pace.ProgressDeadlineSeconds = judge.HoldSeconds, new(judge.NoProgressDeadline)
	return pace
}

// lowering returns the strategy with which a Deployment in the middle of a rollout can be given a lower count. Kubernetes
// shares such a change among the ReplicaSets, and may take the very pods that are to stay. It has nothing to share
// if the count and the surge come to the same number of pods as before.
func lowering(live *appsv1.Deployment, to int32) appsv1.DeploymentStrategy {
	count, surge := snapshot.Replicas(live), 0
	if update := live.Spec.Strategy.RollingUpdate; update != nil {
		surge, _ = intstr.GetScaledValueFromIntOrPercent(update.MaxSurge, int(count), true)
	}
	return manifest.Rolling(intstr.FromInt(int(count-to) + surge))
}

// applyNote gives a Deployment a note, and the pace that it sets.
func applyNote(to *appsv1.Deployment, note *snapshot.PaceNote) {
	note.Set.ApplyTo(to)
	metav1.SetMetaDataAnnotation(&to.ObjectMeta, judge.AnnotationPace, string(spec.Encode(note)))
}

// pacePatch sets a pace and its note, or removes the note if that is nil.
func pacePatch(pace snapshot.Pace, note *snapshot.PaceNote) mergePatch {
	var annotation any
	if note != nil {
		annotation = string(spec.Encode(note))
	}
	return mergePatch{"metadata": mergePatch{"annotations": mergePatch{judge.AnnotationPace: annotation}}, "spec": mergePatch{
		"strategy":        mergePatch{"type": pace.Strategy.Type, "rollingUpdate": pace.Strategy.RollingUpdate},
		"minReadySeconds": pace.MinReadySeconds, "progressDeadlineSeconds": pace.ProgressDeadlineSeconds,
	}}
}

func (d *Deployment) writePatch(ctx context.Context, uid types.UID, change mergePatch) (*appsv1.Deployment, error) {
	written, err := d.writer.deployments().Patch(ctx, d.Name, types.MergePatchType, change.encodeFor(uid), metav1.PatchOptions{})
	return written, retryIfNotFound(err)
}

// withWritten repeats an attempt on the Deployment that the job has written. It fails if someone else has changed the template.
func (d *Deployment) withWritten(ctx context.Context, try func(context.Context, *appsv1.Deployment) (*appsv1.Deployment, error)) (*appsv1.Deployment, error) {
	return retried(ctx, d.retry, func(ctx context.Context) (*appsv1.Deployment, error) {
		live, unchanged, err := d.getWritten(ctx)
		if err != nil {
			return nil, err
		}
		if !unchanged {
			return nil, d.changedByOthers()
		}
		return try(ctx, live)
	})
}

// Hold keeps Kubernetes from stopping any more old pods, and returns the Deployment.
func (d *Deployment) Hold(ctx context.Context) (*appsv1.Deployment, error) {
	return d.withWritten(ctx, func(ctx context.Context, live *appsv1.Deployment) (*appsv1.Deployment, error) {
		if d.state.Pace != nil && snapshot.PaceOf(live).OnHold() {
			return live, nil
		}
		usual := snapshot.UsualPace(live)
		note := d.noteOfPace(usual, onHold(usual))
		note.GoBackTo, d.state.Pace = d.state.RestartedFrom, note
		if err := d.writer.job.Save(ctx); err != nil {
			return nil, err
		}
		return d.writePatch(ctx, live.UID, pacePatch(note.Set, note))
	})
}

// Lift lets a rollout that is on hold go on, and returns the Deployment.
func (d *Deployment) Lift(ctx context.Context) (*appsv1.Deployment, error) {
	written, err := d.withWritten(ctx, func(ctx context.Context, live *appsv1.Deployment) (*appsv1.Deployment, error) {
		if snapshot.PaceNoteOf(live) == nil && !snapshot.PaceOf(live).OnHold() {
			return live, nil // An earlier attempt got this far.
		}
		if err := d.writer.job.Save(ctx); err != nil {
			return nil, err
		}
		return d.writePatch(ctx, live.UID, pacePatch(d.noteOn(live).Undo(snapshot.PaceOf(live)), nil))
	})
	if err == nil {
		d.state.Pace, d.state.Canary = nil, 0
	}
	return written, err
}

// ResetPace gives the Deployment its usual pace back, if the job is ending without having done so.
// It reports whether it has also taken the job's template back, to keep that from rolling out.
func (d *Deployment) ResetPace(ctx context.Context) (tookBack bool, err error) {
	if d.state.Pace == nil {
		return false, nil
	}
	tookBack, err = retried(ctx, d.retry, func(ctx context.Context) (bool, error) {
		live, err := d.get(ctx)
		if err != nil || snapshot.PaceNoteOf(live) == nil && !snapshot.PaceOf(live).OnHold() {
			return false, ignoreGone(err)
		}
		return d.resetPace(ctx, live, d.noteOn(live))
	})
	if err == nil {
		d.state.Pace = nil
	}
	return tookBack, err
}

// FindPaceNote returns the note of a Deployment, or nil. One that is on hold may have lost it
// to kubectl rollout undo, which replaces the annotations. The ReplicaSet that was held then has a copy.
func (c *Cluster) FindPaceNote(ctx context.Context, of *snapshot.Deployment) (note *snapshot.PaceNote) {
	if of.PaceNote != nil {
		return of.PaceNote
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	d := &Deployment{writer: c.Writer(of.Namespace, "", nil)}
	sets, _ := d.replicaSets(ctx, of.UID, &metav1.LabelSelector{MatchLabels: map[string]string{manifest.LabelType: of.Labels[manifest.LabelType]}})
	slices.SortFunc(sets, func(a, b *appsv1.ReplicaSet) int { return revisionOf(a) - revisionOf(b) })
	for _, rs := range sets {
		note = cmp.Or(snapshot.PaceNoteOf(rs), note)
	}
	return note
}

// ResetOrphanedPace makes one attempt at ResetPace, for a note whose job is no longer there to do it.
func (c *Cluster) ResetOrphanedPace(ctx context.Context, of *snapshot.Deployment, note *snapshot.PaceNote) (tookBack bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	d := &Deployment{Name: of.Name, state: &DeploymentState{}, writer: c.Writer(of.Namespace, note.Job, nil)}
	live, err := d.get(ctx)
	if err != nil {
		return false, ignoreGone(err)
	}
	if present := snapshot.PaceNoteOf(live); present == nil && snapshot.PaceOf(live).OnHold() || present != nil && present.Job == note.Job {
		return d.resetPace(ctx, live, cmp.Or(present, note))
	}
	return false, nil
}

func (d *Deployment) resetPace(ctx context.Context, live *appsv1.Deployment, note *snapshot.PaceNote) (tookBack bool, err error) {
	next, held := live.DeepCopy(), snapshot.PaceOf(live).OnHold()
	note.Undo(snapshot.PaceOf(live)).ApplyTo(next)
	delete(next.Annotations, judge.AnnotationPace)
	if held && note.GoBackTo != "" && d.hasOwnStamp(live) {
		if next, tookBack, err = d.withoutOwnTemplate(ctx, next, note.GoBackTo); err != nil {
			return false, err
		}
	}
	written, err := d.writer.deployments().Update(ctx, next, metav1.UpdateOptions{})
	if tookBack && err == nil {
		d.state.Restored, d.state.Canary = assess.RolloutOf(written), 0
	}
	return tookBack, retryIfNotFound(err)
}
