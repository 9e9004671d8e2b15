package scheduler

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// monitorPod starts to follow the pod of a create or run. written is the
// write's answer, or nil on resuming.
func (t *task) monitorPod(written *corev1.Pod, w spec.Workload) *monitor {
	m := t.monitor(watch.Selector{Pod: t.state.Pod.Name}, t.typeLabels(w.AppType), w.Patience)
	if written != nil {
		m.view.WrotePod(written)
	}
	return m
}

// ownPod returns the outlook of the job's one pod, and the pod unless it is gone.
func (m *monitor) ownPod() (outlook, *member) {
	o := outlook{progress: jobs.Progress{Desired: 1}, pending: "0 of 1 pod ready"}
	pod := m.members[m.state.Pod.UID]
	if pod == nil {
		o.fail(&diagnose.Cause{
			Reason: diagnose.Interrupted, Message: fmt.Sprintf("pod %s was deleted", m.state.Pod.Name),
			Hint: "The pod was removed from outside, so its work may be half done. Check that before you start it again.",
		}, nil)
	} else {
		o.count(pod)
	}
	return o, pod
}

// noteExitCode records how the app's container ended, if it has for good.
func (m *monitor) noteExitCode() {
	pod := m.members[m.state.Pod.UID]
	if pod == nil || pod.Object.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		return
	}
	if exit := diagnose.AppState(pod.Object).Terminated; exit != nil && exit.Reason != "ContainerStatusUnknown" {
		m.job.SetResult(func(result *jobs.Result) { result.ExitCode = &exit.ExitCode })
	}
}

// removePod stores the verdict, deletes the pod of that name if this job made
// it, and waits until it is gone or stuck. It reports whether there was one.
func (t *task) removePod(ctx context.Context, name string, w spec.Workload) (bool, error) {
	t.awaitsEnd = true
	defer func() { t.awaitsEnd = false }()
	t.settleWithin(seconds(w.TerminationGrace) + diagnose.StuckAfter)
	if err := t.job.Checkpoint(ctx); err != nil {
		return false, err
	}

	var uid types.UID
	if t.state.Pod != nil {
		uid = t.state.Pod.UID
	}
	failure, err := t.act(ctx, w.Patience, nil, func(ctx context.Context) (*diagnose.Cause, error) {
		if uid == "" {
			// The pod may have been made without the job hearing of it.
			live, err := t.pods().Get(ctx, name, metav1.GetOptions{})
			if err != nil || !t.stamped(&live.ObjectMeta) {
				return nil, gone(err)
			}
			uid = live.UID
		}
		return nil, gone(t.pods().Delete(ctx, name, deletionOf(uid)))
	})
	if failure != nil && uid != "" {
		t.job.Logf(jobs.Error, "pod %s could not be removed: %s", name, failure.Message)
	}
	if failure != nil || err != nil || uid == "" {
		return false, err
	}
	m := t.monitor(watch.Selector{Pod: name}, nil, w.Patience)
	m.narrator.muted = true
	_, err = m.await(ctx, m.gone(&doomed{Pods: []types.UID{uid}}, true))
	return true, err
}
