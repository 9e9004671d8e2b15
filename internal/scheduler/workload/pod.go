package workload

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// PodState is a pod writer's part of the checkpoint. Its JSON is part of the record format.
type PodState struct {
	// Pod is the pod that the job has made. A run saves it before it lifts the pod's
	// scheduling gate, and sets GateLifted after.
	Pod        *snapshot.PodRef `json:"pod,omitempty"`
	GateLifted bool             `json:"released,omitempty"`
}

// Pod writes the one bare pod of a create or a run.
type Pod struct {
	Name string

	writer  Writer
	retry   retrier
	request spec.Workload
	hasEnvs bool
	state   *PodState
	// runSecret names the env Secret that the pod has if it is a run's.
	runSecret string
}

// Pod returns the writer of a request's pod, which keeps its state in state.
func (w Writer) Pod(request spec.Workload, state *PodState) *Pod {
	p := &Pod{Name: request.Name, writer: w, retry: retrier{w, request.AppType, request.WaitLimits}, request: request, hasEnvs: len(request.Envs) > 0, state: state}
	p.runSecret = runSecretName(w.jobID)
	if p.Name == "" {
		p.Name = w.generatePodName(request.AppType)
	}
	return p
}

// Request returns what the pod is made of.
func (p *Pod) Request() spec.Workload { return p.request }

// DropContent frees most of the request's memory. After it, the writer can only delete.
func (p *Pod) DropContent() { p.request = p.request.WithoutContent() }

// Create writes the release's env Secret and the pod, and returns the pod as written.
func (p *Pod) Create(ctx context.Context) (*corev1.Pod, error) {
	w := p.writer
	wanted := w.cluster.Manifest.Pod(p.request, p.Name, manifest.EnvSecretName(w.namespace, p.request.Version))
	return retried(ctx, p.retry, func(ctx context.Context) (written *corev1.Pod, err error) {
		err = w.withEnvSecret(ctx, p.request, envWrite{}, func(EnvSecret) (err error) {
			written, err = p.createOrFind(ctx, wanted)
			return err
		})
		return written, err
	})
}

// createOrFind creates the pod, or finds it if an earlier attempt has, and notes it in the state.
func (p *Pod) createOrFind(ctx context.Context, wanted *corev1.Pod) (*corev1.Pod, error) {
	p.writer.stamp(&wanted.ObjectMeta)
	pod, err := p.writer.pods().Create(ctx, wanted, metav1.CreateOptions{})
	if mayExist(err) {
		pod, err = p.findOwn(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	p.state.Pod = &snapshot.PodRef{Name: pod.Name, UID: pod.UID, Container: manifest.WorkloadName(pod.Namespace, p.request.AppType)}
	return pod, nil
}

// findOwn returns the job's own pod, after its creation has failed.
func (p *Pod) findOwn(ctx context.Context, refusal error) (*corev1.Pod, error) {
	switch live, err := p.get(ctx); {
	case err != nil:
		return nil, afterCreate(refusal, err)
	case p.isOwn(live) && live.DeletionTimestamp != nil && live.Annotations[judge.AnnotationInstallation] != "":
		// A run has stored no pod so far. This is that of an earlier job with its idempotency key, or one that never started.
		return nil, &judge.Failure{
			Reason: judge.AlreadyExists, Fails: judge.AtDeadline, Message: fmt.Sprintf("an earlier pod %s is still being deleted", p.Name),
			Hint: "Wait until it is gone, and send the run again.",
		}
	case p.isOwn(live):
		return live, nil
	default:
		return nil, &judge.Failure{
			Reason: judge.AlreadyExists, Message: fmt.Sprintf("pod %s already exists", p.Name),
			Hint: "Choose another name, or delete that pod first.",
		}
	}
}

// isOwn reports whether this job has made a pod. The same idempotency key gives the same id in every installation.
func (p *Pod) isOwn(pod *corev1.Pod) bool {
	installation, isRun := pod.Annotations[judge.AnnotationInstallation]
	return p.writer.stamped(&pod.ObjectMeta) && (!isRun || installation == p.writer.cluster.Installation)
}

// Delete deletes the pod if this job made it. It returns the pod's UID, or "" if the job made none.
func (p *Pod) Delete(ctx context.Context) (uid types.UID, err error) {
	if p.state.Pod != nil {
		uid = p.state.Pod.UID
	}
	err = p.retry.do(ctx, func(ctx context.Context) error {
		if uid == "" {
			// The pod may have been made although the job never got the answer.
			live, err := p.get(ctx)
			if err != nil || !p.isOwn(live) {
				return ignoreGone(err)
			}
			uid = live.UID
		}
		return ignoreGone(p.writer.pods().Delete(ctx, p.Name, deleteOptions(uid)))
	})
	return uid, err
}

func (p *Pod) get(ctx context.Context) (*corev1.Pod, error) {
	return p.writer.pods().Get(ctx, p.Name, metav1.GetOptions{})
}

// markOneOff keeps all Services' traffic from a pod, and has the leader remove it if its job does not.
func (p *Pod) markOneOff(pod *corev1.Pod) {
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: judge.RunReadinessGate}}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, judge.AnnotationInstallation, p.writer.cluster.Installation)
}

// TagCheck returns the writer of a pod that only pulls a process's image. Its status then has the digest that the tag stands for.
// The pod has the process's place, rights and limits, so that it is admitted and can pull as the process's own would.
func (w Writer) TagCheck(process spec.Workload, state *PodState) *Pod {
	const appType, maxName = "tagcheck", 63
	limits := process.WaitLimits
	limits.Grace.Quota, limits.Grace.Unschedulable = 0, 0 // The check is not worth waiting for room.
	pod := w.Pod(spec.Workload{
		Namespace: process.Namespace, Version: process.Version, AppType: appType[:min(len(appType), maxName-len(process.Namespace)-1)],
		Image: process.Image, Options: spec.Options{WaitLimits: limits},
		Content: spec.Content{
			PullPolicy: corev1.PullAlways, PullSecret: process.PullSecret, ServiceAccount: process.ServiceAccount,
			Command: []string{"/podsvc/runs/nothing"}, RestartPolicy: corev1.RestartPolicyNever,
			Resources: process.Resources, NodeSelector: process.NodeSelector, Tolerations: process.Tolerations,
			Labels: process.Labels, Restricted: process.Restricted, RunAsUser: process.RunAsUser,
		},
	}, state)
	pod.Name = w.generatePodName(process.AppType + "-" + appType)
	return pod
}

// CreateTagCheck creates that pod, and returns it as written.
func (p *Pod) CreateTagCheck(ctx context.Context) (*corev1.Pod, error) {
	wanted := p.writer.cluster.Manifest.Pod(p.request, p.Name, "")
	p.markOneOff(wanted)
	return retried(ctx, p.retry, func(ctx context.Context) (*corev1.Pod, error) {
		return p.createOrFind(ctx, wanted)
	})
}
