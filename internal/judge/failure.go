// Package judge holds the words in which podsvc gives a verdict: a Failure with its reason and
// evidence, a Warning, and the limits of a wait. The packages below it reach that verdict, with no I/O:
//
//   - snapshot holds the objects, as plain values
//   - diagnose judges one pod
//   - kinds says what each kind of object wants of its pods
//   - podless judges the objects that have no pods, such as a Service
//   - assess judges a set of pods against a goal
//   - await is the loop that waits for a goal
package judge

import (
	"errors"
	"time"

	"github.com/podsvc/podsvc/internal/phrase"
)

// MaxMessageBytes bounds a message that quotes the cluster.
const MaxMessageBytes = 2 << 10

// Failure says why a pod, or a job, is not getting anywhere. The rule that finds it makes it, a wait adds
// the evidence, and a job adds where it happened. Its JSON is part of the record format.
type Failure struct {
	// Reason is for programs; Message says what happened and Hint what to do.
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// ManifestHint takes the place of a Hint that speaks of podsvc's requests, for an object that someone else has made.
	ManifestHint string `json:"-"`

	// Step and AppType are the step of a release, and the process type, that have failed.
	Step    string `json:"step,omitempty"`
	AppType string `json:"-"`

	Pod       string `json:"pod,omitempty"`
	Container string `json:"container,omitempty"`
	ExitCode  *int32 `json:"exit_code,omitempty"`
	// Events are the pod's last, and then those of another object from which the failure was taken.
	Events  []Event `json:"events,omitempty"`
	LogTail string  `json:"log_tail,omitempty"`

	// Fails says when it ends a wait. Until then it only holds the wait up.
	Fails FailTime `json:"-"`
	Clues `json:"-"`
}

// Clues are what a rule tells the goals and the wait about a failure. No caller sees them.
type Clues struct {
	// Exits is how often the container has ended, or pods have been evicted, since the job began.
	Exits int32
	// Outlook says what follows if the failure goes on, where a goal has a rule of its own for that.
	Outlook string
	// Logs says where the container's output may tell more.
	Logs LogSource
	// WantsOutput means that this output may change the reason.
	WantsOutput bool
	// Lost means that the pod itself was taken away. If it has a controller, that replaces it.
	Lost bool
	// Overuse holds the kubelet's words if it evicted the pod for its own use of disk or memory.
	Overuse string
	// NoRoom means that the failure may end if other pods go.
	NoRoom bool
	// Claims names the volume claims of which one is unbound. Their events may say why.
	Claims []string
	// OfPull means that the image cannot be had.
	OfPull bool
	// Retrying keeps the failure from ending a wait, because an attempt that may succeed is under way.
	Retrying bool
	// LapsesAt is when the failure ends by time alone, if it does.
	LapsesAt time.Time
}

// LogSource is a run of a container.
type LogSource int

// The runs whose output can be read.
const (
	NoLogs LogSource = iota
	CurrentRun
	PreviousRun
)

// Warning is something that a caller should know, although it fails no job. Its JSON is part of the record format.
type Warning struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Step names the step of a job that has warned, if one has.
	Step string `json:"step,omitempty"`
}

func (f *Failure) Error() string { return f.Reason + ": " + f.Message }

// FailureOf returns a copy of the Failure that err is or wraps, as callers may see it, or nil.
func FailureOf(err error) *Failure {
	found, ok := errors.AsType[*Failure](err)
	if !ok {
		return nil
	}
	shown := *found
	shown.Message, shown.Fails, shown.Clues = phrase.Clip(found.Message, MaxMessageBytes), AtOnce, Clues{}
	return &shown
}

// HasReason reports whether err is, or wraps, a Failure with this reason.
func HasReason(err error, reason string) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && failure.Reason == reason
}

// IgnoreFailure returns nil for a Failure, and any other error as it is.
func IgnoreFailure(err error) error {
	if _, failed := errors.AsType[*Failure](err); failed {
		return nil
	}
	return err
}
