package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podsvc/podsvc/internal/inventory"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/podless"
	"github.com/podsvc/podsvc/internal/phrase"
)

// Target picks objects: those that Refs name or, with none, all of the kinds that have rules of their own.
type Target struct {
	// Namespace is that of each Ref that has none. It defaults to "default".
	Namespace     string
	AllNamespaces bool
	Refs          []Ref
	// Selector, in Kubernetes' syntax, leaves out the objects whose labels do not match.
	Selector string
}

// Ref names an object or, with no Name, all of a kind.
type Ref struct {
	// With no APIVersion, Kind may be written in any way that kubectl takes.
	APIVersion, Kind string
	Namespace, Name  string
	// Origin, such as a file and a line, begins each error about it.
	Origin string
	// Expires means that Kubernetes removes the object once it has finished, so that its absence is no fault.
	Expires bool
}

// KindNames returns the kinds that have rules of their own, in lower case.
func KindNames() (names []string) {
	for _, kind := range kinds.All() {
		names = append(names, strings.ToLower(kind.Name))
	}
	for _, kind := range podless.All() {
		names = append(names, strings.ToLower(kind.Name))
	}
	return names
}

// ParseArguments reads kinds and names as kubectl does: "deploy/web svc/web", "deploy web api" or "deploy,sts". It also takes "deploy sts".
func ParseArguments(args []string) (refs []Ref, err error) {
	isList := func(arg string) bool { return strings.ContainsAny(arg, "/,") }
	isName := func(arg string) bool { return !inventory.HasRules(arg) }
	if len(args) > 1 && !strings.Contains(args[0], "/") && !slices.ContainsFunc(args[1:], isList) && slices.ContainsFunc(args[1:], isName) {
		for kind := range strings.SplitSeq(args[0], ",") {
			for _, name := range args[1:] {
				refs = append(refs, Ref{Kind: kind, Name: name})
			}
		}
		return refs, nil
	}
	for _, arg := range args {
		written, name, named := strings.Cut(strings.TrimSpace(arg), "/")
		if written == "" || named && (name == "" || strings.ContainsAny(name, "/ ,")) {
			return nil, fmt.Errorf("%q must be a kind, or one kind and one name, such as deployment/web", arg)
		}
		for kind := range strings.SplitSeq(written, ",") {
			refs = append(refs, Ref{Kind: kind, Name: name})
		}
	}
	return refs, nil
}

// want is a Ref whose kind has been looked up.
type want struct {
	kind            *inventory.Kind
	namespace, name string
	// implied means that no one has asked for the kind.
	implied bool
	expires bool
}

// wantsOf returns what a target asks for.
func wantsOf(ctx context.Context, catalog *inventory.Catalog, target Target) (wants []want, err error) {
	namespace := cmp.Or(target.Namespace, metav1.NamespaceDefault)
	if target.AllNamespaces {
		namespace = metav1.NamespaceAll
	}
	refs := target.Refs
	if len(refs) == 0 {
		refs = []Ref{{Kind: "all"}}
	}
	for _, ref := range refs {
		if ref.Kind == "all" && ref.Name == "" {
			for _, kind := range slices.Concat(catalog.Workloads, catalog.Podless) {
				wants = append(wants, want{kind: kind, namespace: cmp.Or(ref.Namespace, namespace), implied: true})
			}
			continue
		}
		w := want{namespace: cmp.Or(ref.Namespace, namespace), name: ref.Name, expires: ref.Expires}
		switch w.kind, err = lookUpKind(ctx, catalog, ref); {
		case err != nil:
		case !w.kind.Namespaced:
			w.namespace = ""
		case w.name != "" && w.namespace == metav1.NamespaceAll:
			err = errors.New("a name needs one namespace; pass -n in place of -A")
		}
		if err != nil && ref.Origin != "" {
			return nil, fmt.Errorf("%s: %w", ref.Origin, err)
		} else if err != nil {
			return nil, err
		}
		wants = append(wants, w)
	}
	return wants, nil
}

func lookUpKind(ctx context.Context, catalog *inventory.Catalog, ref Ref) (kind *inventory.Kind, err error) {
	written := fmt.Sprintf("%q", ref.Kind)
	if ref.APIVersion == "" {
		kind, err = catalog.Parse(ref.Kind)
	} else {
		kind, err = catalog.Kind(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind())
		written += " in " + ref.APIVersion
	}
	if meta.IsNoMatchError(err) || ref.Kind == "" {
		return nil, fmt.Errorf("the cluster has no kind %s%s", written, phrase.Suggestion(ref.Kind, KindNames()))
	}
	if meta.IsAmbiguousError(err) {
		return nil, err
	}
	return kind, readError(ctx, "the kinds that it has", err)
}
