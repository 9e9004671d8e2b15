//go:build clients

package clients

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
)

const howToSignIn = "send a bearer token, which is in the file /home/ann/.config/podsvc/tokens/127.0.0.1_8080 " + markup

func TestThePageLeavesNothingOfOneVisitorForTheNext(t *testing.T) {
	p := newFakePage(t)
	p.answer(jobPath, value(fakeJob("j1", "run", "running")))
	p.answer(jobPath+"/output", plainAnswer("the customers\n"))
	refuse := problem(http.StatusUnauthorized, howToSignIn)
	signIn := func() {
		t.Helper()
		p.shows("Sign in")
		p.answer(anyPath, nil)
		p.signIn("anns-token")
		p.shows("shop", "Sign out")
	}
	isBlank := func() {
		t.Helper()
		p.lacks("shop", "customers", "Disconnected")
	}

	p.answer(anyPath, refuse)
	p.open("/ui/jobs/j1")
	p.shows("only callers with a token", howToSignIn)
	p.fits("sign-in")
	signIn()
	p.shows("the customers")

	// The token expires during an outage, and podsvc is slow to refuse the next.
	p.answer(anyPath, problem(http.StatusServiceUnavailable, "podsvc is stopping"))
	p.shows("Disconnected")
	p.answer(anyPath, refuse)
	p.shows("does not accept that token")
	isBlank()
	p.answer(anyPath, noAnswer)
	p.signIn("wrong")
	p.shows("Sign out")
	isBlank()

	// Ann signs out on another view, and someone goes back.
	p.answer(anyPath, nil)
	p.do(chromedp.Reload())
	p.shows("the customers")
	p.click("podsvc")
	p.shows("1 healthy")
	p.answer(anyPath, noAnswer)
	p.click("Sign out")
	p.shows("Loading…")
	isBlank()
	evaluate[any](p.browser, "history.back()")
	p.until("the job's address", func(string) bool {
		path, _ := chromedp.Run(p.ctx, chromedp.Evaluate[string]("document.querySelector('main') && location.pathname"))
		return path == "/ui/jobs/j1"
	})
	isBlank()

	// A visitor who has lost the right to see it keeps no title either.
	p.answer(anyPath, refuse)
	p.do(chromedp.Reload())
	signIn()
	p.answer(anyPath, problem(http.StatusNotFound, "there is no such job"))
	p.shows("There is no such job.")
	isBlank()
}
