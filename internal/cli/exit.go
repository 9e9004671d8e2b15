package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/internal/cli/display"
)

// The exit codes, beside 0 and that of a run's command.
const (
	exitFailed      = 1
	exitWrongCall   = 2
	exitUnreachable = 3
	exitUnsettled   = 4
	exitInterrupted = 130
)

// exitCode is the error of a verb that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// verbFailed is the error of a verb that was called rightly, and has not done what it should.
type verbFailed struct{ error }

// errorWithAdvice is an error with lines that say what to do next.
type errorWithAdvice struct {
	error
	advice string
}

func (e errorWithAdvice) Unwrap() error { return e.error }

// Report writes a verb's error and what to do about it, and returns the exit code.
func Report(stderr io.Writer, err error) int {
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	code, message := explain(err)
	if more, ok := errors.AsType[errorWithAdvice](err); ok {
		message += "\n" + more.advice
	}
	display.NewScreen(stderr, os.Getenv).Say("podsvc: %s", message)
	return code
}

func explain(err error) (code int, message string) {
	if errors.As(err, new(verbFailed)) {
		return exitFailed, err.Error()
	}
	if errors.Is(err, context.Canceled) {
		return exitInterrupted, "interrupted"
	}
	if errors.Is(err, check.ErrUnreachable) {
		return exitUnreachable, err.Error() + "\nCheck that the cluster is up, and choose another with --context or --kubeconfig."
	}
	if unreachable, ok := errors.AsType[*client.Unreachable](err); ok {
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return exitUnreachable, err.Error() + "\nPass the certificate of its CA with --ca-file, and use a host name that its certificate has."
		}
		if unreachable.NeverConnected {
			return exitUnreachable, err.Error() + "\nSet its address with --server or PODSVC_SERVER, or start one with \"podsvc serve\"."
		}
		return exitUnreachable, err.Error()
	}
	// The error of a podsvc that stays full says more than its Problem: why the verb has stopped trying.
	if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Status != http.StatusTooManyRequests {
		return exitWrongCall, explainRefusal(problem)
	}
	return exitWrongCall, strings.TrimSpace(err.Error())
}

func explainRefusal(problem *client.Problem) string {
	switch {
	case len(problem.Errors) > 0:
		message := "the request was refused, and nothing has changed:"
		for _, field := range problem.Errors {
			message += "\n  " + field.Field + " " + field.Message
		}
		return message
	case problem.Status == http.StatusUnauthorized:
		return problem.Detail + "\nPass a valid token with --token-file or --token, or set PODSVC_TOKEN."
	case problem.Status == http.StatusForbidden:
		return problem.Detail + "\nCheck the app's name (-n), or have the cluster's operator grant you that right."
	case strings.Contains(problem.Detail, "no such route"):
		return "the server has no such route\nCheck that --server ends with the host and port, and that the server is no older than this podsvc."
	default:
		return problem.Detail
	}
}
