package inventory

import (
	"context"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/podsvc/podsvc/internal/kube"
)

// Connection is the way to one cluster.
type Connection struct {
	*Catalog
	Client kubernetes.Interface

	config *rest.Config
	http   *http.Client
	link   *kube.Link
}

// Connect makes no call.
func Connect(base *rest.Config) (*Connection, error) {
	config, link := kube.Linked(base)
	config.QPS, config.Timeout = -1, 0 // A time limit for all calls would cut the watches off.
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	catalog, err := newCatalog(config)
	return &Connection{Catalog: catalog, Client: client, config: config, http: httpClient, link: link}, err
}

// Reach returns an error unless the API server answers within a time.
func (c *Connection) Reach(ctx context.Context, within time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	if err := c.Client.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error(); kube.IsTransient(err) {
		return err
	}
	return nil
}

// collection lists and watches the objects of any kind.
type collection struct{ *cache.ListWatch }

func (c collection) List(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	return c.ListWithContext(ctx, options)
}

func (c collection) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return c.WatchWithContext(ctx, options)
}

func collectionOf[L runtime.Object](client kube.Collection[L]) collection {
	return collection{&cache.ListWatch{WatchFuncWithContext: client.Watch, ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	}}}
}

// collection returns a kind's objects in a namespace, or in all for "", in the form that the kind reads.
func (c *Connection) collection(kind *Kind, namespace string) (collection, error) {
	switch kind.form {
	case asMetadata:
		client, err := metadata.NewForConfigAndClient(c.config, c.http)
		if err != nil {
			return collection{}, err
		}
		return collectionOf(client.Resource(kind.Resource).Namespace(namespace)), nil
	case asUnstructured:
		client, err := dynamic.NewForConfigAndClient(c.config, c.http)
		if err != nil {
			return collection{}, err
		}
		return collectionOf(client.Resource(kind.Resource).Namespace(namespace)), nil
	default:
		config, version := rest.CopyConfig(c.config), kind.Resource.GroupVersion()
		config.GroupVersion, config.APIPath = &version, dynamic.LegacyAPIPathResolverFunc(version.WithKind(""))
		config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
		client, err := rest.RESTClientForConfigAndClient(config, c.http)
		return collection{cache.NewListWatchFromClient(client, kind.Resource.Resource, namespace, fields.Everything())}, err
	}
}
