//go:build clients

package clients

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/podsvc/podsvc/test/clients/fake"
	"github.com/podsvc/podsvc/test/rig"
)

// pauseAfter makes a call as the page does, and returns the milliseconds until it would try again, or 0 for a refusal.
func (p *fakePage) pauseAfter(answer http.HandlerFunc) int {
	p.answer("/v1/call", answer)
	const call = `import("/ui/files/api.js").then((api) => api.call("/v1/call").catch((error) => error instanceof api.Refusal ? 0 : api.pauseAfter(error)))`
	return rig.Must(chromedp.Run(p.ctx, chromedp.Evaluate[int](call, chromedp.EvalAwaitPromise)))(p.t)
}

func TestThePageFollowsTheTableOfAnswers(t *testing.T) {
	p := newFakePage(t)
	p.open("/ui")
	p.shows("shop")
	for _, answer := range fake.Answers(t) {
		if answer.Status == http.StatusUnauthorized {
			continue // That leads to the form for a token, which has tests of its own.
		}
		if pause := p.pauseAfter(answer.ServeHTTP); pause > 0 != answer.Repeat {
			t.Errorf("%+v: the pause is %d ms", answer, pause)
		}
	}
	for header, want := range map[string]int{"40": 40_000, "soon": 2000, "Sat, 01 Jan 2000 00:00:00 GMT": 2000} {
		pause := p.pauseAfter(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", header)
			fake.Problem(http.StatusServiceUnavailable)(w, r)
		})
		if pause != want {
			t.Errorf("Retry-After: %s gives a pause of %d ms", header, pause)
		}
	}
}
