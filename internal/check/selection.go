package check

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/inventory"
	"github.com/podsvc/podsvc/internal/judge/kinds"
)

const parallelReads = 16

// selection is a target in one inventory.
type selection struct {
	*inventory.Inventory
	wants    []want
	selector labels.Selector
	unseen   unseen
}

// subject is one object to judge.
type subject struct {
	key
	// object is nil for one that is named, and does not exist.
	object *inventory.Object
	// named means that it is asked for by its name, and implied that not even its kind is.
	named, implied bool
	// expires is that of its Ref.
	expires bool
}

type key struct {
	kind            *inventory.Kind
	namespace, name string
}

func (s subject) workload() (w kinds.Workload, is bool) {
	if s.object != nil {
		w, is = s.object.Object.(kinds.Workload)
	}
	return w, is
}

// selectIn reads what a target needs.
func selectIn(ctx context.Context, from *inventory.Inventory, target Target) (s *selection, err error) {
	s = &selection{Inventory: from}
	if s.selector, err = labels.Parse(target.Selector); err != nil {
		return nil, fmt.Errorf("the label selector %q is wrong: %w", target.Selector, err)
	}
	if err := from.Reach(ctx, reachTimeout); err != nil {
		return nil, readError(ctx, "", err)
	}
	if s.wants, err = wantsOf(ctx, from.Catalog, target); err != nil {
		return nil, err
	}
	for _, round := range s.reads() {
		var reads errgroup.Group
		reads.SetLimit(parallelReads)
		for read, required := range round {
			reads.Go(func() error {
				if required {
					return readError(ctx, read.kind.Resource.Resource, s.Load(ctx, read.kind, read.namespace))
				}
				_, err := s.tryToLoad(ctx, read.kind, read.namespace)
				return err
			})
		}
		if err := reads.Wait(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// reads returns the kinds to read, each with whether there can be no answer without it.
// Owners come in an earlier round, so that what they have made by then is in the lists that follow.
func (s *selection) reads() (rounds [3]map[key]bool) {
	add := func(kind *inventory.Kind, namespace string, required bool) {
		round := 0
		if kind == s.Pods || kind == s.Events {
			round = 2
		} else if slices.ContainsFunc(s.Workloads, func(owner *inventory.Kind) bool { return owner.Makes == kind }) {
			round = 1
		}
		if rounds[round] == nil {
			rounds[round] = map[key]bool{}
		}
		read := key{kind: kind, namespace: namespace}
		rounds[round][read] = rounds[round][read] || required
	}
	for _, w := range s.wants {
		add(w.kind, w.namespace, w.kind.IsWorkload && !w.implied)
		if !w.kind.IsWorkload {
			continue
		}
		add(s.Pods, w.namespace, true)
		add(s.Events, w.namespace, false)
		if w.kind.Makes != nil {
			add(w.kind.Makes, w.namespace, !w.implied)
		}
		for _, owner := range s.Workloads {
			if w.name == "" && s.standsFor(owner, w) {
				add(owner, w.namespace, false)
			}
		}
	}
	return rounds
}

// standsFor reports whether objects of a kind take the place of those that they have made, in the list of another kind.
// If only Jobs are asked for, those of a CronJob are too.
func (s *selection) standsFor(owner *inventory.Kind, w want) bool {
	return owner != w.kind && w.kind == s.Pods || owner.Makes == w.kind && (w.implied || w.kind.Name != "Job")
}

// tryToLoad reads a kind that an answer can do without. If the caller may not, it notes that.
func (s *selection) tryToLoad(ctx context.Context, kind *inventory.Kind, namespace string) (seen bool, err error) {
	switch err = s.Load(ctx, kind, namespace); {
	case err == nil:
		return true, nil
	case kind == s.Events && ctx.Err() == nil:
		s.unseen.noteEvents(err)
	case !apierrors.IsForbidden(err):
		return false, readError(ctx, "", err)
	default:
		s.unseen.noteKind(kind)
	}
	return false, nil
}

// canJudge reports whether a kind that selectIn has tried to read could be, and so could what it makes.
func (s *selection) canJudge(ctx context.Context, kind *inventory.Kind, namespace string) bool {
	return s.Load(ctx, kind, namespace) == nil && (kind.Makes == nil || s.Load(ctx, kind.Makes, namespace) == nil)
}
