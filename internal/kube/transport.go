package kube

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"
)

type fenceKey struct{}

// WithFence returns a context under which a write is sent only if check
// returns nil just before it, after any wait for a rate limiter.
func WithFence(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, fenceKey{}, check)
}

// transport fences writes, counts requests and tells the Link and the Clock how they went.
type transport struct {
	next  http.RoundTripper
	link  *Link
	clock *Clock
	count func(method, code string)
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if check, ok := request.Context().Value(fenceKey{}).(func() error); ok && request.Method != http.MethodGet {
		if err := check(); err != nil {
			if request.Body != nil {
				_ = request.Body.Close()
			}
			return nil, err
		}
	}

	sent := time.Now()
	response, err := t.next.RoundTrip(request)
	if err != nil {
		t.count(request.Method, "error")
		if !errors.Is(request.Context().Err(), context.Canceled) {
			t.link.failed(sent)
		}
		return nil, err
	}

	t.clock.read(response, sent)
	t.count(request.Method, strconv.Itoa(response.StatusCode))
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		t.link.failed(sent)
	} else {
		t.link.answered(time.Now())
	}
	return response, nil
}
