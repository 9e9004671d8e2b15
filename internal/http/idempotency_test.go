package httpapi

import (
	"net/http"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/jobs"
)

func TestEveryStartPassesItsKeyOn(t *testing.T) {
	for _, rt := range allRoutes() {
		if rt.status != http.StatusAccepted || strings.HasSuffix(rt.pattern, "/cancel") {
			continue
		}
		f := newFixture(t)
		r := f.example(rt, "shop")
		r.Header.Set(keyHeader, `"release 41"`)
		f.do(r).status(http.StatusAccepted)
		equal(t, rt.pattern, f.jobs.submitted[0].IdempotencyKey, "release 41")
	}
}

func TestBadKeysStartNothing(t *testing.T) {
	f := newFixture(t)
	for _, key := range []string{"clé", "a\tb", strings.Repeat("k", maxKey+1)} {
		f.post(shop+"/deploy", release, keyHeader, key).invalid(keyHeader)
	}
	f.post(shop+"/deploy", release, keyHeader, "a", keyHeader, "b").invalid(keyHeader)
	equal(t, "jobs started", len(f.jobs.submitted), 0)
}

func TestReusedKeyIsNamed(t *testing.T) {
	f := newFixture(t)
	f.jobs.err = jobs.ErrKeyReused
	f.post(shop+"/deploy", release, keyHeader, "used").invalid(keyHeader)
}

func TestClientSendsAKeyOnlyIfItHasOne(t *testing.T) {
	f := newFixture(t)
	_, c := f.serve()
	for i, key := range []string{"", "release-41"} {
		got, err := c.RestartWithResponse(t.Context(), "shop", &client.RestartParams{IdempotencyKey: key}, client.Restart{AppType: "web"})
		if err != nil || got.JSON202 == nil {
			t.Fatalf("key %q: %s, %v", key, got.Body, err)
		}
		equal(t, "key", f.jobs.submitted[i].IdempotencyKey, key)
	}
}

func TestDeleteIsReplayedWhateverBecameOfThePod(t *testing.T) {
	f := newFixture(t)
	remove := func(name, key string) answer {
		return f.do(f.request(http.MethodDelete, shop+"/pods/"+name, "", keyHeader, key))
	}
	f.jobs.job.Kind, f.jobs.job.Target = "terminate", "gone"
	remove("gone", "used").status(http.StatusAccepted).header("Location", jobPath)
	remove("gone", "new").problem(http.StatusNotFound)
	remove("other", "used").invalid(keyHeader)

	// The name has passed to a pod with another UID.
	f.jobs.job.Target, f.jobs.err = podName, jobs.ErrKeyReused
	remove(podName, "used").status(http.StatusAccepted)

	// The key's job removed a process type of that name.
	f.jobs.job.Lock = &jobs.Lock{Name: podName}
	remove(podName, "used").invalid(keyHeader)
}
