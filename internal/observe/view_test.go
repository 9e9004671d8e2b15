package observe

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func pod(name string, revision int, labels map[string]string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: name, UID: types.UID(name), ResourceVersion: fmt.Sprint(revision), Labels: labels,
	}}
}

func trimPod(pod *corev1.Pod) *snapshot.Pod { return snapshot.TrimPod(pod, "") }

func TestAViewWithMoreLabelsThanTheTrieFilesNeedsThemAll(t *testing.T) {
	c, wanted := NewCache(nil, Config{TrimPod: trimPod}), map[string]string{}
	for n := range 2 * maxDepth {
		wanted[fmt.Sprintf("key-%02d", n)] = "x"
	}
	view, almost := c.Open(Selector{Namespace: "shop", Labels: wanted}), maps.Clone(wanted)
	almost[fmt.Sprintf("key-%02d", maxDepth)] = "y"
	c.put(trimPod(pod("almost", 1, almost)))
	c.put(trimPod(pod("exactly", 2, wanted)))
	if pods := view.Sync().Pods; len(pods) != 1 || pods["exactly"] == nil {
		t.Errorf("the view has %v", pods)
	}
	if view.Close(); !c.namespaces["shop"].views.empty() {
		t.Error("the view is still filed")
	}
}

func TestViewsFollowTheCache(t *testing.T) {
	someLabels := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SampledFrom([]string{"", "1", "2"}))
	names := rapid.SampledFrom([]string{"p", "q", "r"})
	rapid.Check(t, func(t *rapid.T) {
		c, world, revision := NewCache(nil, Config{TrimPod: trimPod}), map[string]*corev1.Pod{}, 0
		var views []*View
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				revision++
				p := pod(names.Draw(t, "name"), revision, someLabels.Draw(t, "labels"))
				if old := world[p.Name]; old != nil && rapid.Bool().Draw(t, "same") {
					p.UID = old.UID
				} else {
					p.UID = types.UID(p.ResourceVersion)
				}
				world[p.Name] = p
				c.put(trimPod(p))
			},
			"drop": func(t *rapid.T) {
				name := names.Draw(t, "name")
				delete(world, name)
				c.drop(&snapshot.Meta{Namespace: "shop", Name: name})
			},
			"relist": func(t *rapid.T) {
				delete(world, names.Draw(t, "name"))
				var listed []snapshot.Object
				for _, p := range world {
					listed = append(listed, trimPod(p))
				}
				c.replace("", snapshot.PodKind, listed)
			},
			"open": func(t *rapid.T) {
				name := rapid.OneOf(rapid.Just(""), names).Draw(t, "name")
				views = append(views, c.Open(Selector{Namespace: "shop", Labels: someLabels.Draw(t, "labels"), Pod: name}))
			},
			"check": func(t *rapid.T) {
				for _, v := range views {
					v.Sync()
					want, got := map[types.UID]string{}, map[types.UID]string{}
					for _, p := range world {
						if labels.SelectorFromSet(v.selector.Labels).Matches(labels.Set(p.Labels)) && (v.selector.Pod == "" || v.selector.Pod == p.Name) {
							want[p.UID] = p.ResourceVersion
						}
					}
					for uid, p := range v.objects.Pods {
						got[uid] = fmt.Sprint(p.Revision)
					}
					if !maps.Equal(got, want) {
						t.Fatalf("%+v: got %v, want %v", v.selector, got, want)
					}
				}
			},
		})
		for _, v := range views {
			v.Close()
		}
		if c.replace("", snapshot.PodKind, nil); len(c.namespaces) > 0 {
			t.Fatalf("an empty cache still holds %+v", c.namespaces["shop"])
		}
	})
}

func TestAPodWhoseLabelsChangeNeverLooksGoneToAViewThatStillSelectsIt(t *testing.T) {
	c := NewCache(nil, Config{TrimPod: trimPod})
	relabel := func(revision int) {
		c.put(trimPod(pod("p", revision, map[string]string{"app": "shop", "other": fmt.Sprint(revision)})))
	}
	relabel(1)
	view, done := c.Open(Selector{Namespace: "shop", Labels: map[string]string{"app": "shop"}}), make(chan struct{})
	const last = 20000
	go func() {
		defer close(done)
		for revision := 2; revision <= last; revision++ {
			relabel(revision)
		}
	}()
	defer func() { <-done }()
	for seen := uint64(0); seen < last; {
		held := view.Sync().Pods["p"]
		if held == nil {
			t.Fatalf("the pod was missing after revision %d", seen)
		}
		seen = held.Revision
	}
}

func TestAChangeWakesOnlyTheViewsThatItConcerns(t *testing.T) {
	c := NewCache(nil, Config{TrimPod: trimPod})
	var views []*View
	for n := range 5000 {
		views = append(views, c.Open(Selector{Namespace: "shop", Labels: map[string]string{"type": "web", "version": fmt.Sprint(n)}}))
	}
	c.put(trimPod(pod("p", 1, map[string]string{"app": "shop", "type": "web", "version": "7"})))
	for n, v := range views {
		if woken := len(v.Changed()) > 0; woken != (n == 7) {
			t.Errorf("view %d woken: %v", n, woken)
		}
	}
}

func TestTheCacheDoesNotUndoWhatAJobHasWritten(t *testing.T) {
	c := NewCache(nil, Config{TrimPod: trimPod})
	v := c.Open(Selector{Namespace: "shop", Pod: "p"})
	v.WrotePod(pod("p", 5, nil))
	c.put(trimPod(pod("p", 4, nil)))
	if v.Sync(); v.objects.Pods["p"].Revision != 5 {
		t.Errorf("the view went back to revision %d", v.objects.Pods["p"].Revision)
	}
}

func TestAnEventFindsItsPodByUIDEvenIfItComesFirst(t *testing.T) {
	c := NewCache(nil, Config{TrimPod: trimPod})
	c.attach(podEvent{"shop", "p", "p", judge.Event{Reason: "early"}})
	c.put(trimPod(pod("p", 1, nil)))
	c.attach(podEvent{"shop", "p", "an earlier pod", judge.Event{Reason: "foreign"}})
	c.attach(podEvent{"shop", "p", "p", judge.Event{Reason: "late"}})
	c.put(trimPod(pod("p", 2, nil)))
	if got := c.Pod("shop", "p").Events; !slices.Equal(got, []judge.Event{{Reason: "early"}, {Reason: "late"}}) {
		t.Errorf("%+v", got)
	}
}

func TestAChangeAllocatesNoMoreAmongManyViewsAndPods(t *testing.T) {
	allocations := func(others int) float64 {
		c, revision := NewCache(nil, Config{TrimPod: trimPod}), 0
		for n := range others {
			own := map[string]string{"type": "web", "version": fmt.Sprint(n)}
			c.Open(Selector{Namespace: "shop", Labels: own})
			c.put(trimPod(pod(fmt.Sprint("other", n), 1, own)))
		}
		changed := trimPod(pod("p", 1, map[string]string{"type": "web", "version": "7"}))
		return testing.AllocsPerRun(100, func() {
			revision++
			next := *changed
			next.Revision = uint64(revision)
			c.put(&next)
		})
	}
	if few, many := allocations(10), allocations(5000); many > few || few > 5 {
		t.Errorf("%v allocations among 10, and %v among 5,000", few, many)
	}
}
