package workload

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/judge"
)

// runManifest returns a run's pod. With From, that takes the live template of that process type.
func (p *Pod) runManifest(ctx context.Context) (*corev1.Pod, error) {
	w, request := p.writer, p.request
	if request.From == "" {
		return w.cluster.Manifest.Pod(request, p.Name, p.runSecretName()), nil
	}
	live, err := w.Deployment(request.From, request.WaitLimits, nil).getExisting(ctx)
	if err != nil {
		return nil, err
	}
	template := &live.Spec.Template
	refused := &judge.Failure{Reason: judge.Rejected, Hint: "Send the run with an image and settings of its own, in place of from."}
	app := appOf(template)
	if app == nil {
		refused.Message = fmt.Sprintf("Deployment %s has several containers, and none is called %[1]s", live.Name)
		return nil, refused
	}
	if what := w.cluster.Manifest.Refusal(template, app); what != "" {
		refused.Message = fmt.Sprintf("a run cannot take the template of Deployment %s, which has %s", live.Name, what)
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
	return w.cluster.Manifest.PodFrom(manifest.Borrow(template, app), request, p.Name, p.runSecretName()), nil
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
