package scheduler

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// create makes one bare pod, and waits until it is ready or has finished with exit 0.
type create struct {
	*task
	request spec.Workload
}

func (c *create) pursue(ctx context.Context) (*jobs.Failure, error) {
	var written *corev1.Pod
	if c.state.Pod == nil {
		c.job.SetStage(stageApplying)
		c.begin(fmt.Sprintf("pod %s to be ready", c.request.Name), budgetOf(c.request))
		pod := c.manifest.Pod(c.request, c.request.Name, manifest.EnvSecretName(c.namespace, c.request.Version))
		write := c.withEnv(c.request, func(ctx context.Context) (cause *diagnose.Cause, err error) {
			written, cause, err = c.createPod(ctx, pod)
			return cause, err
		})
		if failure, err := c.act(ctx, c.request.Patience, c.typeLabels(c.request.AppType), write); failure != nil || err != nil {
			return failure, err
		}
		c.state.Pod = refOf(written, c.request.AppType)
		c.remember()
	}
	m := c.monitorPod(written, c.request)
	m.policy.MinReady = seconds(c.request.MinReady)
	defer m.noteExitCode()
	return m.await(ctx, func(time.Time) outlook {
		o, _ := m.ownPod()
		o.met = o.progress.Ready == 1
		o.stage = o.startingStage()
		return o
	})
}

// settle removes the pod of a canceled job. One that failed stays, to be looked at.
func (c *create) settle(ctx context.Context) error {
	if c.job.Record().Verdict.Status != jobs.Canceled || !c.request.Rollback {
		return nil
	}
	removed, err := c.removePod(ctx, c.request.Name, c.request)
	c.job.SetResult(func(result *jobs.Result) { result.RolledBack = removed })
	return err
}

// createPod creates the pod, or finds it if an earlier attempt has.
func (t *task) createPod(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, *diagnose.Cause, error) {
	t.stamp(&pod.ObjectMeta)
	created, err := t.pods().Create(ctx, pod, metav1.CreateOptions{})
	// A quota is checked before the name is, and the job's own pod may be what fills it.
	if !apierrors.IsAlreadyExists(err) && !apierrors.IsForbidden(err) {
		return created, nil, err
	}
	live, readErr := t.pods().Get(ctx, pod.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err) && (apierrors.IsNotFound(readErr) || apierrors.IsForbidden(readErr)):
		return nil, nil, err
	case readErr != nil:
		return nil, nil, raced(readErr)
	case t.stamped(&live.ObjectMeta):
		return live, nil, nil
	default:
		return nil, &diagnose.Cause{
			Reason: diagnose.AlreadyExists, Message: fmt.Sprintf("pod %s already exists", pod.Name),
			Hint: "Choose another name, or delete that pod first.",
		}, nil
	}
}
