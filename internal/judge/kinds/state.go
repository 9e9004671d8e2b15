package kinds

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// State is what a workload wants and has, in one snapshot.
type State struct {
	Desired int
	// RoleOf sorts the snapshot's pods.
	RoleOf func(*snapshot.Pod) Role
	// Updating means that its controller has yet to replace pods, whatever those that are there show.
	Updating bool
	OnPodEnd OnPodEnd
	// WaitsFor, if set, reports whether it makes and removes no other pod until this terminating one is gone.
	WaitsFor func(*snapshot.Pod) bool
	// Strands, if set, reports whether a pod is of an earlier template, and is not replaced for as long as it is unwell.
	Strands func(*snapshot.Pod) bool

	// Ends means that it has a piece of work to do, and Completed that it has done that.
	Ends, Completed bool
	// Failure means that it has given that work up. Lost names the part of the work, if it is only one.
	Failure *judge.Failure
	Lost    string
	// Injected, if set, reports whether its template lacks a container.
	Injected func(container string) bool
	// Schedule is set if it runs from time to time. It then has no pods of its own.
	Schedule *Schedule

	// Problem keeps it from getting anywhere, whatever its pods do.
	Problem *judge.Failure
	// Overdue is set once its controller's own deadline has passed. It is the cause, if no pod has one.
	Overdue *judge.Failure
	// Timeout is how long its owner allows a pod to take, or 0. MinReady is how long its controller then waits.
	Timeout, MinReady time.Duration
	// BehindSince is when it was last written, if its own status shows that its controller has work to do; otherwise zero.
	BehindSince time.Time

	// Refused is the object whose events may tell why pods are missing; nil if none can.
	Refused *snapshot.Meta
	// Refusal reads those events, oldest first. A wait passes when it began, and one look the zero time.
	Refusal func(events []judge.Event, began time.Time) Refusal
}

// Role is what a pod is to a workload.
type Role int

// A pod is someone else's, or it is of the workload's present template or of an older one, or it is
// the workload's own but has no bearing on how that stands.
const (
	NotOwn Role = iota
	Current
	Older
	Excused
)

// OnPodEnd is what a workload does about a pod that has ended.
type OnPodEnd int

// It replaces the pod, tries again after a failure as a Job does, or does nothing.
const (
	Replace OnPodEnd = iota
	Retry
	Nothing
)

// Refusal is why the API server does not let a controller create what it needs.
type Refusal struct {
	// Cause is nil if nothing is refused.
	Cause *judge.Failure
	// Since is from when its grace counts, and LastSeen when an event last showed it.
	Since, LastSeen time.Time
}
