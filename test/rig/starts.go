package rig

import (
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Starts knows, apart from podsvc, which bare pods of each job have reached a node.
type Starts struct {
	mu    sync.Mutex
	byJob map[string]sets.Set[types.UID]
}

// WatchStarts follows a namespace's pods, or with "" all, as long as the test lasts.
func (r *Rig) WatchStarts(t testing.TB, namespace string) *Starts {
	t.Helper()
	s := &Starts{byJob: map[string]sets.Set[types.UID]{}}
	informer := informers.NewPodInformer(r.Client, namespace, 0, nil)
	Must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: s.note, UpdateFunc: func(_, pod any) { s.note(pod) }, DeleteFunc: s.note,
	}))(t)
	go informer.RunWithContext(t.Context())
	Eventually(t, "the pods are watched", informer.HasSynced)
	return s
}

func (s *Starts) note(object any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if pod, ok := object.(*corev1.Pod); ok && pod.Spec.NodeName != "" && len(pod.OwnerReferences) == 0 {
		job := pod.Annotations["podsvc.io/job"]
		s.byJob[job] = s.byJob[job].Union(sets.New(pod.UID))
	}
}

// Of returns how many pods of a job have been given to a node.
func (s *Starts) Of(job string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byJob[job].Len()
}
