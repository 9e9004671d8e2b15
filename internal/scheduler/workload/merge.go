package workload

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podsvc/podsvc/internal/judge"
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

// merge returns live with wanted's spec. The spec is replaced whole, whoever
// wrote it; server-side apply would keep the fields of an earlier owner. Others'
// labels and annotations stay, and so does the last job's stamp, and the count if wanted has none.
func merge(live, wanted *appsv1.Deployment, own map[string]string) *appsv1.Deployment {
	next := &appsv1.Deployment{ObjectMeta: *live.ObjectMeta.DeepCopy(), Spec: *wanted.Spec.DeepCopy()}
	next.ManagedFields = nil
	maps.Copy(next.Labels, wanted.Labels)
	for key, value := range wanted.Annotations {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
	listOwnAnnotations(next, own)
	delete(next.Annotations, annotationLastGood)
	delete(next.Annotations, judge.AnnotationPace)

	replaced := sets.New(strings.Split(live.Annotations[annotationOwn], ",")...)
	for key, value := range live.Spec.Template.Annotations {
		if _, set := next.Spec.Template.Annotations[key]; !set && !replaced.Has(key) {
			metav1.SetMetaDataAnnotation(&next.Spec.Template.ObjectMeta, key, value)
		}
	}
	if next.Spec.Replicas == nil {
		next.Spec.Replicas = live.Spec.Replicas
	}
	return next
}
