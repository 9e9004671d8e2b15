package workload

import (
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podsvc/podsvc/internal/kube"
)

// These match the parts of a refusal that the API server itself writes, at its very start.
// What follows them may be a webhook's or a policy's own text.
var (
	refusedByWebhook = regexp.MustCompile(`^(?:Internal error occurred: failed calling|admission) webhook "([a-z0-9.-]+)"`)
	refusedByPolicy  = regexp.MustCompile(`^secrets "[a-z0-9.-]+" is \w+: :? ?ValidatingAdmissionPolicy '([a-z0-9.-]+)'`)
	refusedByQuota   = regexp.MustCompile(`^secrets "[a-z0-9.-]+" is forbidden: (exceeded quota: [a-z0-9.-]+, requested: \S+, used: \S+, limited: \S+)$`)
)

// secretError is the error of a call about a Secret. Its text never repeats the API
// server's message as a whole, since that may quote the values.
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
	if e.name == "" {
		return fmt.Sprintf("cannot %s Secrets: %s", e.verb, e.why())
	}
	return fmt.Sprintf("cannot %s Secret %s: %s", e.verb, e.name, e.why())
}

func (e *secretError) why() string {
	message := strings.TrimPrefix(e.err.Error(), errRaced.Error()+": ")
	if match := refusedByWebhook.FindStringSubmatch(message); match != nil {
		if strings.HasPrefix(message, "admission") {
			return "admission webhook " + match[1] + " denies it (its words are left out, since they may quote a value)"
		}
		return "admission webhook " + match[1] + " cannot be reached"
	}
	if match := refusedByPolicy.FindStringSubmatch(message); match != nil {
		return "ValidatingAdmissionPolicy " + match[1] + " denies it (its words are left out, since they may quote a value)"
	}
	if match := refusedByQuota.FindStringSubmatch(message); match != nil {
		return match[1]
	}
	switch {
	case strings.Contains(message, "field is immutable"):
		return "it is immutable, so give the change a new version"
	case apierrors.IsRequestEntityTooLargeError(e.err), strings.Contains(message, "data: Too long"), strings.Contains(message, "request is too large"):
		return "it would be too large: a Secret holds at most 1 MiB"
	case strings.Contains(message, "operation does not apply"):
		return "an admission webhook sends a patch that does not apply"
	case strings.Contains(message, "because it is being terminated"):
		return "its namespace is being deleted"
	case strings.Contains(message, "status unknown for quota"):
		return "a ResourceQuota has not been counted yet"
	case apierrors.IsForbidden(e.err) && strings.Contains(message, " cannot "+e.verb+" resource "):
		return "podsvc lacks the right to " + e.verb + " secrets here"
	default:
		return kube.Terse(e.err)
	}
}
