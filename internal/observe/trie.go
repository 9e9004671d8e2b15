package observe

// maxDepth bounds the memory that one view takes in the trie, since a selector may have thousands of labels.
const maxDepth = 6

// trie files views under their sorted selectors. Finding those that match an
// object costs what the object's labels and the matches do, however many other
// views there are.
type trie struct {
	views    map[*View]struct{}
	children map[label]*trie
}

func (t *trie) empty() bool { return len(t.views) == 0 && len(t.children) == 0 }

func (t *trie) add(selector []label, view *View) {
	for _, p := range selector[:min(len(selector), maxDepth)] {
		if t.children == nil {
			t.children = map[label]*trie{}
		}
		if t.children[p] == nil {
			t.children[p] = &trie{}
		}
		t = t.children[p]
	}
	if t.views == nil {
		t.views = map[*View]struct{}{}
	}
	t.views[view] = struct{}{}
}

func (t *trie) remove(selector []label, view *View) {
	if selector = selector[:min(len(selector), maxDepth)]; len(selector) == 0 {
		delete(t.views, view)
		return
	}
	child := t.children[selector[0]]
	child.remove(selector[1:], view)
	if child.empty() {
		delete(t.children, selector[0])
	}
}

// visit calls found for each view whose selector, as far as it is filed, is a subset of the sorted labels.
func (t *trie) visit(labels []label, found func(*View)) {
	for view := range t.views {
		found(view)
	}
	for i, p := range labels {
		if child := t.children[p]; child != nil {
			child.visit(labels[i+1:], found)
		}
	}
}
