package judge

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
	ConfigUnreadable  = "ConfigUnreadable"
	ReadinessFailed   = "ReadinessFailed"
	NonZeroExit       = "NonZeroExit"
	Interrupted       = "Interrupted"
	TerminationStuck  = "TerminationStuck"
	TimedOut          = "TimedOut"
	MetricFailed      = "MetricFailed"
	// Misconfigured fails no job. It is for a problem that a status or a check finds in an object itself.
	Misconfigured = "Misconfigured"
)

// The reasons of warnings, beside OOMKilled, HistoryUnreadable and ConfigUnreadable.
const (
	NoCanary           = "NoCanary"
	NoMetricData       = "NoMetricData"
	NoPodsStarted      = "NoPodsStarted"
	OutputIncomplete   = "OutputIncomplete"
	OutputLost         = "OutputLost"
	PodNotRemoved      = "PodNotRemoved"
	PreStopFailed      = "PreStopFailed"
	ProbeProvesNothing = "ProbeProvesNothing"
	SidecarFailed      = "SidecarFailed"

	ReleaseCommandNotUndone = "ReleaseCommandNotUndone"
	HistoryFull             = "HistoryFull"
	HistoryNotWritten       = "HistoryNotWritten"
	TypeLeftOut             = "TypeLeftOut"
	VariablesRemoved        = "VariablesRemoved"
	ConfigNotRestored       = "ConfigNotRestored"
	ScheduleNotRestored     = "ScheduleNotRestored"
	NotPruned               = "NotPruned"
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

// The reasons of a check's warnings, beside those of failures.
const (
	ContainerLeft  = "ContainerLeft"
	NoEviction     = "NoEviction"
	NoMetrics      = "NoMetrics"
	NoPodsSelected = "NoPodsSelected"
	PortUndeclared = "PortUndeclared"
)
