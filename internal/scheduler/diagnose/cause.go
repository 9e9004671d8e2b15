package diagnose

import (
	"strings"
	"time"

	"github.com/podsvc/podsvc/internal/scheduler/spec"
)

// The reasons for which a job fails.
const (
	ImageNotFound     = "ImageNotFound"
	ImagePullDenied   = "ImagePullDenied"
	ImagePullFailed   = "ImagePullFailed"
	StartFailed       = "StartFailed"
	CrashLoop         = "CrashLoop"
	OOMKilled         = "OOMKilled"
	LivenessFailed    = "LivenessFailed"
	StartupFailed     = "StartupFailed"
	HookFailed        = "HookFailed"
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
	ReadinessFailed   = "ReadinessFailed"
	NonZeroExit       = "NonZeroExit"
	Interrupted       = "Interrupted"
	TerminationStuck  = "TerminationStuck"
	TimedOut          = "TimedOut"
)

// Patience is how long a cause is borne with.
type Patience int

// The kinds of patience. Those named after a grace last as long as the request says.
const (
	NoPatience Patience = iota
	GraceImagePull
	GraceUnschedulable
	GraceConfig
	GraceQuota
	// UntilDeadline makes a cause the reason only if it is still there at the job's deadline.
	UntilDeadline
)

// Grace returns the length of a grace, and false for a patience that is none.
func (p Patience) Grace(grace spec.Grace) (time.Duration, bool) {
	seconds := [...]int32{
		GraceImagePull: grace.ImagePull, GraceUnschedulable: grace.Unschedulable,
		GraceConfig: grace.Config, GraceQuota: grace.Quota, UntilDeadline: 0,
	}[p]
	return time.Duration(seconds) * time.Second, p != NoPatience && p != UntilDeadline
}

// NeedsRoom reports whether pods that terminate may cure the fault.
func (p Patience) NeedsRoom() bool { return p == GraceUnschedulable || p == GraceQuota }

// Cause is why a pod, or a job, is not getting anywhere.
type Cause struct {
	// Reason is for programs; Message says what happened and Hint what to do.
	Reason, Message, Hint string
	Patience              Patience

	Container string
	ExitCode  *int32
	// Exits is how often the container has ended since the job began.
	Exits int32
	// Logs says where the container's output may tell more.
	Logs LogSource
	// Lost means that the pod itself was taken away, through no fault of the app.
	Lost bool
	// WantsOutput means that the container's output may change the reason. Give it to Memory.WithOutput.
	WantsOutput bool

	pull bool
	// retrying holds the verdict back: an attempt that may succeed is under way.
	retrying bool
	// until is when the cause lapses by time alone, if it does.
	until time.Time
}

// LogSource is a run of a container.
type LogSource int

// The runs whose output can be read.
const (
	NoLogs LogSource = iota
	CurrentRun
	PreviousRun
)

// Verdict is a cause, weighed.
type Verdict struct {
	// Cause is nil if nothing is wrong. Fatal means that its patience has run out.
	Cause *Cause
	Fatal bool
	// LookAgain is when the verdict may change by time alone; zero for never.
	LookAgain time.Time
	Memory    Memory
}

// Memory is what one look leaves for the next. It need not be stored: without
// it, patience starts afresh.
type Memory struct {
	seen         bool
	earlierExits map[string]int32
	readySince   time.Time
	restarts     int32
	pullErrors   map[string]string

	outputRead             bool
	execErrorOf, execError string

	// The grace that is running, how much of it was spent at the last look, and
	// whether it has been paused since.
	patience Patience
	spent    time.Duration
	lookedAt time.Time
	paused   bool
}

// pausedLookAgain is how often a paused grace asks whether room is still being made.
const pausedLookAgain = time.Second

// Weigh decides whether a cause, which may be nil, has outlasted its patience.
func Weigh(cause *Cause, now time.Time, policy Policy, memory Memory) Verdict {
	verdict := Verdict{Cause: cause, Memory: memory}
	m := &verdict.Memory
	if cause == nil {
		m.patience = NoPatience
		return verdict
	}
	grace, timed := cause.Patience.Grace(policy.Grace)
	if !timed {
		m.patience, verdict.Fatal, verdict.LookAgain = cause.Patience, cause.Patience == NoPatience, cause.until
		return verdict
	}

	switch {
	case m.patience != cause.Patience || m.lookedAt.Before(policy.GracesFrom):
		m.spent = 0
	case !m.paused:
		m.spent += now.Sub(m.lookedAt)
	case cause.Patience == GraceQuota:
		// Nothing tells a ReplicaSet that a quota has room again. It retries at
		// doubling intervals, so its next try may be as far off as the pause was long.
		m.spent -= now.Sub(m.lookedAt)
	}
	m.patience, m.lookedAt, m.paused = cause.Patience, now, policy.MakingRoom && cause.Patience.NeedsRoom()

	switch {
	case m.paused:
		verdict.LookAgain = now.Add(pausedLookAgain)
	case m.spent < grace:
		verdict.LookAgain = now.Add(grace - m.spent)
	default:
		verdict.Fatal = !cause.retrying
	}
	return verdict
}

// Worse reports whether v is a better answer than other to "what went wrong?".
// A failing readiness probe is the weakest, since every other fault brings one.
func (v Verdict) Worse(other Verdict) bool { return v.weight() > other.weight() }

func (v Verdict) weight() int {
	switch {
	case v.Cause == nil:
		return 0
	case v.Fatal:
		return 3
	case v.Cause.Reason == ReadinessFailed:
		return 1
	default:
		return 2
	}
}

// mentions reports whether text contains any of the phrases, which are in lower case.
func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}
