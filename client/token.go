package client

import (
	"context"
	"net/http"
)

// WithToken sends a bearer token with every request. For a token that rotates,
// such as a projected one, set the header in a [WithRequestEditorFn] instead.
func WithToken(token string) ClientOption {
	return WithRequestEditorFn(withHeader("Authorization", "Bearer "+token))
}

func withHeader(name, value string) RequestEditorFn {
	return func(_ context.Context, request *http.Request) error {
		request.Header.Set(name, value)
		return nil
	}
}
