package check

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podsvc/podsvc/internal/inventory"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/podless"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// surroundings is a podless.Cluster: one namespace at one moment. It reads a kind when a rule first asks for it.
type surroundings struct {
	ctx       context.Context
	selection *selection
	namespace string
	pods      func() (*podless.PodIndex, bool)
	// err is that of the first read that has failed, for more than a lack of rights.
	err error
}

// findings judges the objects with no pods of their own, and those that are missing.
type findings struct {
	selection   *selection
	byNamespace map[string]*surroundings
}

func (s *selection) findings() findings { return findings{s, map[string]*surroundings{}} }

func (f findings) of(ctx context.Context, s subject) (podless.Finding, error) {
	around := f.byNamespace[s.namespace]
	if around == nil {
		around = &surroundings{ctx: ctx, selection: f.selection, namespace: s.namespace}
		around.pods, f.byNamespace[s.namespace] = sync.OnceValues(around.indexPods), around
	}
	if s.object == nil && s.expires {
		gone := "it is not there, as after its ttlSecondsAfterFinished, so whether it has succeeded is not known"
		return podless.Finding{Unsure: true, Warnings: []judge.Warning{{Reason: judge.NotFound, Message: gone}}}, nil
	}
	if s.object == nil {
		return podless.Finding{Cause: s.notFound(), MayBeComing: true}, nil
	}
	finding := s.object.Object.(podless.Object).Judge(around)
	return finding, around.err
}

func (s subject) notFound() *judge.Failure {
	cause := &judge.Failure{
		Reason: judge.NotFound, Message: fmt.Sprintf("there is no %s %s", s.kind.Name, s.name),
		Hint: "Check its name, and that it has been applied to this cluster.",
	}
	if s.kind.Namespaced {
		cause.Message += " in namespace " + s.namespace
		cause.Hint = "Check its name and the namespace, and that it has been applied to this cluster."
	}
	return cause
}

func (c *surroundings) load(kind *inventory.Kind) bool {
	seen, err := c.selection.tryToLoad(c.ctx, kind, c.namespace)
	c.err = cmp.Or(c.err, err)
	return seen
}

func (c *surroundings) Get(name schema.GroupKind, objectName string) (snapshot.Object, bool) {
	kind, err := c.selection.Kind(name)
	if err != nil && !meta.IsNoMatchError(err) {
		c.err = cmp.Or(c.err, readError(c.ctx, "the kinds that it has", err))
	}
	if err != nil || !c.load(kind) {
		return nil, meta.IsNoMatchError(err)
	}
	if object := c.selection.Get(kind, c.namespace, objectName); object != nil {
		return object.Object, true
	}
	return nil, true
}

func (c *surroundings) Pods() (*podless.PodIndex, bool) { return c.pods() }

func (c *surroundings) indexPods() (*podless.PodIndex, bool) {
	var workloads []kinds.Workload
	for _, kind := range c.selection.Workloads {
		if !c.load(kind) {
			return nil, false
		}
		for _, object := range c.selection.List(kind, c.namespace) {
			workloads = append(workloads, object.Object.(kinds.Workload))
		}
	}
	return podless.IndexPods(workloads), true
}

func (c *surroundings) Events(of *snapshot.Meta) []judge.Event {
	c.load(c.selection.Events)
	return c.selection.EventsOf(of.UID)
}
