package httpapi

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/internal/app/spec"
)

// Namespaces says which namespaces podsvc serves. It never serves kube-*.
type Namespaces struct {
	// Allowed lists the only namespaces that are served. Empty stands for all.
	Allowed []string
	// Denied lists namespaces that are not served, even if Allowed has them.
	Denied []string
}

// Serves reports whether podsvc serves a namespace.
func (n Namespaces) Serves(namespace string) bool {
	if strings.HasPrefix(namespace, "kube-") || slices.Contains(n.Denied, namespace) {
		return false
	}
	return len(n.Allowed) == 0 || slices.Contains(n.Allowed, namespace)
}

func (n Namespaces) require(namespace string) error {
	if !n.Serves(namespace) {
		return refusal{http.StatusForbidden, fmt.Sprintf(
			"podsvc does not serve namespace %q: it keeps out of kube-*, its own namespaces and any that --namespaces leaves out",
			namespace)}
	}
	return nil
}

func checkNamespace(namespace string) error {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return spec.Invalid{{
			Field:   "namespace",
			Message: "must be 1 to 63 lower-case letters, digits and hyphens, with no hyphen at either end",
		}}
	}
	return nil
}

func namespaceOf(r *http.Request) string { return r.PathValue("namespace") }
