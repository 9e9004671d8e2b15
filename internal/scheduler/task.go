package scheduler

import (
	"encoding/json"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedappsv1 "k8s.io/client-go/kubernetes/typed/apps/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
)

// checkpoint is what a job keeps in its record, to resume from. Its JSON is part
// of the record format: add fields, but never rename or retype one.
type checkpoint struct {
	// Rollout is what the write of a deploy, scale or restart returned.
	Rollout *rollout `json:"rollout,omitempty"`
	// Previous is what a deploy replaces, and ScaledFrom the count before a scale.
	// Both are stored before the write.
	Previous   *previous `json:"previous,omitempty"`
	ScaledFrom *int32    `json:"scaled_from,omitempty"`
	// Restored is what the write of a rollback returned.
	Restored *rollout `json:"restored,omitempty"`

	// Pod is the pod of a create or run. A run stores it before it lifts the
	// pod's gate, and sets Released after.
	Pod      *podRef `json:"pod,omitempty"`
	Released bool    `json:"released,omitempty"`

	// Versions are those whose env Secrets a terminate removes. They are stored
	// before the objects that name them are deleted.
	Versions []string `json:"versions,omitempty"`
	// Doomed is what has been deleted, and is waited for.
	Doomed *doomed `json:"doomed,omitempty"`

	// SlowPull means that the deadline has had its one extension, and Allowance
	// is the seconds that a wait has added for its pods.
	SlowPull  bool  `json:"slow_pull,omitempty"`
	Allowance int64 `json:"allowance,omitempty"`
	// SettleBy is the deadline of what follows the verdict.
	SettleBy time.Time `json:"settle_by,omitzero"`
}

// podRef names one pod for good, and its app's container.
type podRef struct {
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	Container string    `json:"container"`
}

// task is one attempt at a job: what all operations work with.
type task struct {
	*Scheduler
	job           *jobs.Job
	id, namespace string
	state         checkpoint
	// resumedAt is when this attempt took over from another; zero for the first.
	resumedAt time.Time
	// canceled is nil once the verdict has fallen. A rollback then listens through hurried.
	canceled, hurried <-chan struct{}
	// madeEnv means that this job created the release's env Secret.
	madeEnv bool
	// awaitsEnd says that the job waits for pods to go, not to be ready.
	awaitsEnd bool
	// blocker identifies the cause that the job last reported.
	blocker  blockerKey
	cleanups []func()
}

func (s *Scheduler) newTask(job *jobs.Job) (*task, error) {
	record := job.Record()
	t := &task{Scheduler: s, job: job, id: record.ID, namespace: record.Namespace, canceled: job.Canceled()}
	if job.Resumed() {
		t.resumedAt = time.Now()
	}
	var err error
	t.state, err = checkpointOf(record)
	return t, err
}

func checkpointOf(record *jobs.Record) (checkpoint, error) {
	var state checkpoint
	if len(record.State) > 0 && json.Unmarshal(record.State, &state) != nil {
		return state, errors.New("the job's checkpoint cannot be read")
	}
	return state, nil
}

func (t *task) close() {
	for _, cleanup := range t.cleanups {
		cleanup()
	}
}

// remember puts the state into the job's draft, to be stored soon.
func (t *task) remember() { t.job.SetState(t.state) }

// undisturbedSince returns when the last outage or takeover that hit this job
// ended, or the zero time.
func (t *task) undisturbedSince(began time.Time) time.Time {
	if recovered := t.link.Recovered(); recovered.After(began) && recovered.After(t.resumedAt) {
		return recovered
	}
	return t.resumedAt
}

// stamp marks an object as this job's.
func (t *task) stamp(object *metav1.ObjectMeta) {
	metav1.SetMetaDataAnnotation(object, manifest.AnnotationJob, t.id)
}

func (t *task) stamped(object *metav1.ObjectMeta) bool {
	return object.Annotations[manifest.AnnotationJob] == t.id
}

// ours reports whether podsvc may see and touch an object.
func (s *Scheduler) ours(object metav1.Object) bool {
	return object.GetLabels()[manifest.LabelHeritage] == s.manifest.Heritage
}

// typeLabels selects one process type of the app or, given "", all of them.
func (t *task) typeLabels(appType string) map[string]string {
	labels := map[string]string{manifest.LabelApp: t.namespace}
	if appType != "" {
		labels[manifest.LabelType] = appType
	}
	return labels
}

func (t *task) deployments() typedappsv1.DeploymentInterface {
	return t.client.AppsV1().Deployments(t.namespace)
}
func (t *task) pods() typedcorev1.PodInterface       { return t.client.CoreV1().Pods(t.namespace) }
func (t *task) secrets() typedcorev1.SecretInterface { return t.client.CoreV1().Secrets(t.namespace) }

func refOf(pod *corev1.Pod, appType string) *podRef {
	return &podRef{Name: pod.Name, UID: pod.UID, Container: manifest.WorkloadName(pod.Namespace, appType)}
}
