package client

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podsvc/podsvc/test/clients/fake"
)

// calling returns a Retrier whose calls get the answers in turn. Use it in a synctest bubble.
func calling(answers ...http.Handler) *Retrier {
	api, _ := NewClient("http://127.0.0.1", WithHTTPClient(fake.InMemory{Handler: fake.InTurn(answers...)}))
	return &Retrier{API: api, RetryFor: time.Minute}
}

func getJob(t *testing.T, r *Retrier) error {
	_, err := Call[Job](t.Context(), r, func(ctx context.Context) (*http.Response, error) { return r.API.GetJob(ctx, "j", nil) })
	return err
}

func plainText(text string) http.HandlerFunc { return fake.Reply(http.StatusOK, "text/plain", text) }

func cutAfter(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		plainText(text)(w, r)
		panic(http.ErrAbortHandler)
	}
}

func TestEveryKindOfCallFollowsTheTable(t *testing.T) {
	const job = `{"status": "succeeded"}`
	synctest.Test(t, func(t *testing.T) {
		for _, answer := range fake.Answers(t) {
			errs := map[string]error{"Call": getJob(t, calling(answer, fake.JSON(job)))}
			_, errs["WaitForJob"] = (&ClientWithResponses{calling(answer, fake.JSON(job)).API}).WaitForJob(t.Context(), "j")
			stream := fake.Reply(http.StatusOK, eventStream, "event: job\ndata: "+job+"\n\n")
			for _, err := range (&ClientWithResponses{calling(answer, stream).API}).WatchJobs(t.Context(), nil) {
				errs["WatchJobs"] = err
				break
			}
			errs["FollowOutput"] = calling(answer, endOfOutput("0", "one two", "7")).FollowOutput(t.Context(), "j", new(strings.Builder))
			errs["FollowAppLog"] = calling(answer, plainText("")).FollowAppLog(t.Context(), "shop", GetAppLogParams{}, nil)
			for call, err := range errs {
				problem, refused := errors.AsType[*Problem](err)
				if answer.Repeat && err != nil || !answer.Repeat && (!refused || problem.Status != answer.Status) {
					t.Errorf("%s after %+v: %v", call, answer, err)
				}
			}
		}
	})
}

func TestRetryAfterIsWaitedOutUnlessItIsBeyondTheLimit(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"40": 40 * time.Second, "Sat, 01 Jan 2000 00:00:20 GMT": 20 * time.Second, // A bubble's clock starts at that midnight.
		"": shortestPause, "soon": shortestPause, "-3": shortestPause, "61": 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := getJob(t, calling(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Retry-After", header)
				fake.Problem(http.StatusServiceUnavailable)(w, r)
			}), fake.JSON("{}")))
			if time.Since(began) != want || (err != nil) != (want == 0) {
				t.Errorf("%q: %v after %s", header, err, time.Since(began))
			}
		})
	}
}

func TestWhatCountsAsUnreachable(t *testing.T) {
	for name, c := range map[string]struct {
		answer      http.Handler
		unreachable bool
	}{
		"podsvc stays away":    {fake.Problem(503), true},
		"a proxy stays full":   {fake.Answer{Status: 429}, true},
		"another server":       {fake.Reply(200, "text/html", "<h1>"), true},
		"another API":          {fake.Reply(404, "application/json", `{"detail": "Not Found"}`), true},
		"a redirect":           {fake.Answer{Status: 302}, true},
		"podsvc stays full":    {fake.Problem(429), false},
		"podsvc lacks a right": {fake.Problem(502), false},
		"a proxy says no":      {fake.Answer{Status: 403}, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			if err := getJob(t, calling(c.answer)); err == nil || errors.As(err, new(*Unreachable)) != c.unreachable {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

func TestAnAddressThatHasNeverAnsweredIsGivenUpSooner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := calling(fake.JSON("{}"))
		r.FirstRetryFor = 2 * time.Second
		tryFor := func() time.Duration {
			began := time.Now()
			_, _ = Call[Job](t.Context(), r, func(context.Context) (*http.Response, error) {
				return nil, &net.OpError{Op: "dial", Err: errors.New("refused")}
			})
			return time.Since(began)
		}
		if first, err, later := tryFor(), getJob(t, r), tryFor(); first != r.FirstRetryFor || err != nil || later != r.RetryFor {
			t.Errorf("it tries for %s and then for %s: %v", first, later, err)
		}
	})
}

func TestALogRepeatsNoLineAndSplitsNone(t *testing.T) {
	const a, b, c = "web 2026-01-01T00:00:01Z a\n", "worker 2026-01-01T00:00:00Z b\n", "web 2026-01-01T00:00:02Z  c\n"
	synctest.Test(t, func(t *testing.T) {
		var got []string
		r := calling(cutAfter(a+a+"wor"), plainText(b+a+a+c+"[podsvc: a note]\n"))
		err := r.FollowAppLog(t.Context(), "shop", GetAppLogParams{}, func(line AppLogLine) error {
			got = append(got, line.Text)
			return nil
		})
		if strings.Join(got, ",") != "a,a,b, c,[podsvc: a note]" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
