package registry

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func call(t *testing.T, h http.Handler, method, url, body string, want int) *httptest.ResponseRecorder {
	t.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, url, strings.NewReader(body)))
	if w.Code != want {
		t.Fatalf("%s %s = %d %s, want %d", method, url, w.Code, w.Body, want)
	}
	return w
}

func TestPushInChunksThenPull(t *testing.T) {
	g, digest := New(), digestOf([]byte("one two"))
	call(t, g, "HEAD", "/v2/a/b/blobs/"+digest, "", 404)
	upload := call(t, g, "POST", "/v2/a/b/blobs/uploads/", "", 202).Header().Get("Location")
	upload = call(t, g, "PATCH", upload, "one ", 202).Header().Get("Location")
	blob := call(t, g, "PUT", upload+"?digest="+digest, "two", 201).Header().Get("Location")
	if got := call(t, g, "GET", blob, "", 200).Body.String(); got != "one two" {
		t.Errorf("blob = %q", got)
	}
	call(t, g, "PATCH", upload, "more", 404)

	call(t, g, "PUT", "/v2/a/b/manifests/1", "{}", 201)
	for _, name := range []string{"1", digestOf([]byte("{}"))} {
		if got := call(t, g, "GET", "/v2/a/b/manifests/"+name, "", 200).Body.String(); got != "{}" {
			t.Errorf("manifest %s = %q", name, got)
		}
	}
	call(t, g, "GET", "/v2/a/b/manifests/2", "", 404)
	call(t, g, "GET", "/v2/a/manifests/1", "", 404)
}

func TestAWrongDigestIsRefused(t *testing.T) {
	g, digest := New(), digestOf([]byte("right"))
	call(t, g, "POST", "/v2/a/blobs/uploads/?digest="+digest, "wrong", 400)
	call(t, g, "GET", "/v2/a/blobs/"+digest, "", 404)
}

func TestSlowKeepsItsRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := New(), time.Now()
		w := call(t, Slow(g, 25_000), "GET", "/v2/a/blobs/"+g.putBlob(make([]byte, 100_000)), "", 200)
		if took := time.Since(began); took != 4*time.Second || w.Body.Len() != 100_000 {
			t.Errorf("%d bytes took %v, want 100000 in 4s", w.Body.Len(), took)
		}
	})
}
