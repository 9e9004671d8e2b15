package httpapi

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func TestDocsNeedNothingFromOutside(t *testing.T) {
	f := newFixture(t)
	get := func(path string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		f.handler.ServeHTTP(answer, f.request(http.MethodGet, path, ""))
		return answer
	}
	page := get("/docs")
	contains(t, page.Body.String(), `"/openapi.yaml"`)
	contains(t, page.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")
	equal(t, "where /docs/ leads", get("/docs/").Header().Get("Location"), "/docs")

	assets := regexp.MustCompile(`(?:src|href)="([^"]+)"`).FindAllStringSubmatch(page.Body.String(), -1)
	if len(assets) < 3 {
		t.Fatalf("the page loads only %q", assets)
	}
	for _, asset := range assets {
		if !strings.HasPrefix(asset[1], "/docs/") || get(asset[1]).Code != http.StatusOK {
			t.Errorf("podsvc does not serve %s", asset[1])
		}
	}
}
