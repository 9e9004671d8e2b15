package diagnose

import "regexp"

// quoted matches the names and values that a refusal repeats from the request.
var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// Refusal names the cause when the API server will not create an object, from
// its message as podsvc or a controller got it. It returns nil for a message
// that may be only a passing fault of the server's.
func Refusal(said string) *Cause {
	cause := &Cause{Reason: Rejected, Message: said}
	// Every phrase has a space in it, so no name that is left unquoted can match one.
	switch said := quoted.ReplaceAllString(said, `""`); {
	case mentions(said, "denied the request", "denied request:"):
		cause.Hint = "An admission policy of the cluster refuses this. Change the request to suit it."
	case mentions(said, "exceeded quota:", "status unknown for quota:"):
		cause.Reason, cause.Fails = QuotaExceeded, AfterQuotaGrace
		cause.Hint = "Raise the namespace's ResourceQuota, or ask for less. A rollout needs room for its new pods beside the old ones."
	case mentions(said, "failed calling webhook"):
		cause.Fails = AfterConfigGrace
		cause.Hint = "An admission webhook of the cluster cannot be reached. Mend it, and try again."
	case mentions(said, "error looking up service account"):
		cause.Fails = AfterConfigGrace
		cause.Hint = "The namespace lacks that ServiceAccount. If it is the default one, check the controller manager."
	case mentions(said, "because it is being terminated"):
		cause.Reason = NamespaceNotFound
		cause.Hint = "The namespace is being deleted. Wait until it is gone, and create it again."
	case mentions(said, "not yet ready to handle request"):
		return nil
	case mentions(said, "violates podsecurity"):
		cause.Hint = "Set restricted to true, and run_as_user unless the image has a numeric USER."
	case mentions(said, "failed quota:") && mentions(said, "must specify"):
		cause.Hint = "The namespace's ResourceQuota requires cpu or memory to be set."
	case mentions(said, `is forbidden: user "" cannot `):
		cause.Hint = "Grant that right to the account that the message names."
	case mentions(said, `"" is invalid`, " usage per ", "limit to request ratio", "insufficient quota to",
		"no priorityclass with name", `runtimeclass "" not found`):
		cause.Hint = "Change the request to suit the rule that the message names."
	case mentions(said, "is forbidden"):
		// Admission plugins also answer so when a lookup of their own fails.
		cause.Fails = AfterConfigGrace
		cause.Hint = "The cluster's admission control keeps refusing this. If the message names a rule, change the request to suit it."
	default:
		return nil
	}
	return cause
}
