package diagnose

// Refusal names the cause when the API server will not create an object, from
// its message as podsvc or a controller got it. It returns nil for a message
// that may be only a passing fault of the server's.
func Refusal(said string) *Cause {
	cause := &Cause{Reason: Rejected, Message: said}
	switch {
	case mentions(said, "denied the request", "denied request"):
		cause.Hint = "An admission policy of the cluster refuses this. Change the request to suit it."
	case mentions(said, "exceeded quota", "status unknown for quota"):
		cause.Reason, cause.Patience = QuotaExceeded, GraceQuota
		cause.Hint = "Raise the namespace's ResourceQuota, or ask for less. A rollout needs room for its new pods beside the old ones."
	case mentions(said, "failed calling webhook"):
		cause.Patience = GraceConfig
		cause.Hint = "An admission webhook of the cluster cannot be reached. Mend it, and try again."
	case mentions(said, "error looking up service account", "serviceaccount \"default\" not found"):
		cause.Patience = GraceConfig
		cause.Hint = "The namespace has no default ServiceAccount. Check the controller manager."
	case mentions(said, "because it is being terminated"):
		cause.Reason = NamespaceNotFound
		cause.Hint = "The namespace is being deleted. Wait until it is gone, and create it again."
	case mentions(said, "not yet ready to handle request", "timeout", "timed out", "try again"):
		return nil
	case mentions(said, "violates podsecurity"):
		cause.Hint = "Set restricted to true, and run_as_user unless the image has a numeric USER."
	case mentions(said, "failed quota"):
		cause.Hint = "The namespace's ResourceQuota requires cpu or memory to be set."
	case mentions(said, "is forbidden: user ") && mentions(said, " cannot "):
		cause.Hint = "Grant that right to the account that the message names."
	case mentions(said, "is forbidden", "is invalid"):
		cause.Hint = "Change the request to suit the rule that the message names."
	default:
		return nil
	}
	return cause
}
