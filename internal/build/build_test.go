package build

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

var digest = "sha256:" + strings.Repeat("a1", 32)

func TestEachRuntimesImageIDIsRead(t *testing.T) {
	for imageID, want := range map[string]Build{
		"registry.example.com:5000/shop@" + digest:      {digest, true},
		"docker-pullable://shop@" + digest:              {digest, true},
		"docker://" + digest:                            {digest, false},
		digest:                                          {digest, false},
		"docker.io/library/import-2026-03-02@" + digest: {digest, false},
		"":                {},
		"shop:1":          {},
		"shop@sha256:x y": {},
	} {
		if got := FromImageID(imageID); got != want || !got.Valid() {
			t.Errorf("%q reads as %+v", imageID, got)
		}
	}
}

func TestOnlyWhatANodeCanPullIsPinned(t *testing.T) {
	other := "shop@sha256:" + strings.Repeat("b2", 32)
	for _, c := range []struct {
		build       Build
		policy      corev1.PullPolicy
		image, want string
	}{
		{Build{digest, true}, "", "localhost:5000/team/shop:latest", "localhost:5000/team/shop@" + digest},
		{Build{digest, true}, corev1.PullAlways, "localhost:5000/shop", "localhost:5000/shop@" + digest},
		{Build{digest, true}, "", other, other},
		{Build{digest, true}, corev1.PullNever, "shop:1", "shop:1"},
		{Build{digest, false}, "", "shop:1", "shop:1"},
		{Build{}, "", "shop:1", "shop:1"},
	} {
		if got := c.build.Pin(c.image, c.policy); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestATagIsFollowedAsKubernetesPullsIt(t *testing.T) {
	for _, c := range []struct {
		image  string
		policy corev1.PullPolicy
		want   bool
	}{
		{"shop", "", true}, {"localhost:5000/shop", "", true}, {"shop:latest", "", true}, {"shop:1", corev1.PullAlways, true},
		{"shop:1", "", false}, {"shop:latest", corev1.PullIfNotPresent, false}, {"shop:latest@" + digest, corev1.PullAlways, false},
	} {
		if FollowsTag(c.image, c.policy) != c.want {
			t.Errorf("%+v", c)
		}
	}
	if Tag("shop") != Tag("docker.io/library/shop:latest") || Tag("shop:1") == Tag("shop:2") {
		t.Error("two spellings of one tag must be the same, and no others")
	}
}
