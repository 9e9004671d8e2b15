package workload

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// DeploymentState is a Deployment writer's part of the checkpoint. Its JSON is part of the record format.
type DeploymentState struct {
	// Rollout is what the write of a deploy, scale or restart returned.
	Rollout *assess.Rollout `json:"rollout,omitempty"`
	// Previous is what a deploy replaces, and ScaledFrom the count before a scale.
	// Both are set before the write.
	Previous   *Previous `json:"previous,omitempty"`
	ScaledFrom *int32    `json:"scaled_from,omitempty"`
	// Restored is what the write of a rollback returned.
	Restored *assess.Rollout `json:"restored,omitempty"`
}

// Deployment writes one process type's Deployment.
type Deployment struct {
	Name string

	namespace Namespace
	retry     retrier
	state     *DeploymentState
}

// Deployment returns the writer of a process type, which keeps its state in state.
func (n Namespace) Deployment(appType string, patience spec.Patience, state *DeploymentState) *Deployment {
	return &Deployment{Name: manifest.WorkloadName(n.name, appType), namespace: n, retry: retrier{n, appType, patience}, state: state}
}

// Scale sets the count of replicas, and returns the Deployment as written. Scaling
// a Deployment that does not exist to 0 is no error, and returns nil.
func (d *Deployment) Scale(ctx context.Context, replicas int32) (written *appsv1.Deployment, err error) {
	err = d.retry.do(ctx, func(ctx context.Context) error {
		live, err := d.getExisting(ctx)
		if err != nil {
			return err
		}
		if d.state.ScaledFrom == nil {
			d.state.ScaledFrom = new(snapshot.Replicas(live))
		}
		// After the write, nothing else would tell a resumed job that it scales down.
		if replicas == 0 || replicas < *d.state.ScaledFrom {
			if err := d.namespace.job.Save(ctx); err != nil {
				return err
			}
		}
		change := mergePatch{"spec": mergePatch{"replicas": replicas}}
		if replicas == *d.state.ScaledFrom && live.Status.Replicas < replicas {
			// The controller copies an annotation to the ReplicaSet, which makes one
			// that is backing off try again at once.
			change["metadata"] = d.stampPatch()
		}
		written, err = d.patch(ctx, live, change)
		return err
	})
	if replicas == 0 && diagnose.HasReason(err, diagnose.NotFound) {
		return nil, nil
	}
	return written, err
}

// Restart stamps the pod template with the job's id, which replaces all pods. It returns the Deployment as written.
func (d *Deployment) Restart(ctx context.Context) (written *appsv1.Deployment, err error) {
	err = d.retry.do(ctx, func(ctx context.Context) error {
		live, err := d.getExisting(ctx)
		if err != nil {
			return err
		}
		if live.Spec.Paused {
			return &diagnose.Cause{
				Reason: diagnose.Rejected, Message: fmt.Sprintf("Deployment %s is paused, so it would replace no pod", live.Name),
				Hint: "Resume it with kubectl rollout resume, or deploy it.",
			}
		}
		written, err = d.patch(ctx, live, mergePatch{"spec": mergePatch{"template": mergePatch{"metadata": d.stampPatch()}}})
		return err
	})
	return written, err
}

func (d *Deployment) get(ctx context.Context) (*appsv1.Deployment, error) {
	return d.namespace.deployments().Get(ctx, d.Name, metav1.GetOptions{})
}

// getExisting reads the Deployment, or returns the cause why there is none to change.
func (d *Deployment) getExisting(ctx context.Context) (*appsv1.Deployment, error) {
	cluster := d.namespace.cluster
	live, err := d.get(ctx)
	if err == nil && cluster.Cache.Covers(live) && live.DeletionTimestamp == nil {
		return live, nil
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	// This only makes the cause more exact, so it does not matter if it is refused.
	if _, err := cluster.Client.CoreV1().Namespaces().Get(ctx, d.namespace.name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil, d.namespace.notFound()
	}
	return nil, &diagnose.Cause{
		Reason:  diagnose.NotFound,
		Message: fmt.Sprintf("there is no Deployment %s with the label %s", d.Name, cluster.Cache.LabelSelector(nil)),
		Hint:    "Check app_type, or deploy that process type first.",
	}
}

// mergePatch is a JSON merge patch, or a part of one.
type mergePatch map[string]any

// encodeFor returns the patch's JSON, on the condition that the object still has this UID.
func (p mergePatch) encodeFor(uid types.UID) []byte {
	metadata, set := p["metadata"].(mergePatch)
	if !set {
		metadata = mergePatch{}
	}
	metadata["uid"], p["metadata"] = uid, metadata
	encoded, _ := json.Marshal(p) // It holds only strings and numbers.
	return encoded
}

func (d *Deployment) stampPatch() mergePatch {
	return mergePatch{"annotations": mergePatch{manifest.AnnotationJob: d.namespace.jobID}}
}

// patch changes the Deployment and notes the rollout. Unlike an update, a patch
// cannot drop fields that this client does not know.
func (d *Deployment) patch(ctx context.Context, live *appsv1.Deployment, change mergePatch) (*appsv1.Deployment, error) {
	written, err := d.namespace.deployments().Patch(ctx, d.Name, types.MergePatchType, change.encodeFor(live.UID), metav1.PatchOptions{})
	if err != nil {
		return nil, retryIfNotFound(err)
	}
	d.state.Rollout = assess.RolloutOf(written)
	return written, nil
}
