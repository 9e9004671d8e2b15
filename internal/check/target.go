package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/internal/judge/kinds"
)

// Kind is a kind of workload.
type Kind string

// The kinds that a check treats apart: only a Deployment can be waited for, and a pod is listed only if nothing else stands for it.
const (
	Deployment Kind = "Deployment"
	Pod        Kind = "Pod"
)

// Kinds returns all that can be checked, in the order of a report.
func Kinds() (names []Kind) {
	for _, kind := range kinds.All() {
		names = append(names, Kind(kind.Name))
	}
	return names
}

// Target picks workloads. A field that is empty picks all.
type Target struct {
	Namespace string
	Kind      Kind
	Name      string
}

// ParseTarget reads "", KIND or KIND/NAME, with the kind written in any way that kubectl takes.
func ParseTarget(text string) (Target, error) {
	if text == "" || text == "all" {
		return Target{}, nil
	}
	written, name, named := strings.Cut(strings.TrimSpace(text), "/")
	if named && len(validation.IsDNS1123Subdomain(name)) > 0 {
		return Target{}, fmt.Errorf("%q must be one kind and one name, such as deployment/web", text)
	}
	resource, group, _ := strings.Cut(strings.ToLower(written), ".")
	var known []string
	for _, kind := range kinds.All() {
		singular, r := strings.ToLower(kind.Name), kind.Resource
		if slices.Contains([]string{singular, r.Resource, kind.ShortName}, resource) &&
			slices.Contains([]string{"", r.Version, r.Group, r.Version + "." + r.Group}, group) {
			return Target{Kind: Kind(kind.Name), Name: name}, nil
		}
		known = append(known, singular)
	}
	last := len(known) - 1
	return Target{}, fmt.Errorf("%q is no kind that can be checked; write %s or %s, as in deployment/web", written, strings.Join(known[:last], ", "), known[last])
}

func (t Target) picks(kind Kind, name string) bool {
	return (t.Kind == "" || t.Kind == kind) && (t.Name == "" || t.Name == name)
}
