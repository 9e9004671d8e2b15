package watch

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

type key struct {
	kind kind
	name string
}

// pair is a label. An object's name counts as one, under a key that no label can have.
type pair struct{ key, value string }

const nameKey = ""

func sortedPairs(labels map[string]string, name string) []pair {
	pairs := make([]pair, 0, len(labels)+1)
	if name != "" {
		pairs = append(pairs, pair{nameKey, name})
	}
	for k, v := range labels {
		pairs = append(pairs, pair{k, v})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	return pairs
}

func (m *Meta) has(pairs []pair) bool {
	for _, p := range pairs {
		if value, set := m.Labels[p.key]; p.key == nameKey && m.Name != p.value || p.key != nameKey && (!set || value != p.value) {
			return false
		}
	}
	return true
}

// shelf holds one namespace's objects and the views of them. A nil shelf is empty.
type shelf struct {
	objects map[key]object
	byLabel map[pair]map[key]struct{}
	views   trie
}

func (s *shelf) get(k kind, name string) object {
	if s == nil {
		return nil
	}
	return s.objects[key{k, name}]
}

// swap replaces old by next, either of which may be nil, and tells the views.
func (s *shelf) swap(old, next object) {
	kept := old != nil && next != nil && old.meta().UID == next.meta().UID && maps.Equal(old.meta().Labels, next.meta().Labels)
	if old != nil && !kept {
		m := old.meta()
		delete(s.objects, key{m.kind, m.Name})
		for k, v := range m.Labels {
			if delete(s.byLabel[pair{k, v}], key{m.kind, m.Name}); len(s.byLabel[pair{k, v}]) == 0 {
				delete(s.byLabel, pair{k, v})
			}
		}
		s.views.visit(sortedPairs(m.Labels, m.Name), func(view *View) { view.offer(change{old, true}) })
	}
	if next == nil {
		return
	}
	m := next.meta()
	s.objects[key{m.kind, m.Name}] = next
	if !kept {
		for k, v := range m.Labels {
			if s.byLabel[pair{k, v}] == nil {
				s.byLabel[pair{k, v}] = map[key]struct{}{}
			}
			s.byLabel[pair{k, v}][key{m.kind, m.Name}] = struct{}{}
		}
	}
	s.views.visit(sortedPairs(m.Labels, m.Name), func(view *View) { view.offer(change{next, false}) })
}

// matching yields the objects that have all the pairs. It walks the rarest one's.
func (s *shelf) matching(pairs []pair) iter.Seq[object] {
	return func(yield func(object) bool) {
		if s == nil {
			return
		}
		candidates, count := maps.Keys(s.objects), len(s.objects)
		for _, p := range pairs {
			if p.key == nameKey {
				candidates = slices.Values([]key{{podKind, p.value}})
				break
			}
			if having := s.byLabel[p]; len(having) < count {
				candidates, count = maps.Keys(having), len(having)
			}
		}
		for k := range candidates {
			if o := s.objects[k]; o != nil && o.meta().has(pairs) && !yield(o) {
				return
			}
		}
	}
}
