package workload

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/kube"
)

// runGate keeps a run's pod from being scheduled until its UID is stored.
const runGate = "podsvc.io/run"

// Gated reports whether a pod is a run's that has not been allowed to start.
func Gated(pod *corev1.Pod) bool {
	return slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: runGate})
}

// StartOnce starts a run's pod, with an env Secret of its own. It returns the pod as
// written, or nil if someone has deleted it meanwhile.
//
// The command starts at most once. The pod is created behind a scheduling gate,
// which is lifted only for the UID that the record holds, and once the record
// holds one, no other pod is created.
func (p *Pod) StartOnce(ctx context.Context) (*corev1.Pod, error) {
	written, err := retried(ctx, p.retry, func(ctx context.Context) (*corev1.Pod, error) {
		if p.state.Pod == nil {
			if err := p.writer.whileBorrowing(ctx, func() error { return p.createGated(ctx) }); err != nil {
				return nil, err
			}
		}
		if err := p.writer.job.Save(ctx); err != nil {
			return nil, err
		}
		if err := p.createRunSecret(ctx); err != nil {
			return nil, err
		}
		return p.liftGate(ctx)
	})
	p.state.GateLifted = err == nil
	return written, err
}

func (p *Pod) createGated(ctx context.Context) error {
	wanted, err := p.runManifest(ctx)
	if err != nil {
		return err
	}
	if p.request.TTY {
		manifest.MakeConsole(wanted)
	}
	wanted.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: runGate}}
	p.markOneOff(wanted)
	_, err = p.createOrFind(ctx, wanted)
	return err
}

// liftGate returns the pod without its gate, or nil if it is gone.
func (p *Pod) liftGate(ctx context.Context) (*corev1.Pod, error) {
	uid := p.state.Pod.UID
	lift := mergePatch{"spec": mergePatch{"schedulingGates": []mergePatch{{"$patch": "delete", "name": runGate}}}}
	pod, err := p.writer.pods().Patch(ctx, p.Name, types.StrategicMergePatchType, lift.encodeFor(uid), metav1.PatchOptions{})
	if err == nil {
		return pod, nil
	}
	switch live, readErr := p.get(ctx); {
	case apierrors.IsNotFound(readErr), readErr == nil && live.UID != uid:
		return nil, nil
	case readErr == nil && !Gated(live):
		return live, nil
	case kube.IsTransient(readErr):
		return nil, readErr
	default:
		return nil, err
	}
}

// createRunSecret makes the run's env Secret. The pod owns it, so that it goes
// with the pod even if podsvc does not get to delete it.
func (p *Pod) createRunSecret(ctx context.Context) error {
	secret := p.writer.cluster.Manifest.EnvSecret(p.request, p.runSecret)
	if secret == nil {
		return nil
	}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: p.Name, UID: p.state.Pod.UID}}
	_, err := p.writer.secrets().Create(ctx, secret, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	if mayExist(err) {
		if _, readErr := p.writer.secrets().Get(ctx, secret.Name, metav1.GetOptions{}); readErr == nil {
			return nil
		}
	}
	return secretFailed("create", secret.Name, err)
}

// DeleteRunSecret deletes the env Secret that StartOnce has made, if it has.
func (p *Pod) DeleteRunSecret(ctx context.Context) error {
	if !p.hasEnvs || p.state.Pod == nil {
		return nil
	}
	name := p.runSecret
	return p.retry.do(ctx, func(ctx context.Context) error {
		return secretFailed("delete", name, ignoreGone(p.writer.secrets().Delete(ctx, name, metav1.DeleteOptions{})))
	})
}

// DeleteRun makes one attempt to delete the pod and the env Secret of a run for which no job is left.
func (c *Cluster) DeleteRun(ctx context.Context, namespace, jobID string, pod snapshot.PodRef) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	core, name := c.Client.CoreV1(), runSecretName(jobID)
	if err := ignoreGone(core.Pods(namespace).Delete(ctx, pod.Name, deleteOptions(pod.UID))); err != nil {
		return err
	}
	// Anyone who may edit a pod can change the job's id on it, so the Secret must prove to be this pod's.
	secret, err := core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err == nil && slices.ContainsFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == pod.UID }) {
		err = core.Secrets(namespace).Delete(ctx, name, deleteOptions(secret.UID))
	}
	return secretFailed("delete", name, ignoreGone(err))
}

// NameRunSecret makes the name of the run's env Secret differ from that of the job's other run.
func (p *Pod) NameRunSecret(after string) { p.runSecret = runSecretName(p.writer.jobID + "-" + after) }

func runSecretName(jobID string) string { return "run-" + jobID + "-env" }

// generatePodName gives each job another name, and each attempt at one job the same.
func (w Writer) generatePodName(appType string) string {
	// The end of an id is its random part. A pod's name is also its host name, hence the limit.
	const maxName, randomPart = 63, 12
	prefix, suffix := manifest.WorkloadName(w.namespace, appType), "-"+w.jobID[len(w.jobID)-randomPart:]
	return strings.TrimRight(prefix[:min(len(prefix), maxName-len(suffix))], "-") + suffix
}

// runManifest returns a run's pod. With From, that takes the live template of that process type.
func (p *Pod) runManifest(ctx context.Context) (*corev1.Pod, error) {
	w, request := p.writer, p.request
	if request.From == "" {
		return w.cluster.Manifest.Pod(request, p.Name, p.runSecret), nil
	}
	template, owner, err := w.servingTemplate(ctx, request.From, request.WaitLimits)
	if err != nil {
		return nil, err
	}
	refused := &judge.Failure{Reason: judge.Rejected, Hint: "Send the run with an image and settings of its own, in place of from."}
	app := appOf(template)
	if app == nil {
		refused.Message = fmt.Sprintf("%s has several containers, and none is called %s", owner, manifest.WorkloadName(w.namespace, request.From))
		return nil, refused
	}
	if what := w.cluster.Manifest.Refusal(template, app); what != "" {
		refused.Message = fmt.Sprintf("a run cannot take the template of %s, which has %s", owner, what)
		return nil, refused
	}
	switch _, err := w.Deployment(request.AppType, request.WaitLimits, nil).get(ctx); {
	case err == nil:
		refused.Message = fmt.Sprintf("%s is one of the app's process types, so a Service might send its traffic to the run's pod", request.AppType)
		refused.Hint = "Give the run another app_type."
		return nil, refused
	case !apierrors.IsNotFound(err):
		return nil, err
	}
	return w.cluster.Manifest.PodFrom(manifest.Borrow(template, app), request, p.Name, p.runSecret), nil
}

// FindLostStart notes it in the state if StartOnce has lifted the pod's gate, although the job has not stored that.
func (p *Pod) FindLostStart(ctx context.Context) error {
	if p.state.Pod == nil || p.state.GateLifted {
		return nil
	}
	return p.retry.do(ctx, func(ctx context.Context) error {
		live, err := p.get(ctx)
		p.state.GateLifted = err == nil && live.UID == p.state.Pod.UID && !Gated(live)
		return ignoreGone(err)
	})
}

// Withdraw deletes a run's pod unless that has a node, and reports whether it is gone with its command never started. StartOnce then makes another.
func (p *Pod) Withdraw(ctx context.Context) (withdrawn bool, err error) {
	withdrawn, err = retried(ctx, p.retry, func(ctx context.Context) (bool, error) {
		live, err := p.get(ctx)
		if err != nil {
			return true, ignoreGone(err)
		}
		if live.Spec.NodeName != "" || live.DeletionTimestamp != nil {
			return live.Spec.NodeName == "", nil
		}
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &p.state.Pod.UID, ResourceVersion: &live.ResourceVersion}}
		return true, retryIfNotFound(p.writer.pods().Delete(ctx, p.Name, unchanged))
	})
	if err != nil || !withdrawn {
		return false, err
	}
	// The garbage collector might take the Secret away from the next pod.
	if err := p.DeleteRunSecret(ctx); err != nil {
		return false, err
	}
	*p.state = PodState{}
	return true, nil
}
