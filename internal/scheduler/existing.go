package scheduler

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
)

// existing reads a process type's Deployment live, or says why there is none.
func (t *task) existing(ctx context.Context, appType string) (*appsv1.Deployment, *diagnose.Cause, error) {
	name := manifest.WorkloadName(t.namespace, appType)
	live, err := t.deployments().Get(ctx, name, metav1.GetOptions{})
	if err == nil && t.ours(live) && live.DeletionTimestamp == nil {
		return live, nil, nil
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, nil, err
	}
	// This only sharpens the message, so it may well be refused.
	if _, err := t.client.CoreV1().Namespaces().Get(ctx, t.namespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return nil, t.noNamespace(), nil
	}
	return nil, &diagnose.Cause{
		Reason:  diagnose.NotFound,
		Message: fmt.Sprintf("there is no Deployment %s with the label %s", name, t.cache.LabelSelector(nil)),
		Hint:    "Check app_type, or deploy that process type first.",
	}, nil
}

// patch merges JSON into a Deployment's spec, if it is still the same object.
// Unlike an update, it cannot drop fields that this client does not know.
//
// nudge also stamps the Deployment itself. The controller copies that to the
// ReplicaSet, which makes one that is backing off try again at once.
func (t *task) patch(ctx context.Context, live *appsv1.Deployment, change string, nudge bool) (*appsv1.Deployment, error) {
	var stamp string
	if nudge {
		stamp = fmt.Sprintf(`,"annotations":{%q:%q}`, manifest.AnnotationJob, t.id)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q%s},"spec":%s}`, live.UID, stamp, change)
	written, err := t.deployments().Patch(ctx, live.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	if err != nil {
		return nil, raced(err)
	}
	return written, nil
}
