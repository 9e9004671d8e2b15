package workload

import (
	"context"
	"encoding/json"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// DeploymentState is a Deployment writer's part of the checkpoint. Its JSON is part of the record format.
type DeploymentState struct {
	// Rollout is what the write of a deploy, scale or restart returned. It is nil until that write is known to have landed.
	Rollout *assess.Rollout `json:"rollout,omitempty"`
	// Previous is what a deploy replaces, and ScaledFrom the count before a scale.
	// Both are set before the write.
	Previous   *Previous `json:"previous,omitempty"`
	ScaledFrom *int32    `json:"scaled_from,omitempty"`
	// LowerTo is the count that a deploy sets once a new pod is ready. Its first write keeps the higher one.
	LowerTo *int32 `json:"lower_to,omitempty"`
	// Restored is what the write of a rollback returned.
	Restored *assess.Rollout `json:"restored,omitempty"`
	// Expected is the build that the new pods must turn out to run, if the template could not name it by its digest.
	Expected build.Build `json:"expected_build,omitzero"`
	// Pace is set from before the job changes the Deployment's pace, as for a hold, until it has changed that back.
	Pace *snapshot.PaceNote `json:"pace,omitempty"`
	// Canary is how many new pods are on trial, until the hold on them is lifted.
	Canary int32 `json:"canary,omitempty"`
	// RestartedFrom is the hash of the template whose pods a restart replaces.
	RestartedFrom string `json:"restarted_from,omitempty"`
}

// Deployment writes one process type's Deployment.
type Deployment struct {
	Name, AppType string
	Limits        judge.WaitLimits
	// Build is the one that a request's image stands for, if its version has run before. A tag may have moved since.
	Build build.Build

	writer   Writer
	retry    retrier
	state    *DeploymentState
	recorded Recorded
}

// Deployment returns the writer of a process type, which keeps its state in state.
func (w Writer) Deployment(appType string, limits judge.WaitLimits, state *DeploymentState) *Deployment {
	return &Deployment{Name: manifest.WorkloadName(w.namespace, appType), AppType: appType, Limits: limits, writer: w, retry: retrier{w, appType, limits}, state: state}
}

// manifest returns the request's Deployment, with the digest of Build in place of the image's tag where it can.
func (d *Deployment) manifest(request spec.Workload) *appsv1.Deployment {
	request.Image = d.Build.Pin(request.Image, request.PullPolicy)
	return d.writer.cluster.Manifest.Deployment(request)
}

// annotationRetry holds the time at which podsvc last asked a Deployment's ReplicaSet to try again.
const annotationRetry = "podsvc.io/retry"

// WakeReplicaSet makes a ReplicaSet that is backing off try again at once to create its pods:
// the controller copies a changed annotation to it. It makes one attempt.
func (d *Deployment) WakeReplicaSet(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	change := mergePatch{"metadata": mergePatch{"annotations": mergePatch{annotationRetry: time.Now().UTC().Format(time.RFC3339)}}}
	_, err := d.writer.deployments().Patch(ctx, d.Name, types.MergePatchType, change.encodeFor(d.state.Rollout.UID), metav1.PatchOptions{})
	return err
}

func (d *Deployment) hasOwnStamp(live *appsv1.Deployment) bool {
	return d.writer.stamped(&live.Spec.Template.ObjectMeta)
}

// unlessLanded passes on the answer to a write. An error with status 500 does not say whether the
// write has landed, so after one it reads the Deployment, and returns that if landed says so.
func (d *Deployment) unlessLanded(ctx context.Context, written *appsv1.Deployment, err error, landed func(*appsv1.Deployment) bool) (*appsv1.Deployment, error) {
	if !apierrors.IsInternalError(err) || diagnose.IsDenial(err.Error()) {
		return written, err
	}
	switch live, readErr := d.get(ctx); {
	case readErr == nil && landed(live):
		return live, nil
	case readErr != nil && !apierrors.IsNotFound(readErr):
		return nil, readErr
	default:
		return nil, err
	}
}

func (d *Deployment) get(ctx context.Context) (*appsv1.Deployment, error) {
	return d.writer.deployments().Get(ctx, d.Name, metav1.GetOptions{})
}

// dryRunUpdate returns next as the API server would store it, with its defaults and the webhooks' changes.
func (d *Deployment) dryRunUpdate(ctx context.Context, next *appsv1.Deployment) (*appsv1.Deployment, error) {
	admitted, err := d.writer.deployments().Update(ctx, next, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	return admitted, retryIfNotFound(err)
}

// patch changes the Deployment and notes the rollout. Unlike an update, a patch
// cannot drop fields that this client does not know.
func (d *Deployment) patch(ctx context.Context, live *appsv1.Deployment, change mergePatch, landed func(*appsv1.Deployment) bool) (*appsv1.Deployment, error) {
	written, err := d.writer.deployments().Patch(ctx, d.Name, types.MergePatchType, change.encodeFor(live.UID), metav1.PatchOptions{})
	if written, err = d.unlessLanded(ctx, written, err, landed); err != nil {
		return nil, retryIfNotFound(err)
	}
	d.state.Rollout = assess.RolloutOf(written)
	return written, nil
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
	encoded, _ := json.Marshal(p) // It holds only plain values.
	return encoded
}
