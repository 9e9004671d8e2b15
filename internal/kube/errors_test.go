package kube

import (
	"context"
	"fmt"
	"io"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func answer(code int32) error {
	return fmt.Errorf("wrapped: %w", &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: "hunter2 is invalid"}})
}

func TestIsTransient(t *testing.T) {
	for _, err := range []error{io.ErrUnexpectedEOF, context.DeadlineExceeded, answer(401), answer(408), answer(429), answer(500), answer(504)} {
		if !IsTransient(err) {
			t.Errorf("%#v is not passing", err)
		}
	}
	for _, err := range []error{nil, answer(400), answer(403), answer(404), answer(409), answer(413), answer(422)} {
		if IsTransient(err) {
			t.Errorf("%#v is passing", err)
		}
	}
}

func TestTerseDropsTheServersMessage(t *testing.T) {
	for want, err := range map[string]error{
		"the API server answered 422 Unprocessable Entity": answer(422),
		"unexpected EOF": io.ErrUnexpectedEOF,
	} {
		if got := Terse(err); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
