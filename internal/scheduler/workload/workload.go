// Package workload makes a job's writes: to Deployments, pods and env Secrets.
//
// Each write is safe to repeat after any of its calls, and is retried until it works
// or is refused for good. A refusal comes back as a *judge.Failure. What a resumed
// job could not find out from the cluster, a writer keeps in its part of the checkpoint.
package workload

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/observe"
)

// Cluster is what all writers share. Every exported field is required, but for CanaryMetrics.
type Cluster struct {
	Client    kubernetes.Interface
	Link      *kube.Link
	Cache     *observe.Cache
	Histories *appcache.Histories
	Manifest  manifest.Options
	// Installation is the value of judge.AnnotationInstallation.
	Installation string
	// HistoryLimit is how many releases an app's history keeps.
	HistoryLimit int
	// CanaryMetrics is that of the scheduler's Config.
	CanaryMetrics func(spec.Workload) func(ctx context.Context, pods []string) []judge.Reading

	envLocks namedLocks
}

// Job is the job for which a writer writes.
type Job interface {
	// Save stores the checkpoint before it returns. After an error, the write that follows must not be
	// made. The error is retry.ErrStopped if the job has been canceled or superseded.
	Save(ctx context.Context) error
	// Deadline is when a write that does not get through fails the job; zero for never.
	Deadline() time.Time
	// Stop is closed when the job is asked to stop. It is nil once the job has its verdict.
	Stop() <-chan struct{}
	// RecoveredSince returns when the job's last outage or change of leader after a time ended, or the zero time.
	RecoveredSince(time.Time) time.Time
	// Blocked is told of a refusal that may yet pass, and Retrying of an outage.
	Blocked(*judge.Failure, judge.WaitLimits)
	Retrying(attempt int, err error)
	// Warn tells the caller of something that does not fail the job.
	Warn(reason, message string)
}

// Writer writes into one app's namespace, for one job.
type Writer struct {
	cluster          *Cluster
	namespace, jobID string
	job              Job
}

// Writer returns a job's writer.
func (c *Cluster) Writer(namespace, jobID string, job Job) Writer {
	return Writer{cluster: c, namespace: namespace, jobID: jobID, job: job}
}

// CheckNamespace returns a NamespaceNotFound if the namespace is missing or being deleted. It
// returns nil if it is not, and also if that cannot be read, since it only makes another failure more exact.
func (w Writer) CheckNamespace(ctx context.Context) *judge.Failure {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	namespace, err := w.cluster.Client.CoreV1().Namespaces().Get(ctx, w.namespace, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) && (err != nil || namespace.DeletionTimestamp == nil) {
		return nil
	}
	failure := w.namespaceNotFound()
	if err == nil {
		failure.Message, failure.Hint = "namespace "+w.namespace+" is being deleted", "Wait until it is gone, and create it again."
	}
	return failure
}

func (w Writer) deployments() typedappsv1.DeploymentInterface {
	return w.cluster.Client.AppsV1().Deployments(w.namespace)
}
func (w Writer) pods() typedcorev1.PodInterface { return w.cluster.Client.CoreV1().Pods(w.namespace) }
func (w Writer) secrets() typedcorev1.SecretInterface {
	return w.cluster.Client.CoreV1().Secrets(w.namespace)
}

// stamp marks an object as this job's, so that a later attempt can recognize it.
func (w Writer) stamp(object *metav1.ObjectMeta) {
	metav1.SetMetaDataAnnotation(object, judge.AnnotationJob, w.jobID)
}

func (w Writer) stamped(object *metav1.ObjectMeta) bool {
	return object.Annotations[judge.AnnotationJob] == w.jobID
}

// deleteOptions deletes only the object with this UID, and in the background. In the
// foreground, one stuck pod would leave a dying Deployment in the way of the next deploy.
func deleteOptions(uid types.UID) metav1.DeleteOptions {
	return metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
}
