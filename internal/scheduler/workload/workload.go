// Package workload makes a job's writes: to Deployments, pods and env Secrets.
//
// Each write is safe to repeat after any of its calls, and is retried until it works
// or is refused for good. A refusal comes back as a *diagnose.Cause. What a resumed
// job could not find out from the cluster, a writer keeps in its part of the checkpoint.
package workload

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// Cluster is what all writers share. Every exported field is required.
type Cluster struct {
	Client   kubernetes.Interface
	Link     *kube.Link
	Cache    *watch.Cache
	Manifest manifest.Options

	envLocks namedLocks
}

// Job is the job for which a writer writes.
type Job interface {
	// Save stores the checkpoint before it returns. After an error, the write that needs it must not be made.
	Save(ctx context.Context) error
	// Canceled is closed when the job is asked to stop. It is nil once the job has its verdict.
	Canceled() <-chan struct{}
	// RecoveredSince returns when the job's last outage or takeover after a time ended, or the zero time.
	RecoveredSince(time.Time) time.Time
	// Blocked is told of a refusal that may yet pass, and Retrying of any other error.
	Blocked(*diagnose.Cause, spec.Patience)
	Retrying(attempt int, err error)
}

// Namespace is one job's way to write into its app's namespace.
type Namespace struct {
	cluster     *Cluster
	name, jobID string
	job         Job
}

// For returns the namespace as one job writes into it.
func (c *Cluster) For(namespace, jobID string, job Job) Namespace {
	return Namespace{cluster: c, name: namespace, jobID: jobID, job: job}
}

func (n Namespace) deployments() typedappsv1.DeploymentInterface {
	return n.cluster.Client.AppsV1().Deployments(n.name)
}
func (n Namespace) pods() typedcorev1.PodInterface { return n.cluster.Client.CoreV1().Pods(n.name) }
func (n Namespace) secrets() typedcorev1.SecretInterface {
	return n.cluster.Client.CoreV1().Secrets(n.name)
}

// stamp marks an object as this job's, so that a later attempt can recognize it.
func (n Namespace) stamp(object *metav1.ObjectMeta) {
	metav1.SetMetaDataAnnotation(object, manifest.AnnotationJob, n.jobID)
}

func (n Namespace) stamped(object *metav1.ObjectMeta) bool {
	return object.Annotations[manifest.AnnotationJob] == n.jobID
}

// deleteOptions deletes only the object with this UID, and in the background. In the
// foreground, one stuck pod would leave a dying Deployment in the way of the next deploy.
func deleteOptions(uid types.UID) metav1.DeleteOptions {
	return metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
}
