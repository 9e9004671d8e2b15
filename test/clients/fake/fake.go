// Package fake stands in for podsvc, and for a proxy before it, in the tests of its clients.
package fake

import (
	_ "embed" // for the table
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/iotest"
)

//go:embed answers.json
var table []byte

// Answer is a row of the table in docs/using.md, which every client must follow. Status 0 is no answer at all.
type Answer struct {
	Status int
	From   string
	Repeat bool
}

// Answers returns the whole table.
func Answers(t testing.TB) (answers []Answer) {
	if err := json.Unmarshal(table, &answers); err != nil {
		t.Fatal(err)
	}
	return answers
}

func (a Answer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case a.Status == 0:
		panic(http.ErrAbortHandler)
	case a.From == "podsvc":
		Problem(a.Status)(w, r)
	default:
		Reply(a.Status, "text/html", "<h1>A proxy</h1>")(w, r)
	}
}

// Reply gives a fixed answer.
func Reply(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// JSON is a success.
func JSON(body string) http.HandlerFunc { return Reply(http.StatusOK, "application/json", body) }

// Problem is a refusal of podsvc's own.
func Problem(status int) http.HandlerFunc {
	return Reply(status, "application/problem+json", fmt.Sprintf(`{"status": %d, "detail": "podsvc says no"}`, status))
}

// InTurn gives each of its answers once, and then keeps to the last.
func InTurn(answers ...http.Handler) http.HandlerFunc {
	var calls atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		answers[min(int(calls.Add(1)), len(answers))-1].ServeHTTP(w, r)
	}
}

// InMemory is an HTTP client that calls a handler, with no network. If the handler panics
// with http.ErrAbortHandler, the connection breaks after what it has written.
type InMemory struct{ http.Handler }

// Do makes one call.
func (m InMemory) Do(request *http.Request) (response *http.Response, err error) {
	recorder := httptest.NewRecorder()
	defer func() {
		switch cause := recover(); {
		case cause == nil:
		case cause != any(http.ErrAbortHandler):
			panic(cause)
		case recorder.Body.Len() == 0:
			err = io.ErrUnexpectedEOF
		default:
			response = recorder.Result()
			response.Body = io.NopCloser(io.MultiReader(response.Body, iotest.ErrReader(io.ErrUnexpectedEOF)))
		}
	}()
	m.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}
