package replay

import (
	"encoding/json"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podsvc/podsvc/internal/kube"
)

// kinds returns the resources that are recorded, each with its kind.
func kinds() map[string]schema.GroupVersionKind {
	return map[string]schema.GroupVersionKind{
		"namespaces":               {Version: "v1", Kind: "Namespace"},
		"pods":                     {Version: "v1", Kind: "Pod"},
		"events":                   {Version: "v1", Kind: "Event"},
		"secrets":                  {Version: "v1", Kind: "Secret"},
		"persistentvolumeclaims":   {Version: "v1", Kind: "PersistentVolumeClaim"},
		"deployments":              {Group: "apps", Version: "v1", Kind: "Deployment"},
		"replicasets":              {Group: "apps", Version: "v1", Kind: "ReplicaSet"},
		"statefulsets":             {Group: "apps", Version: "v1", Kind: "StatefulSet"},
		"daemonsets":               {Group: "apps", Version: "v1", Kind: "DaemonSet"},
		"jobs":                     {Group: "batch", Version: "v1", Kind: "Job"},
		"cronjobs":                 {Group: "batch", Version: "v1", Kind: "CronJob"},
		"services":                 {Version: "v1", Kind: "Service"},
		"ingresses":                {Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"},
		"ingressclasses":           {Group: "networking.k8s.io", Version: "v1", Kind: "IngressClass"},
		"storageclasses":           {Group: "storage.k8s.io", Version: "v1", Kind: "StorageClass"},
		"poddisruptionbudgets":     {Group: "policy", Version: "v1", Kind: "PodDisruptionBudget"},
		"horizontalpodautoscalers": {Group: "autoscaling", Version: "v2", Kind: "HorizontalPodAutoscaler"},
	}
}

// allKinds adds those that a timeline with no job may also have. The last is a custom resource.
func allKinds() map[string]schema.GroupVersionKind {
	all := kinds()
	all["configmaps"] = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	all["queues"] = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Queue"}
	return all
}

// object is one version of an object, in each form that is needed, and the parts that calls select by.
type object struct {
	metav1.ObjectMeta `json:"metadata"`
	InvolvedObject    corev1.ObjectReference `json:"involvedObject"`
	Reason            string                 `json:"reason"`
	Status            struct {
		ContainerStatuses []corev1.ContainerStatus `json:"containerStatuses"`
	} `json:"status"`

	json, protobuf []byte
	typed          runtime.Object
}

func parseObject(data []byte) (_ *object, err error) {
	o := &object{json: data}
	if err = json.Unmarshal(data, o); err != nil {
		return nil, err
	}
	if o.typed, _, err = scheme.Codecs.UniversalDeserializer().Decode(data, nil, nil); runtime.IsNotRegisteredError(err) {
		return o, nil // A custom resource has only its JSON.
	} else if err != nil {
		return nil, err
	}
	o.protobuf, err = toProtobuf(o.typed)
	return o, err
}

// toProtobuf encodes an object as podsvc asks for it. JSON would work, but takes most of a replay's time to decode.
func toProtobuf(typed runtime.Object) ([]byte, error) {
	return runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), typed)
}

func (o *object) revision() uint64 { return kube.Revision(o.ResourceVersion) }

func (o *object) fields() fields.Set {
	about := o.InvolvedObject
	return fields.Set{
		"metadata.name": o.Name, "reason": o.Reason,
		"involvedObject.kind": about.Kind, "involvedObject.name": about.Name, "involvedObject.uid": string(about.UID),
	}
}

type objectKey struct{ resource, name string }

func (c *Change) key() objectKey { return objectKey{c.Resource, c.Name} }

// versions holds the latest JSON of each object, to go between whole objects and patches.
type versions map[objectKey][]byte

func (v versions) last(c *Change) []byte {
	if data, seen := v[c.key()]; seen {
		return data
	}
	return []byte("{}")
}

// expand works out a change's object from its patch.
func (v versions) expand(c *Change) error {
	data, err := jsonpatch.MergePatch(v.last(c), c.Patch)
	if err != nil {
		return err
	}
	v[c.key()] = data
	c.object, err = parseObject(data)
	return err
}

// shrink works out a change's patch from its object.
func (v versions) shrink(c *Change) (err error) {
	c.Patch, err = jsonpatch.CreateMergePatch(v.last(c), c.object.json)
	v[c.key()] = c.object.json
	return err
}
