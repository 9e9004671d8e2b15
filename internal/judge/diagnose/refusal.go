package diagnose

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podsvc/podsvc/internal/judge"
)

var (
	// quoted matches the names and values that a refusal repeats from the request.
	quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)
	// refusalPrefix matches how controllers and the API server introduce a refusal.
	refusalPrefix = regexp.MustCompile(`^(\(combined from similar events\): )?(Error creating( job)?: |[cC]reate [pP]od \S+ in StatefulSet \S+ failed error: |Failed to create new replica set "[^"]*": )?` +
		`([a-z.]+ "[^"]*" is forbidden: )?(Internal error occurred: )?`)
	// howToComply matches the advice that Pod Security adds to each rule that it names.
	howToComply = regexp.MustCompile(` \([^()]*\)`)
)

// IsDenial reports whether a message is that of an admission webhook or policy that has
// said no. A webhook may give its denial any status code, even that of an outage.
func IsDenial(said string) bool {
	return mentions(quoted.ReplaceAllString(said, `""`), "denied the request", "denied request:")
}

// IsOutage reports whether a message says that the API server or its storage was too slow
// or too busy. That says nothing about the request, whatever the status code.
func IsOutage(said string) bool {
	said = quoted.ReplaceAllString(said, `""`)
	return !IsDenial(said) && !mentions(said, "failed calling webhook") && mentions(said,
		// Each phrase has a space in it, so that no field's name or path can match one.
		"not yet ready to handle request", "timed out", "i/o timeout", "timeout: request", "timeout exceeded", "deadline exceeded",
		"could not be completed at this time", "too many requests", "unable to handle the request",
		"connection refused", "connection reset", "connection lost", "leader changed", "no leader", "shutting down")
}

// ServerError is the cause for an error that the API server keeps giving, and that Refusal does not know.
func ServerError(said string) *judge.Failure {
	return &judge.Failure{
		Reason: judge.Rejected, Fails: judge.AfterConfigGrace, Message: "the API server keeps failing the request: " + refusalPrefix.ReplaceAllString(said, ""),
		Hint: "The cluster cannot process or store this. If it is too large, send less; otherwise have the cluster's admission webhooks checked.",
	}
}

// Refusal names the cause when the API server will not create an object, from its message
// as podsvc or a controller got it. It returns nil for a message that it does not know.
func Refusal(said string) *judge.Failure {
	cause := &judge.Failure{Reason: judge.Rejected, Message: refusalPrefix.ReplaceAllString(said, "")}
	// Every phrase has a space in it, so no name that is left unquoted can match one.
	switch said := quoted.ReplaceAllString(said, `""`); {
	case IsDenial(said):
		cause.Hint = "An admission policy of the cluster refuses this. Change the request to suit it."
		cause.ManifestHint = "An admission policy of the cluster refuses this. Change the manifest to suit it."
	case mentions(said, "exceeded quota:", "status unknown for quota:"):
		cause.Reason, cause.Fails, cause.NoRoom = judge.QuotaExceeded, judge.AfterQuotaGrace, true
		cause.Hint = "Raise the namespace's ResourceQuota, or ask for less. A rollout needs room for its new pods beside the old ones."
	case mentions(said, "failed calling webhook"):
		cause.Fails = judge.AfterConfigGrace
		cause.Hint = "An admission webhook of the cluster cannot be reached. Have it fixed, and try again."
	case mentions(said, "error looking up service account") && mentions(said, "/default: serviceaccount"):
		// Kubernetes makes this one itself, but after an outage its controllers can lag by a minute.
		cause.Fails = judge.AtDeadline
		cause.Hint = "Kubernetes has not made the namespace's default ServiceAccount. Have the controller manager checked."
	case mentions(said, "error looking up service account"):
		cause.Fails = judge.AfterConfigGrace
		cause.Hint = "The namespace lacks that ServiceAccount. Create it, or name another."
	case mentions(said, "because it is being terminated"):
		cause.Reason = judge.NamespaceNotFound
		cause.Hint = "The namespace is being deleted. Wait until it is gone, and create it again."
	case mentions(said, "not yet ready to handle request"):
		return nil
	case mentions(said, "violates podsecurity"):
		cause.Message = "the pod " + howToComply.ReplaceAllString(cause.Message, "")
		cause.Hint = "This namespace takes only pods without privileges. Ask for that (restricted), and for a user (run_as_user) unless the image has a numeric USER."
		cause.ManifestHint = "This namespace takes only pods without privileges. Ask for that (securityContext), and for a user (runAsUser) unless the image has a numeric USER."
	case mentions(said, "failed quota:") && mentions(said, "must specify"):
		cause.Hint = "The namespace's ResourceQuota requires cpu or memory to be set."
	case mentions(said, `is forbidden: user "" cannot `):
		cause.Hint = "Grant that right to the account that the message names."
	case mentions(said, `"" is invalid`, " usage per ", "limit to request ratio", "insufficient quota to",
		"no priorityclass with name", `runtimeclass "" not found`):
		cause.Hint = "Change the request to suit the rule that the message names."
		cause.ManifestHint = "Change the manifest to suit the rule that the message names."
	case mentions(said, "is forbidden"):
		// Admission plugins also answer so when a lookup of their own fails.
		cause.Fails = judge.AfterConfigGrace
		cause.Hint = "The cluster's admission control keeps refusing this. If the message names a rule, change the request to suit it."
		cause.ManifestHint = "The cluster's admission control keeps refusing this. If the message names a rule, change the manifest to suit it."
	default:
		return nil
	}
	return cause
}

// ControllerRefusal returns the cause for what the API server has told a controller, or nil for "".
func ControllerRefusal(said string) *judge.Failure {
	if cause := Refusal(said); cause != nil || said == "" {
		return cause
	}
	cause := ServerError(said)
	if IsOutage(said) {
		cause.Reason, cause.Fails = judge.TimedOut, judge.AtDeadline
		cause.Hint = "The API server was too busy to create the pods. Try again."
	}
	return cause
}

var quotaAmounts = regexp.MustCompile(`requested: (\S+), used: \S+, limited: (\S+)`)

// ExceedsWholeQuota reports whether a quota's refusal shows that the object would not fit even if nothing else
// used the quota. A limit of 0 does not count, since that is how a namespace is closed for a while.
func ExceedsWholeQuota(said string) bool {
	found := quotaAmounts.FindStringSubmatch(said)
	if found == nil {
		return false
	}
	limits := amountsOf(found[2])
	for name, requested := range amountsOf(found[1]) {
		if limit := limits[name]; !limit.IsZero() && requested.Cmp(limit) > 0 {
			return true
		}
	}
	return false
}

// amountsOf reads a list such as "limits.memory=1Gi,pods=1".
func amountsOf(list string) map[string]resource.Quantity {
	amounts := map[string]resource.Quantity{}
	for pair := range strings.SplitSeq(list, ",") {
		name, text, _ := strings.Cut(pair, "=")
		if amount, err := resource.ParseQuantity(text); err == nil {
			amounts[name] = amount
		}
	}
	return amounts
}
