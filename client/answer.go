package client

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	shortestPause   = 500 * time.Millisecond
	maxProblemBytes = 1 << 20
	// firstProxyStatus begins the codes that proxies have made up for a server which they cannot reach.
	firstProxyStatus = 520
)

// errNotPodsvc is the error for a server that answers, but not as podsvc does.
var errNotPodsvc = errors.New("something else answers there")

// Error makes a refusal usable as an error.
func (p *Problem) Error() string {
	text := fmt.Sprintf("podsvc answered %d: %s", p.Status, cmp.Or(p.Detail, http.StatusText(p.Status)))
	for _, field := range p.Errors {
		text += fmt.Sprintf("; %s %s", field.Field, field.Message)
	}
	return text
}

// Unreachable is the error for a podsvc that cannot be reached, or cannot serve.
type Unreachable struct {
	// NeverConnected means that no request can have arrived.
	NeverConnected bool

	url   string
	cause error
}

func (u *Unreachable) Error() string {
	if u.url == "" {
		return fmt.Sprintf("cannot reach podsvc: %v", u.cause)
	}
	return fmt.Sprintf("cannot reach podsvc at %s: %v", u.url, u.cause)
}

// Unwrap returns the last trouble.
func (u *Unreachable) Unwrap() error { return u.cause }

// proxyStatus is the error for an answer that is not podsvc's own. It unwraps to a [*Problem] with the status alone.
type proxyStatus int

func (s proxyStatus) Error() string { return fmt.Sprintf("%d %s", int(s), http.StatusText(int(s))) }
func (s proxyStatus) Unwrap() error { return &Problem{Status: int(s)} }

// mayPass reports whether a later attempt may get a better answer. It is the table in docs/using.md.
func mayPass(status int, fromPodsvc bool) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusInternalServerError, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	case http.StatusBadGateway:
		return !fromPodsvc // podsvc's own says that its account lacks a right, or that a run's input was lost.
	default:
		return status >= firstProxyStatus
	}
}

// refusalOf returns the error of an answer that is no success, and the pause before the next attempt, or 0 if there is to be none.
func refusalOf(response *http.Response) (pause time.Duration, err error) {
	status := response.StatusCode
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxProblemBytes)) // The status says enough.
	problem := new(Problem)
	fromPodsvc := json.Unmarshal(body, problem) == nil && problem.Status == status && problem.Detail != ""
	if mayPass(status, fromPodsvc) {
		pause = max(retryAfter(response.Header.Get("Retry-After")), shortestPause)
	}
	switch {
	case fromPodsvc:
		return pause, problem
	case pause > 0:
		return pause, fmt.Errorf("the answer is %w", proxyStatus(status))
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusRequestEntityTooLarge:
		return 0, &Problem{Status: status, Detail: "a proxy before podsvc answered " + http.StatusText(status)}
	case strings.Contains(string(body), "HTTPS server"):
		return 0, fmt.Errorf("%w, which wants https://", errNotPodsvc)
	default:
		return 0, fmt.Errorf("%w, with %w", errNotPodsvc, proxyStatus(status))
	}
}

// retryAfter reads the header of that name, which has seconds or a date.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	pause, _ := time.ParseDuration(header + "s") // What cannot be read asks for no pause.
	return pause
}

// isWrongServer reports whether err shows that the address is not that of a podsvc which can be trusted.
func isWrongServer(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, errNotPodsvc) || errors.Is(err, http.ErrSchemeMismatch)
}

// isRefusal reports whether podsvc itself has answered with a status.
func isRefusal(err error, status int) bool {
	problem, ok := errors.AsType[*Problem](err)
	return ok && problem.Status == status && problem.Detail != ""
}
