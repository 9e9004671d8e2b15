package appcache

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/observe"
)

// historiesPerPage keeps a page small, since each history may take a megabyte.
const historiesPerPage = 25

// Histories knows which apps have no release history, so that a deploy of one need not look for it.
// It never forgets a history, since a deletion that is heard late could hide a new one.
type Histories struct {
	client kubernetes.Interface
	scopes []string

	// listed holds the scopes that have been listed, and found the namespaces in which there is or was a history.
	listed, found sync.Map
}

// NewHistories returns one for the cache's namespaces. It knows nothing until Follow has listed them.
func NewHistories(client kubernetes.Interface, cache *observe.Cache) *Histories {
	return &Histories{client: client, scopes: cache.Scopes()}
}

// Follow keeps it current until ctx ends. Only the leader writes histories, so only it should run this.
func (h *Histories) Follow(ctx context.Context) {
	defer h.listed.Clear() // Another replica may lead, and write histories, before this one does again.
	var informers sync.WaitGroup
	for _, scope := range h.scopes {
		informer := kube.Informer[*corev1.SecretList, *corev1.Secret, string]{
			Name: "release histories", Client: h.client.CoreV1().Secrets(scope), Fields: "metadata.name=" + history.SecretName, PageSize: historiesPerPage,
			Trim: func(secret *corev1.Secret, _ bool) (string, bool) { return secret.Namespace, true },
			Put:  h.Note, Drop: func(string) {},
			Replace: func(namespaces []string, _ uint64) {
				for _, namespace := range namespaces {
					h.Note(namespace)
				}
				h.listed.Store(scope, true)
			},
		}
		informers.Go(func() { informer.Run(ctx) })
	}
	informers.Wait()
}

// Note says that a namespace has a history, or is about to get one.
func (h *Histories) Note(namespace string) { h.found.Store(namespace, true) }

// KnownAbsent reports whether a namespace is known to have no history.
func (h *Histories) KnownAbsent(namespace string) bool {
	// A scope counts as listed only once its histories are noted, so this order misses none.
	_, listed := h.listed.Load(namespace)
	_, allListed := h.listed.Load(metav1.NamespaceAll)
	_, found := h.found.Load(namespace)
	return (listed || allListed) && !found
}
