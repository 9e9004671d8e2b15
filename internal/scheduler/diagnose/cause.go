package diagnose

import (
	"errors"
	"time"
)

// The reasons for which a job fails.
const (
	ImageNotFound     = "ImageNotFound"
	ImagePullDenied   = "ImagePullDenied"
	ImagePullFailed   = "ImagePullFailed"
	ImageChanged      = "ImageChanged"
	StartFailed       = "StartFailed"
	CrashLoop         = "CrashLoop"
	OOMKilled         = "OOMKilled"
	LivenessFailed    = "LivenessFailed"
	StartupFailed     = "StartupFailed"
	HookFailed        = "HookFailed"
	Evicted           = "Evicted"
	Unschedulable     = "Unschedulable"
	ConfigMissing     = "ConfigMissing"
	MountFailed       = "MountFailed"
	SandboxFailed     = "SandboxFailed"
	QuotaExceeded     = "QuotaExceeded"
	Rejected          = "Rejected"
	NamespaceNotFound = "NamespaceNotFound"
	NotFound          = "NotFound"
	AlreadyExists     = "AlreadyExists"
	ReleaseConflict   = "ReleaseConflict"
	HistoryUnreadable = "HistoryUnreadable"
	ReadinessFailed   = "ReadinessFailed"
	NonZeroExit       = "NonZeroExit"
	Interrupted       = "Interrupted"
	TerminationStuck  = "TerminationStuck"
	TimedOut          = "TimedOut"
)

// The reasons of warnings about what a release or a deploy replaces, and goes back to.
const (
	AlreadyServing = "AlreadyServing"
	DigestUnknown  = "DigestUnknown"
	PartsDropped   = "PartsDropped"
	SecretKept     = "SecretKept"
	TagMoved       = "TagMoved"
	TagNotChecked  = "TagNotChecked"
)

// Cause is why a pod, or a job, is not getting anywhere.
type Cause struct {
	// Reason is for programs; Message says what happened and Hint what to do.
	Reason, Message, Hint string
	// Fails says when the cause makes a job fail.
	Fails FailTime

	Container string
	ExitCode  *int32
	// Exits is how often the container has ended, or pods have been evicted, since the job began.
	Exits int32
	// Logs says where the container's output may tell more.
	Logs LogSource
	// Lost means that the pod itself was taken away. If it has a controller, that replaces it.
	Lost bool
	// Overuse holds the kubelet's words if it evicted the pod for its own use of disk or memory.
	Overuse string
	// NoRoom means that the cause may end if other pods go.
	NoRoom bool
	// Claims names the volume claims of which one is unbound. Give their events to ExplainClaim.
	Claims []string
	// Events are those of another object than the pod, from which the cause was taken.
	Events []Event
	// WantsOutput means that the container's output may change the reason. Give it to Memory.WithOutput.
	WantsOutput bool

	// pull means that the cause is one of getting the image.
	pull bool
	// retrying keeps the cause from being fatal, because an attempt that may succeed is under way.
	retrying bool
	// until is when the cause lapses by time alone, if it does.
	until time.Time
}

// Error makes a cause the error of a write that cannot be made.
func (c *Cause) Error() string { return c.Reason + ": " + c.Message }

// HasReason reports whether err is, or wraps, a Cause with this reason.
func HasReason(err error, reason string) bool {
	cause, ok := errors.AsType[*Cause](err)
	return ok && cause.Reason == reason
}

// LogSource is a run of a container.
type LogSource int

// The runs whose output can be read.
const (
	NoLogs LogSource = iota
	CurrentRun
	PreviousRun
)
