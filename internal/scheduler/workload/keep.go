package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// canKeepPods reports whether next has live's template, and live's pods are all ready.
func (d *Deployment) canKeepPods(ctx context.Context, live, next *appsv1.Deployment, env envSecret) (bool, error) {
	sameVersion := live.Spec.Template.Labels[manifest.LabelVersion] == next.Spec.Template.Labels[manifest.LabelVersion]
	// Pods that started from a Secret that has since been deleted may hold other values.
	if !sameVersion || env.madeByThisJob {
		return false, nil
	}
	// A dry run gives next the defaults and the webhooks' changes that live has had.
	stored, err := d.namespace.deployments().Update(ctx, next, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return false, retryIfNotFound(err)
	}
	// A template's own name and namespace reach no pod, so a difference in them does not count.
	stored.Spec.Template.Name, stored.Spec.Template.Namespace = live.Spec.Template.Name, live.Spec.Template.Namespace
	if !equality.Semantic.DeepEqual(stored.Spec.Template, live.Spec.Template) {
		return false, nil
	}
	return d.allReady(ctx, live)
}

// allReady counts the pods, as a verdict does. Since "no" replaces them all, it is confirmed by a live read.
func (d *Deployment) allReady(ctx context.Context, live *appsv1.Deployment) (bool, error) {
	view := d.namespace.cluster.Cache.Open(watch.ProcessType(d.namespace.name, d.retry.appType))
	defer view.Close()
	template := snapshot.TemplateHash(&live.Spec.Template)
	enough := func() bool { return assess.ReadyPods(view.Sync(), live.UID, template) >= snapshot.Replicas(live) }
	if enough() {
		return true, nil
	}
	err := view.Refresh(ctx)
	return err == nil && enough(), err
}
