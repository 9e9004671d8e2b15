package assess

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Rollout is a Deployment as a job's write left it. Its JSON is part of the record format.
type Rollout struct {
	Name       string    `json:"name"`
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	// Template is the hash of the pod template. The job's own pods are those of
	// the ReplicaSet with this template.
	Template string `json:"template"`
	// Shape is the template's snapshot.ShapeHash. A record of format 1 may have none.
	Shape    string `json:"shape,omitempty"`
	MinReady int32  `json:"min_ready,omitempty"`
	Replicas int32  `json:"replicas,omitempty"`
	// NewLiveness is the seconds that the app's liveness probe can take to fail, if a watch has to give it its first chance.
	NewLiveness int32 `json:"new_liveness,omitempty"`
	Exits
}

// RolloutOf describes the Deployment that a write returned.
func RolloutOf(d *appsv1.Deployment) *Rollout {
	return &Rollout{
		Name: d.Name, UID: d.UID, Generation: d.Generation,
		Template: snapshot.TemplateHash(&d.Spec.Template), Shape: snapshot.ShapeHash(&d.Spec.Template),
		MinReady: minReadyOf(d), Replicas: snapshot.Replicas(d),
	}
}

// minReady returns how long a pod must stay ready to count.
func (r *Rollout) minReady() time.Duration { return seconds(r.MinReady) }

// Follow reports whether a Deployment's template is still the rollout's, and if so takes on its hashes.
// They may have changed in two ways that do not count: by a restart, which only adds an annotation,
// and by an upgrade of the cluster, which adds defaults but keeps the generation.
func (r *Rollout) Follow(generation int64, template, shape string) bool {
	if generation != r.Generation && template != r.Template && shape != r.Shape {
		return false
	}
	r.Template, r.Shape = template, shape
	return true
}

// find returns the Deployment, or why it is no longer the rollout's.
func (r *Rollout) find(s *State) (*snapshot.Deployment, *judge.Failure) {
	d := s.Objects.Deployments[r.UID]
	switch {
	case d == nil || d.Deleting:
		return nil, Interrupted("someone else removed Deployment %s", r.Name)
	case d.Generation < r.Generation || !r.Follow(d.Generation, d.Template, d.Shape):
		// An older generation is only the cache lagging, which the live read before a failure will show.
		return nil, Interrupted("someone else changed the pod template of Deployment %s", r.Name)
	default:
		return d, nil
	}
}

func scaledToZero(kind, name string) *judge.Failure {
	return Interrupted("someone else scaled %s %s to 0", kind, name)
}

// Interrupted returns the cause for a workload that someone else has changed under a wait.
func Interrupted(format string, args ...any) *judge.Failure {
	return &judge.Failure{
		Reason: judge.Interrupted, Message: fmt.Sprintf(format, args...),
		Hint:         "podsvc left their change as it is. Send the request again if it is still wanted.",
		ManifestHint: "Check again, to get the verdict on their change.",
	}
}

func interruptedBy(cause *judge.Failure) Result {
	return Result{Cause: cause, Fatal: true, Uncounted: true}
}
