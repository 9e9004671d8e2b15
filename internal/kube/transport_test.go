package kube

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// canned answers every request with a status or, for 0, with an error.
type canned struct{ status, requests int }

func (c *canned) RoundTrip(*http.Request) (*http.Response, error) {
	c.requests++
	if c.status == 0 {
		return nil, errors.New("connection refused")
	}
	return &http.Response{StatusCode: c.status, Body: http.NoBody}, nil
}

func send(ctx context.Context, through http.RoundTripper, method string) error {
	response, err := through.RoundTrip((&http.Request{Method: method}).WithContext(ctx))
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestFenceStopsWritesAndLetsReadsPass(t *testing.T) {
	server, lapsed := &canned{status: http.StatusOK}, errors.New("lapsed")
	through := &transport{next: server, link: &Link{}, clock: &Clock{}, count: func(string, string) {}}
	closed, open := WithFence(t.Context(), func() error { return lapsed }), WithFence(t.Context(), func() error { return nil })
	for _, method := range []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if err := send(closed, through, method); !errors.Is(err, lapsed) || server.requests != 0 {
			t.Fatalf("%s gave %v, with %d requests sent", method, err, server.requests)
		}
	}
	if err := errors.Join(send(closed, through, http.MethodGet), send(open, through, http.MethodPut)); err != nil || server.requests != 2 {
		t.Errorf("got %v, with %d requests sent", err, server.requests)
	}
}

func TestRequestsAreCountedAndTellOfOutages(t *testing.T) {
	for _, each := range []struct {
		status   int
		canceled bool
		code     string
		outage   bool
	}{
		{status: 0, code: "error", outage: true},
		{status: 0, canceled: true, code: "error"},
		{status: 503, code: "503", outage: true},
		{status: 429, code: "429", outage: true},
		{status: 404, code: "404"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var counted []string
			server := &canned{status: each.status}
			through := &transport{next: server, link: &Link{}, clock: &Clock{}, count: func(method, code string) { counted = append(counted, method+" "+code) }}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if each.canceled {
				cancel()
			}
			_ = send(ctx, through, http.MethodPut)
			time.Sleep(minOutage)
			server.status = http.StatusOK
			_ = send(t.Context(), through, http.MethodGet)

			if outage := !through.link.Recovered().IsZero(); outage != each.outage || !slices.Equal(counted, []string{"PUT " + each.code, "GET 200"}) {
				t.Errorf("%+v: outage is %t, and counted are %q", each, outage, counted)
			}
		})
	}
}
