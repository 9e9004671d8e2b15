package workload

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// canKeepPods reports whether a request asks for the template of the pods that serve, and those
// work. serving is their ReplicaSet, or nil if they have live's template; then all must be ready.
func (d *Deployment) canKeepPods(ctx context.Context, request spec.Workload, live *appsv1.Deployment, serving *appsv1.ReplicaSet) (bool, error) {
	same, err := d.hasTemplateOf(ctx, request, withReleaseOf(live, serving))
	switch {
	case err != nil || !same:
		return false, err
	case serving != nil:
		return serves(serving), nil
	case d.state.Previous.keptBy(live):
		return true, nil // An earlier attempt has decided so, and may have added pods that are still starting.
	default:
		return d.allReady(ctx, live)
	}
}

func (d *Deployment) hasTemplateOf(ctx context.Context, request spec.Workload, present *appsv1.Deployment) (bool, error) {
	template := &present.Spec.Template
	if template.Labels[manifest.LabelVersion] != request.Version {
		return false, nil
	}
	if drain := int64(diagnose.Drain(appOf(template)).Seconds()); request.AcceptsDrain(drain) {
		request.Drain = drain
	}
	// The template may name the version's build by its tag, as long as its pods run no other.
	wanted := d.manifest(request)
	if !build.IsPinned(imageOf(template)) {
		if slices.ContainsFunc(assess.Builds(d.cachedObjects(), present.UID, snapshot.TemplateHash(template)), d.Build.Differs) {
			return false, nil
		}
		wanted = d.writer.cluster.Manifest.Deployment(request)
	}
	// A dry run gives the request the defaults and the webhooks' changes that the template has had.
	stored, err := d.dryRunUpdate(ctx, merge(present, wanted, request.Annotations))
	if err != nil {
		return false, err
	}
	// A template's own name and namespace reach no pod, so a difference in them does not count.
	stored.Spec.Template.Name, stored.Spec.Template.Namespace = template.Name, template.Namespace
	// Nor does the pull policy of a digest. A template that was pinned in place has kept the default of its tag.
	if app := appOf(&stored.Spec.Template); app != nil && d.Build.IsNamedBy(imageOf(template)) {
		app.ImagePullPolicy = appOf(template).ImagePullPolicy
	}
	return equality.Semantic.DeepEqual(&stored.Spec.Template, template), nil
}

// allReady counts the pods, as a verdict does. Since "no" replaces them all, it is confirmed by a live read.
func (d *Deployment) allReady(ctx context.Context, live *appsv1.Deployment) (bool, error) {
	view := d.writer.cluster.Cache.Open(appcache.ProcessType(d.writer.namespace, d.AppType))
	defer view.Close()
	template := snapshot.TemplateHash(&live.Spec.Template)
	enough := func() bool { return assess.ReadyPods(view.Sync(), live.UID, template) >= snapshot.Replicas(live) }
	if enough() {
		return true, nil
	}
	err := view.Refresh(ctx)
	return err == nil && enough(), err
}

// cachedObjects returns the process type's objects as the cache has them.
func (d *Deployment) cachedObjects() snapshot.Snapshot {
	return d.writer.cluster.Cache.Snapshot(appcache.ProcessType(d.writer.namespace, d.AppType))
}
