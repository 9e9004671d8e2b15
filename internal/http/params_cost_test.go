// The race detector changes what is allocated.
//go:build !race

package httpapi

import (
	"flag"
	"net/http"
	"net/url"
	"testing"

	"github.com/podsvc/podsvc/test/cost"
)

func TestAQueryCostsInProportionToItsSize(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	cost.Budget{MaxSize: maxHeader, Base: 64 << 10, PerByte: 400}.Check(t, []string{
		"«a§&»", "«a»=1", "«status=failed&»", "status=«failed,»", "«%»", "limit=«9»", "app_type=«a»", "since=«1s»",
		"selector=«a§,»a", "selector=a+in+(«b§,»b)", "selector=«a»", "selector=«!»", "selector=«a/b/c,»",
	}, func(query []byte) {
		p := paramsOf(&http.Request{URL: &url.URL{RawQuery: string(query)}})
		if words := oneOfEach(p, "status", []string{"queued", "failed"}); len(words) > 1 {
			t.Errorf("each job would be compared with %d words", len(words))
		}
		podSelector(p)
		logRange(p)
		pageSize(p)
		if err := p.err(); err != nil && len(err.Error()) > 8<<10 {
			t.Errorf("an error has %d bytes: %.200s", len(err.Error()), err)
		}
	})
}
