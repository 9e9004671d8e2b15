package check

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Kind is a kind of workload.
type Kind string

// The kinds that can be checked.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet"
	DaemonSet   Kind = "DaemonSet"
	Job         Kind = "Job"
	Pod         Kind = "Pod"
)

// Kinds returns them all, in the order of a report.
func Kinds() []Kind { return []Kind{Deployment, StatefulSet, DaemonSet, Job, Pod} }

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
	short := map[Kind]string{Deployment: "deploy", StatefulSet: "sts", DaemonSet: "ds", Job: "job", Pod: "po"}
	for _, kind := range Kinds() {
		singular := strings.ToLower(string(kind))
		if slices.Contains([]string{singular, singular + "s", short[kind]}, resource) &&
			slices.Contains([]string{"", "v1", "apps", "v1.apps", "batch", "v1.batch"}, group) {
			return Target{Kind: kind, Name: name}, nil
		}
	}
	return Target{}, fmt.Errorf("%q is no kind that can be checked; write deployment, statefulset, daemonset, job or pod, as in deployment/web", written)
}

func (t Target) picks(kind Kind, name string) bool {
	return (t.Kind == "" || t.Kind == kind) && (t.Name == "" || t.Name == name)
}
