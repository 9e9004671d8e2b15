package inventory

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/podless"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

const discoveryTimeout = 30 * time.Second

// Kind is a kind of object, and how it is read.
type Kind struct {
	Name       string
	Resource   schema.GroupVersionResource
	Namespaced bool
	// IsWorkload means that its objects are kept as a kinds.Workload. Those of all others are a podless.Object.
	IsWorkload bool
	// Makes is the kind through which it makes its pods, or nil.
	Makes *Kind

	form  form
	adapt func(runtime.Object) snapshot.Object
}

// form is how much of an object is asked for, and what it is decoded to.
type form int

const (
	asTyped form = iota
	asMetadata
	asUnstructured
)

// Catalog knows a cluster's kinds. It asks the cluster only for those that have no rules of their own.
type Catalog struct {
	// Workloads and Podless are the kinds with such rules, in the order of a report.
	Workloads, Podless []*Kind
	Pods, Events       *Kind

	mapper meta.RESTMapper
	mu     sync.Mutex
	known  map[schema.GroupKind]*Kind
}

func newCatalog(config *rest.Config) (*Catalog, error) {
	config = rest.CopyConfig(config)
	config.Timeout = discoveryTimeout
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(client)
	c := &Catalog{mapper: restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil), known: map[schema.GroupKind]*Kind{}}

	byName := map[string]*Kind{}
	for _, k := range kinds.All() {
		byName[k.Name] = c.add(&Kind{Name: k.Name, Resource: k.Resource, Namespaced: true, IsWorkload: true,
			adapt: func(object runtime.Object) snapshot.Object { return k.Adapt(object) }})
		c.Workloads = append(c.Workloads, byName[k.Name])
	}
	for _, k := range kinds.All() {
		byName[k.Name].Makes = byName[k.Makes]
	}
	for _, k := range podless.All() {
		c.Podless = append(c.Podless, c.add(&Kind{Name: k.Name, Resource: k.Resource, Namespaced: true,
			adapt: func(object runtime.Object) snapshot.Object { return k.Adapt(object) }}))
	}
	c.Pods, c.Events = byName["Pod"], &Kind{Name: "Event", Resource: corev1.SchemeGroupVersion.WithResource("events"), Namespaced: true, adapt: adaptEvent}
	// The rules of other kinds ask for these.
	c.add(plainKind("Secret", corev1.SchemeGroupVersion.WithResource("secrets"), true))
	c.add(plainKind("IngressClass", networkingv1.SchemeGroupVersion.WithResource("ingressclasses"), false))
	c.add(plainKind("StorageClass", storagev1.SchemeGroupVersion.WithResource("storageclasses"), false))
	return c, nil
}

func (c *Catalog) add(kind *Kind) *Kind {
	c.known[schema.GroupKind{Group: kind.Resource.Group, Kind: kind.Name}] = kind
	return kind
}

func (c *Catalog) ownerKindOf(object metav1.Object) *Kind {
	owner := metav1.GetControllerOfNoCopy(object)
	for _, kind := range c.Workloads {
		if owner != nil && owner.Kind == kind.Name && owner.APIVersion == kind.Resource.GroupVersion().String() {
			return kind
		}
	}
	return nil
}

// plainKind returns a kind with no rules of its own. If it is known to have no status, only its metadata is read, so no Secret's data is.
func plainKind(name string, resource schema.GroupVersionResource, namespaced bool) *Kind {
	kind := &Kind{Name: name, Resource: resource, Namespaced: namespaced, form: asUnstructured, adapt: func(object runtime.Object) snapshot.Object {
		return podless.ByConditions(object.(*unstructured.Unstructured))
	}}
	if example, err := scheme.Scheme.New(resource.GroupVersion().WithKind(name)); err == nil && !reflect.ValueOf(example).Elem().FieldByName("Status").IsValid() {
		kind.form, kind.adapt = asMetadata, func(object runtime.Object) snapshot.Object { return podless.Existing(object.(metav1.Object)) }
	}
	return kind
}

// Kind returns a kind by its group and exact name. meta.IsNoMatchError tells the error for one that the cluster lacks.
func (c *Catalog) Kind(name schema.GroupKind) (*Kind, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kind := c.known[name]; kind != nil {
		return kind, nil
	}
	mapping, err := c.mapper.RESTMapping(name)
	if err != nil {
		return nil, err
	}
	if kind := c.known[mapping.GroupVersionKind.GroupKind()]; kind != nil {
		return kind, nil
	}
	return c.add(plainKind(mapping.GroupVersionKind.Kind, mapping.Resource, mapping.Scope.Name() == meta.RESTScopeNameNamespace)), nil
}

// Parse does the same for a kind that is written in any way that kubectl takes.
func (c *Catalog) Parse(written string) (*Kind, error) {
	if name := withRules(written); !name.Empty() {
		return c.Kind(name)
	}
	withVersion, withoutVersion := schema.ParseResourceArg(strings.ToLower(written))
	if withVersion != nil {
		if found, err := c.mapper.KindFor(*withVersion); err == nil {
			return c.Kind(found.GroupKind())
		}
	}
	found, err := c.mapper.KindFor(withoutVersion.WithVersion(""))
	if err != nil {
		return nil, err
	}
	return c.Kind(found.GroupKind())
}

// HasRules reports whether that is one of the kinds with rules of their own.
func HasRules(written string) bool { return !withRules(written).Empty() }

func withRules(written string) schema.GroupKind {
	name, group, _ := strings.Cut(strings.ToLower(written), ".")
	is := func(kind, shortName string, r schema.GroupVersionResource) bool {
		return slices.Contains([]string{strings.ToLower(kind), r.Resource, shortName}, name) &&
			slices.Contains([]string{"", r.Version, r.Group, r.Version + "." + r.Group}, group)
	}
	for _, k := range kinds.All() {
		if is(k.Name, k.ShortName, k.Resource) {
			return schema.GroupKind{Group: k.Resource.Group, Kind: k.Name}
		}
	}
	for _, k := range podless.All() {
		if is(k.Name, k.ShortName, k.Resource) {
			return schema.GroupKind{Group: k.Resource.Group, Kind: k.Name}
		}
	}
	return schema.GroupKind{}
}
