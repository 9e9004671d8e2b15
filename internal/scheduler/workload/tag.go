package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/internal/app/spec"
)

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
