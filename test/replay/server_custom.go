package replay

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	discoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientdiscovery "k8s.io/client-go/discovery"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podsvc/podsvc/internal/kube"
)

// This file serves a client that does not know a kind beforehand.

// discovery answers with the kinds of the core group, or with all others.
func discovery(core bool) (*http.Response, error) {
	var list discoveryv2.APIGroupDiscoveryList
	all := allKinds()
	for _, resource := range slices.Sorted(maps.Keys(all)) {
		kind, scope := all[resource], discoveryv2.ScopeNamespace
		if core != (kind.Group == "") {
			continue
		}
		if resource == "namespaces" || isClass(resource) {
			scope = discoveryv2.ScopeCluster
		}
		at := slices.IndexFunc(list.Items, func(group discoveryv2.APIGroupDiscovery) bool { return group.Name == kind.Group })
		if at < 0 {
			at, list.Items = len(list.Items), append(list.Items, discoveryv2.APIGroupDiscovery{
				ObjectMeta: metav1.ObjectMeta{Name: kind.Group}, Versions: []discoveryv2.APIVersionDiscovery{{Version: kind.Version}},
			})
		}
		version := &list.Items[at].Versions[0]
		version.Resources = append(version.Resources, discoveryv2.APIResourceDiscovery{
			Resource: resource, SingularResource: strings.ToLower(kind.Kind), Scope: scope, ResponseKind: new(metav1.GroupVersionKind(kind)),
		})
	}
	body, err := json.Marshal(list)
	return respond(http.StatusOK, clientdiscovery.AcceptV2, io.NopCloser(strings.NewReader(string(body)))), err
}

func isClass(resource string) bool { return strings.HasSuffix(resource, "classes") }

func (c call) isCustom() bool {
	kind, isKnown := allKinds()[c.resource]
	return isKnown && !scheme.Scheme.Recognizes(kind)
}

func customList(kind schema.GroupVersionKind, objects []*object, revision uint64) (*http.Response, error) {
	items := make([]json.RawMessage, len(objects))
	for i, o := range objects {
		items[i] = o.json
	}
	body, err := json.Marshal(map[string]any{
		"apiVersion": kind.GroupVersion().String(), "kind": kind.Kind + "List", "items": items,
		"metadata": metav1.ListMeta{ResourceVersion: kube.ResourceVersion(revision)},
	})
	if err != nil {
		return nil, err
	}
	return answer(http.StatusOK, body)
}

func customEvent(kind string, o *object) []byte {
	event, _ := json.Marshal(map[string]any{"type": kind, "object": json.RawMessage(o.json)}) // It has been parsed before.
	return event
}
