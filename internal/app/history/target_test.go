package history

import (
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/build"
)

var digest = "sha256:" + strings.Repeat("a1", 32)

func released(t *testing.T, versions ...string) *History {
	h := &History{}
	for _, version := range versions {
		release(h, entryOf(t, version, ""), 10)
	}
	return h
}

func running(version string) map[string]Template {
	return map[string]Template{"web": {Version: version, Image: "shop:1"}, "worker": {Version: version, Image: "shop:1"}}
}

func versionOf(entry *Entry) string {
	if entry == nil {
		return "none"
	}
	return entry.Release.Version
}

func TestARollbackGoesToTheLastGoodReleaseBeforeTheUnwantedOne(t *testing.T) {
	worker := Template{Version: "v3", Image: "shop:1"}
	for name, c := range map[string]struct {
		now  Situation
		want string
	}{
		"the newest serves":              {Situation{Live: running("v3")}, "v2"},
		"it serves by its digest":        {Situation{Live: map[string]Template{"web": {Version: "v3", Image: "mirror/shop@" + digest}, "worker": worker}}, "v2"},
		"one of its types is terminated": {Situation{Live: map[string]Template{"worker": worker}}, "v2"},
		"all of them are":                {Situation{}, "v3"},
		"a deploy over it":               {Situation{Live: map[string]Template{"web": {Version: "hotfix", Image: "shop:1"}, "worker": worker}}, "v3"},
		"another image set by hand":      {Situation{Live: map[string]Template{"web": {Version: "v3", Image: "shop:2"}, "worker": worker}}, "v3"},
		"a release has since failed":     {Situation{Live: running("v3"), Unwanted: map[string]string{"job-v4": "v4"}}, "v3"},
		"a release has since succeeded":  {Situation{Live: running("v3"), Unwanted: map[string]string{"job-v3": "v3"}}, "v2"},
		"two have":                       {Situation{Live: running("v3"), Unwanted: map[string]string{"job-v2": "v2", "job-v3": "v3"}}, "v1"},
		"a rollback has since succeeded": {Situation{Live: running("v3"), Preceded: true}, "v3"},
	} {
		if got := versionOf(released(t, "v1", "v2", "v3").Target(c.now)); got != c.want {
			t.Errorf("%s: it goes to %s, not %s", name, got, c.want)
		}
	}
}

func TestEachRollbackGoesFurtherBackUntilAVersionIsMadeGoodAgain(t *testing.T) {
	h := released(t, "v1", "v2", "v3")
	goBack := func(to string) {
		h.AbandonAfter(to)
		release(h, h.Find(to), 10)
	}
	next := func() string { return versionOf(h.Target(Situation{Live: running(h.Versions()[0])})) }
	for _, want := range []string{"v2", "v1"} {
		if next() != want {
			t.Fatalf("it goes to %s, not %s", next(), want)
		}
		goBack(want)
	}
	if next() != "none" {
		t.Fatalf("a third goes to %s", next())
	}
	release(h, entryOf(t, "v3", ""), 10)
	release(h, entryOf(t, "v4", ""), 10)
	if next() != "v3" || !h.Find("v2").Abandoned {
		t.Errorf("after v3 was released again, a rollback from v4 goes to %s", next())
	}
}

func TestAVersionStaysTheBuildThatItFirstRan(t *testing.T) {
	h, later := released(t, "v1"), Ran{Image: "shop:1", Build: build.Build{Digest: "sha256:" + strings.Repeat("b2", 32)}}
	h.NoteRelease(entryOf(t, "v1", ""), Job{}, map[string]Ran{"web": later, "worker": later})
	entry := h.Find("v1")
	if got := entry.Digests(); got["web"] != digest || got["worker"] != later.Digest {
		t.Errorf("it has %v", got)
	}
	if entry.BuildOf("release", "shop:1").Digest != digest || entry.BuildOf("release", "tools:1").Known() {
		t.Error("a command must get the build of its own image, and no other")
	}
}

func TestARetryOfTheNewestReleaseChangesNoTarget(t *testing.T) {
	h := released(t, "v1", "v2")
	h.NoteRelease(entryOf(t, "v2", ""), Job{ID: "retry"}, map[string]Ran{})
	for want, unwanted := range map[string]map[string]string{"v1": {"retry": "v2"}, "v2": {"retry": "v2", "job-v3": "v3"}} {
		if got := versionOf(h.Target(Situation{Live: running("v2"), Unwanted: unwanted})); got != want {
			t.Errorf("behind %v, it goes to %s", unwanted, got)
		}
	}
}

func TestAMissingBuildIsLearnedUnlessARollbackHasLostIt(t *testing.T) {
	h, seen := &History{}, Ran{Image: "shop:1", Build: build.Build{Digest: digest}}
	h.NoteRelease(entryOf(t, "v1", ""), Job{}, map[string]Ran{"worker": {Image: "shop:1", Lost: true}})
	h.Learn("v1", "web", Ran{Image: "set-by-hand:1", Build: build.Build{Digest: "other"}})
	h.Learn("v1", "web", seen)
	h.Learn("v1", "worker", seen)
	h.NoteRelease(entryOf(t, "v1", ""), Job{}, map[string]Ran{"worker": seen})
	if got := h.Find("v1").Digests(); len(got) != 1 || got["web"] != digest {
		t.Errorf("it has %v", got)
	}
}
