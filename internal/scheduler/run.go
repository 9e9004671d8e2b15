package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// runGate keeps a run's pod from being scheduled until its UID is stored.
const runGate = "podsvc.io/run"

// run carries out a one-off command in a pod of its own.
//
// The command starts at most once. The pod is created behind a scheduling gate,
// which is lifted only for the UID that the record holds, and once the record
// holds one, no other pod is created.
type run struct {
	*task
	request spec.Workload
	output  collector
}

func (r *run) podName() string {
	// The end of an id is its random part. A pod's name is also its host name, hence the limit.
	const maxName, randomPart = 63, 12
	suffix := "-" + r.id[len(r.id)-randomPart:]
	prefix := manifest.WorkloadName(r.namespace, r.request.AppType)
	return cmp.Or(r.request.Name, strings.TrimRight(prefix[:min(len(prefix), maxName-len(suffix))], "-")+suffix)
}

func (r *run) secretName() string { return "run-" + r.id + "-env" }

func (r *run) pursue(ctx context.Context) (*jobs.Failure, error) {
	var written *corev1.Pod
	if !r.state.Released {
		r.job.SetStage(stageApplying)
		r.begin(fmt.Sprintf("pod %s to start, and then up to %ds for its command", r.podName(), r.request.RunTimeout),
			budget{timeout: int64(r.request.Patience.Timeout), batches: 1})
		failure, err := r.act(ctx, r.request.Patience, r.typeLabels(r.request.AppType),
			func(ctx context.Context) (cause *diagnose.Cause, err error) {
				written, cause, err = r.launch(ctx)
				return cause, err
			})
		if failure != nil || err != nil {
			return failure, err
		}
		r.state.Released = true
		r.remember()
	}
	m := r.monitorPod(written, r.request)
	defer m.noteExitCode()
	return m.await(ctx, func(time.Time) outlook { return r.judge(ctx, m) })
}

// launch returns the pod with its gate lifted, or nil if it is gone.
func (r *run) launch(ctx context.Context) (*corev1.Pod, *diagnose.Cause, error) {
	if r.state.Pod == nil {
		pod := r.manifest.Pod(r.request, r.podName(), r.secretName())
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: runGate}}
		created, cause, err := r.createPod(ctx, pod)
		if cause != nil || err != nil {
			return nil, cause, err
		}
		r.state.Pod = refOf(created, r.request.AppType)
		r.remember()
	}
	if err := r.job.Checkpoint(ctx); err != nil {
		return nil, nil, err
	}
	if err := r.writeSecret(ctx); err != nil {
		return nil, nil, err
	}

	ref := r.state.Pod
	lift := fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"schedulingGates":[{"$patch":"delete","name":%q}]}}`, ref.UID, runGate)
	pod, err := r.pods().Patch(ctx, ref.Name, types.StrategicMergePatchType, lift, metav1.PatchOptions{})
	if err == nil {
		return pod, nil, nil
	}
	live, readErr := r.pods().Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(readErr), readErr == nil && live.UID != ref.UID:
		return nil, nil, nil
	case readErr == nil && !gated(live):
		return live, nil, nil
	case kube.Passing(readErr):
		return nil, nil, readErr
	default:
		return nil, nil, err
	}
}

// writeSecret makes the run's own env Secret, which the pod owns, so that it goes
// with the pod even if podsvc does not get to remove it.
func (r *run) writeSecret(ctx context.Context) error {
	secret := r.manifest.EnvSecret(r.request, r.secretName())
	if secret == nil {
		return nil
	}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: r.state.Pod.Name, UID: r.state.Pod.UID}}
	_, err := r.secrets().Create(ctx, secret, metav1.CreateOptions{})
	if apierrors.IsForbidden(err) {
		// An earlier attempt's Secret may be what fills the quota.
		if _, readErr := r.secrets().Get(ctx, secret.Name, metav1.GetOptions{}); readErr == nil {
			return nil
		}
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return secretFailed("create", secret.Name, err)
}

func (r *run) judge(ctx context.Context, m *monitor) outlook {
	o, pod := m.ownPod()
	if pod == nil {
		return o
	}
	o.met, o.slowest, o.stage = pod.Completed && pod.Cause == nil, pod, pod.Stage.String()
	o.pending = "the command has not started"

	state := diagnose.AppState(pod.Object)
	if state.Terminated != nil && state.Terminated.Reason != "StartError" {
		o.stage = diagnose.StageRunning.String()
	}
	if state.Running != nil {
		r.output.follow(ctx, r.task)
		o.stage = diagnose.StageRunning.String()
		o.pending = fmt.Sprintf("the command has run for longer than run_timeout, %ds", r.request.RunTimeout)
		// The timestamp is cut to a whole second, and may be missing.
		if started := state.Running.StartedAt; !started.IsZero() {
			m.setDeadline(started.Add(time.Second + seconds(r.request.RunTimeout)))
		}
	}
	return o
}

// settle stores the output, and only then removes the pod that holds it. What a
// command prints while it is being stopped is added afterwards.
func (r *run) settle(ctx context.Context) error {
	if r.state.Pod != nil && r.job.Record().Output == nil {
		if err := r.output.save(ctx, r.task); err != nil {
			return err
		}
	}
	if r.job.Record().Verdict.Status != jobs.Succeeded && r.state.Pod != nil {
		r.job.SetStage(stageTerminating)
	}
	if _, err := r.removePod(ctx, r.podName(), r.request); err != nil {
		return err
	}
	if err := r.output.saveLastWords(ctx, r.task); err != nil || len(r.request.Envs) == 0 || r.state.Pod == nil {
		return err
	}
	// If this is refused, the garbage collector still removes the Secret.
	_, err := r.act(ctx, r.request.Patience, nil, func(ctx context.Context) (*diagnose.Cause, error) {
		return nil, secretFailed("delete", r.secretName(), gone(r.secrets().Delete(ctx, r.secretName(), metav1.DeleteOptions{})))
	})
	return err
}
