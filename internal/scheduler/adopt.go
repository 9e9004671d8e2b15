package scheduler

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

// annotationOwn lists, on a Deployment, the template annotations that came from
// a request. The next deploy replaces those, and keeps everyone else's.
const annotationOwn = "podsvc.io/template-annotations"

func listOwnAnnotations(d *appsv1.Deployment, own map[string]string) {
	delete(d.Annotations, annotationOwn)
	if len(own) > 0 {
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, annotationOwn, strings.Join(slices.Sorted(maps.Keys(own)), ","))
	}
}

// merged returns live with wanted's spec. The spec is replaced whole, whoever
// wrote it; server-side apply would keep the fields of an earlier owner. Others'
// labels and annotations stay, and so do the last stamp and an unstated count.
func merged(live, wanted *appsv1.Deployment, own map[string]string) *appsv1.Deployment {
	next := &appsv1.Deployment{ObjectMeta: *live.ObjectMeta.DeepCopy(), Spec: *wanted.Spec.DeepCopy()}
	next.ManagedFields = nil
	maps.Copy(next.Labels, wanted.Labels)
	for key, value := range wanted.Annotations {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
	listOwnAnnotations(next, own)

	replaced := strings.Split(live.Annotations[annotationOwn], ",")
	for key, value := range live.Spec.Template.Annotations {
		if _, set := next.Spec.Template.Annotations[key]; !set && !slices.Contains(replaced, key) {
			metav1.SetMetaDataAnnotation(&next.Spec.Template.ObjectMeta, key, value)
		}
	}
	if next.Spec.Replicas == nil {
		next.Spec.Replicas = live.Spec.Replicas
	}
	return next
}

// unchanged reports whether next has live's template, and live's pods are all
// ready. A dry run gives next the defaults and mutations that live has had.
func (d *deploy) unchanged(ctx context.Context, live, next *appsv1.Deployment) (bool, error) {
	// Pods that started from a Secret that has since been deleted may hold other values.
	if live.Spec.Template.Labels[manifest.LabelVersion] != d.request.Version || d.madeEnv {
		return false, nil
	}
	stored, err := d.deployments().Update(ctx, next, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return false, raced(err)
	}
	// A template's own name and namespace reach no pod, but a change to them would start a rollout.
	name, namespace := live.Spec.Template.Name, live.Spec.Template.Namespace
	stored.Spec.Template.Name, stored.Spec.Template.Namespace = name, namespace
	if !equality.Semantic.DeepEqual(stored.Spec.Template, live.Spec.Template) {
		return false, nil
	}
	healthy, err := d.healthy(ctx, live)
	if healthy {
		next.Spec.Template = live.Spec.Template
	}
	return healthy, err
}

// healthy counts the pods, as a verdict does. Since "no" replaces them all, it is confirmed live.
func (d *deploy) healthy(ctx context.Context, live *appsv1.Deployment) (bool, error) {
	view := d.cache.Open(watch.Selector{Namespace: d.namespace, Labels: d.typeLabels(d.request.AppType), Workloads: true})
	defer view.Close()
	template := watch.TemplateHash(&live.Spec.Template)
	enough := func() bool {
		view.Sync()
		var ready int32
		for _, pod := range view.Pods {
			rs := view.ReplicaSets[pod.Owner]
			if rs != nil && rs.Owner == live.UID && rs.Template == template && diagnose.StatusOf(pod.Object).Ready {
				ready++
			}
		}
		return ready >= watch.Replicas(live)
	}
	if enough() {
		return true, nil
	}
	err := view.Refresh(ctx)
	return err == nil && enough(), err
}

// autoscaler returns the name of a HorizontalPodAutoscaler that targets the Deployment, or "".
func (t *task) autoscaler(ctx context.Context, deployment string) (string, error) {
	list, err := t.client.AutoscalingV2().HorizontalPodAutoscalers(t.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for i := range list.Items {
		if target := list.Items[i].Spec.ScaleTargetRef; target.Kind == "Deployment" && target.Name == deployment {
			return list.Items[i].Name, nil
		}
	}
	return "", nil
}
