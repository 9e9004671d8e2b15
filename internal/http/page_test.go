package httpapi

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAnAddressOfThePageMayEndInASlash(t *testing.T) {
	f := newFixture(t)
	for path, want := range map[string]string{
		"/ui/": "/ui", "/ui/apps/": "/ui", "/ui/apps/shop/": "/ui/apps/shop", "/ui/jobs/?status=failed": "/ui/jobs?status=failed", "/ui/jobs/7/": "/ui/jobs/7",
	} {
		answer := httptest.NewRecorder()
		f.handler.ServeHTTP(answer, f.request(http.MethodGet, path, ""))
		equal(t, "where "+path+" leads", answer.Header().Get("Location"), want)
	}
}
