package snapshot

import "time"

// Controller is an object that makes its pods itself, with no ReplicaSet: a StatefulSet, a DaemonSet or a Job.
type Controller struct {
	Meta
	Created time.Time
	// Desired is how many pods it wants to have now.
	Desired int32
	// Updating means that it still has pods to replace, or has not seen its latest spec.
	Updating bool
}

// Job is a Kubernetes Job.
type Job struct {
	Controller
	Complete bool
	// FailureReason and FailureMessage are set once it has given up.
	FailureReason, FailureMessage string
}
