// Package kinds says what each kind of Kubernetes object is to the judge: how many pods it wants, which
// pods are its current and its older ones, and what it was refused. It does no I/O and gives no verdict.
//
// To add a kind, write its file and add it to All.
package kinds

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// All returns the kinds that can be judged, in the order of a report.
func All() []Kind { return []Kind{deployments(), statefulSets(), daemonSets(), jobs(), pods()} }

// Kind is a kind of object, with the names that kubectl takes for it.
type Kind struct {
	Name, ShortName string
	Resource        schema.GroupVersionResource
	// Adapt takes an object of the resource, as client-go decodes it.
	Adapt func(runtime.Object) Workload
}

// Workload is one object of any kind.
type Workload struct {
	// Object is what is kept of it. Put it into the snapshot that holds its pods.
	snapshot.Object
	StateIn func(snapshot.Snapshot) State
	// FinishedRunAt is when a Job that a CronJob has made, and that has finished, was created; zero for all else.
	FinishedRunAt time.Time
}

// State is what a workload wants and has, in one snapshot.
type State struct {
	Desired int
	// RoleOf sorts the snapshot's pods.
	RoleOf func(*snapshot.Pod) Role
	// Updating means that its controller has yet to replace pods, whatever those that are there show.
	Updating bool
	OnPodEnd OnPodEnd
	// WaitsForOldPod means that it makes no new pod until the one before is gone.
	WaitsForOldPod bool
	// Completed means that it has done its work, and Failure that it has given up.
	Completed bool
	Failure   *judge.Failure

	// Refused is the object whose events may tell why pods are missing; nil if none can.
	Refused *snapshot.Meta
	// Refusal reads those events, oldest first. A wait passes when it began, and one look the zero time.
	Refusal func(events []judge.Event, began time.Time) Refusal
}

// Role is what a pod is to a workload.
type Role int

// A pod is someone else's, or it is of the workload's present template or of an older one.
const (
	NotOwn Role = iota
	Current
	Older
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

// lastEvent returns the newest of the events that has this reason, or the zero value.
func lastEvent(events []judge.Event, reason string) judge.Event {
	for _, event := range slices.Backward(events) {
		if event.Reason == reason {
			return event
		}
	}
	return judge.Event{}
}
