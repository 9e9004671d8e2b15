package observe

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// key names an object within its namespace.
type key struct {
	kind snapshot.Kind
	name string
}

// label is a key and its value. An object's name counts as one, under a key that no label can have.
type label struct{ key, value string }

const nameKey = ""

func sortedLabels(labels map[string]string, name string) []label {
	sorted := make([]label, 0, len(labels)+1)
	if name != "" {
		sorted = append(sorted, label{nameKey, name})
	}
	for k, v := range labels {
		sorted = append(sorted, label{k, v})
	}
	slices.SortFunc(sorted, func(a, b label) int { return cmp.Compare(a.key, b.key) })
	return sorted
}

// hasAll reports whether an object has all the wanted labels.
func hasAll(m *snapshot.Meta, wanted []label) bool {
	for _, p := range wanted {
		value, set := m.Labels[p.key]
		if p.key == nameKey {
			value, set = m.Name, true
		}
		if !set || value != p.value {
			return false
		}
	}
	return true
}

// namespaceCache holds one namespace's objects and the views of them. A nil one is empty.
type namespaceCache struct {
	objects map[key]snapshot.Object
	byLabel map[label]map[key]struct{}
	views   trie
}

func (n *namespaceCache) get(k snapshot.Kind, name string) snapshot.Object {
	if n == nil {
		return nil
	}
	return n.objects[key{k, name}]
}

// swap replaces old by next, either of which may be nil, and tells the views.
func (n *namespaceCache) swap(old, next snapshot.Object) {
	same := old != nil && next != nil && old.Metadata().UID == next.Metadata().UID
	sameLabels := same && maps.Equal(old.Metadata().Labels, next.Metadata().Labels)
	if old != nil && !sameLabels {
		m := old.Metadata()
		delete(n.objects, key{m.Kind, m.Name})
		for k, v := range m.Labels {
			delete(n.byLabel[label{k, v}], key{m.Kind, m.Name})
			if len(n.byLabel[label{k, v}]) == 0 {
				delete(n.byLabel, label{k, v})
			}
		}
		n.views.visit(sortedLabels(m.Labels, m.Name), func(view *View) {
			// A job may look between the two offers, and must not miss an object that has only got other labels.
			if !same || !hasAll(next.Metadata(), view.selector.sorted()) {
				view.offer(change{old, true})
			}
		})
	}
	if next == nil {
		return
	}
	m := next.Metadata()
	n.objects[key{m.Kind, m.Name}] = next
	if !sameLabels {
		for k, v := range m.Labels {
			if n.byLabel[label{k, v}] == nil {
				n.byLabel[label{k, v}] = map[key]struct{}{}
			}
			n.byLabel[label{k, v}][key{m.Kind, m.Name}] = struct{}{}
		}
	}
	n.views.visit(sortedLabels(m.Labels, m.Name), func(view *View) { view.offer(change{next, false}) })
}

// matching yields the objects that have all the wanted labels. It walks those with the rarest one.
func (n *namespaceCache) matching(wanted []label) iter.Seq[snapshot.Object] {
	return func(yield func(snapshot.Object) bool) {
		if n == nil {
			return
		}
		candidates, count := maps.Keys(n.objects), len(n.objects)
		for _, p := range wanted {
			if p.key == nameKey {
				candidates = slices.Values([]key{{snapshot.PodKind, p.value}})
				break
			}
			if having := n.byLabel[p]; len(having) < count {
				candidates, count = maps.Keys(having), len(having)
			}
		}
		for k := range candidates {
			if o := n.objects[k]; o != nil && hasAll(o.Metadata(), wanted) && !yield(o) {
				return
			}
		}
	}
}
