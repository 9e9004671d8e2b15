//go:build bench

package bench

import (
	"slices"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/podsvc/podsvc/test/rig"
)

// floor is the least that any tool can do: create the Deployment, with a watch
// on its pod already open. It speaks protobuf, as podsvc does.
type floor struct {
	b    *testing.B
	kube kubernetes.Interface
	// waiting holds a channel for each process type, which is closed when its pod is ready.
	waiting sync.Map
}

func newFloor(b *testing.B, r *rig.Rig) *floor {
	config := rest.CopyConfig(r.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	f := &floor{b: b, kube: rig.Must(kubernetes.NewForConfig(config))(b)}
	pods := informers.NewFilteredPodInformer(f.kube, "", 0, nil, func(o *metav1.ListOptions) { o.LabelSelector = "heritage=rival" })
	rig.Must(pods.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: f.saw, UpdateFunc: func(_, pod any) { f.saw(pod) }}))(b)
	go pods.RunWithContext(b.Context())
	rig.Eventually(b, "the pods are watched", pods.HasSynced)
	return f
}

func isReady(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (f *floor) saw(object any) {
	if pod := object.(*corev1.Pod); isReady(*pod) {
		if ready, waited := f.waiting.LoadAndDelete(pod.Labels["type"]); waited {
			close(ready.(chan struct{}))
		}
	}
}

func (f *floor) create(d *appsv1.Deployment) error {
	_, err := f.kube.AppsV1().Deployments(d.Namespace).Create(f.b.Context(), d, metav1.CreateOptions{})
	return err
}

func (f *floor) deploy(d *appsv1.Deployment) error {
	ready := make(chan struct{})
	f.waiting.Store(d.Labels["type"], ready)
	if err := f.create(d); err != nil {
		return err
	}
	<-ready
	return nil
}
