package workload

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/kube"
)

// secretError is the error of a call about a Secret. Its text gives only the
// status, since the API server's message may quote the values.
type secretError struct {
	verb, name string
	err        error
}

func secretFailed(verb, name string, err error) error {
	if err == nil {
		return nil
	}
	return &secretError{verb, name, err}
}

func (e *secretError) Unwrap() error { return e.err }

func (e *secretError) Error() string {
	text := fmt.Sprintf("cannot %s Secret %s: %s", e.verb, e.name, kube.Terse(e.err))
	if apierrors.IsForbidden(e.err) {
		text += fmt.Sprintf(" (podsvc needs the right to %s secrets here, and no quota or policy may forbid it)", e.verb)
	}
	return text
}
