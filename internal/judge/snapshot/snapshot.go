// Package snapshot trims pods, Deployments and ReplicaSets to what podsvc keeps of them,
// as plain values. Package assess judges them.
//
// They are shared and trimmed: never change one, and never write it back.
package snapshot

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
)

// Snapshot is the objects that concern one wait, at one moment.
type Snapshot struct {
	Pods map[types.UID]*Pod
	// Deployments and ReplicaSets are nil if only pods were asked for.
	Deployments map[types.UID]*Deployment
	ReplicaSets map[types.UID]*ReplicaSet
	// Workloads holds objects of any kind as package kinds has adapted them, where a goal is about those.
	Workloads map[types.UID]Object

	// Changed lists the pods that have come, changed or gone since the last snapshot. A UID may repeat.
	Changed []types.UID
	// Siblings are further pods that compete with Pods for room on the nodes.
	Siblings []*Pod
	// OthersRoom is set while a pod lacks room, if other workloads roll out beside this one.
	OthersRoom Room
	// OthersQuietAt is when those will have been quiet for long enough since a new pod last exited. It is nil if there are none.
	OthersQuietAt *time.Time
	// Recovered is when the wait's last outage or takeover ended; zero if it has had none.
	Recovered time.Time
	// OutageEnded is when the API server last came back, or may have, even if that was before the wait; zero for never.
	OutageEnded time.Time
	// NodesAddedAt is when an autoscaler was last seen adding nodes to the cluster; zero for never.
	NodesAddedAt time.Time
}

// Room says whether pods are about to make room, and when they last have; zero for never.
type Room struct {
	Coming bool
	MadeAt time.Time
}

// Of returns the first snapshot of some objects.
func Of(objects ...Object) Snapshot {
	s := Snapshot{Pods: map[types.UID]*Pod{}, Deployments: map[types.UID]*Deployment{}, ReplicaSets: map[types.UID]*ReplicaSet{}}
	for _, o := range objects {
		s.Put(o)
	}
	return s
}

// Put adds an object, or replaces its earlier version.
func (s *Snapshot) Put(o Object) {
	switch o := o.(type) {
	case *Pod:
		s.Pods[o.UID], s.Changed = o, append(s.Changed, o.UID)
	case *Deployment:
		s.Deployments[o.UID] = o
	case *ReplicaSet:
		s.ReplicaSets[o.UID] = o
	default:
		if s.Workloads == nil {
			s.Workloads = map[types.UID]Object{}
		}
		s.Workloads[o.Metadata().UID] = o
	}
}

// OwnerOf says whose pod a pod is: its ReplicaSet, and the UID of that one's
// Deployment. Both are empty for a bare pod, and once the ReplicaSet is gone.
// Labels never decide this, since the pods of all its templates share them.
func (s Snapshot) OwnerOf(pod *Pod) (*ReplicaSet, types.UID) {
	if rs := s.ReplicaSets[pod.Owner]; rs != nil {
		return rs, rs.Owner
	}
	return nil, ""
}

// Kind is the kind of an object.
type Kind int

// The kinds that are kept, and their count.
const (
	PodKind Kind = iota
	DeploymentKind
	ReplicaSetKind
	CronJobKind
	JobKind
	KindCount
)

// Object is what is kept of an object, such as a *Pod, a *Deployment or a *ReplicaSet.
type Object interface{ Metadata() *Meta }

// Meta identifies a version of an object.
type Meta struct {
	Kind            Kind
	Namespace, Name string
	UID             types.UID
	Revision        uint64
	// Owner is the UID of the object's controller, if it has one.
	Owner types.UID
	// Labels are a pod's own, and those that a Deployment or ReplicaSet gives its pods.
	Labels map[string]string
}

// Metadata implements Object.
func (m *Meta) Metadata() *Meta { return m }

// Pod is a pod, with the events that may explain it.
type Pod struct {
	Meta
	Object *corev1.Pod
	Events []judge.Event
	// Replicated means that a ReplicaSet controls the pod.
	Replicated bool
}

// WithEvents returns a copy of the pod that has also those of the events which may explain it.
func (p Pod) WithEvents(events []judge.Event) *Pod {
	for _, event := range events {
		if event.Explains() {
			p.Events, _ = judge.KeepEvent(p.Events, event)
		}
	}
	return &p
}

// WithoutEvents returns the pod with no events.
func (p *Pod) WithoutEvents() *Pod {
	if p.Events == nil {
		return p
	}
	return &Pod{Meta: p.Meta, Object: p.Object, Replicated: p.Replicated}
}

// PodRef names one pod for good, and its app's container. Its JSON is part of the record format.
type PodRef struct {
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	Container string    `json:"container"`
}

// State returns the state of the app's container in the pod, which may be whole or trimmed; the zero value if it has none yet.
func (r PodRef) State(pod *corev1.Pod) corev1.ContainerState {
	for i := range pod.Status.ContainerStatuses {
		if status := &pod.Status.ContainerStatuses[i]; status.Name == r.Container {
			return status.State
		}
	}
	return corev1.ContainerState{}
}

// Deployment is what jobs need to know of one.
type Deployment struct {
	Meta
	// Template and Shape are the TemplateHash and the ShapeHash of the pod template.
	Template, Shape string
	// Version is the app's in the template, and Image that of its container. Whoever knows the maker's labels sets them, and Mislabelled.
	Version, Image string
	Generation     int64
	Replicas       int32
	// SpecBytes is the size of its whole spec, as protobuf.
	SpecBytes int32
	Deleting  bool
	// PausedByJob means that a job of podsvc has paused it, and is about to resume it.
	Paused, PausedByJob bool
	// Recreates means that it starts no new pod until the old ones are gone, and OnHold that it stops no old one.
	Recreates, OnHold bool
	// PaceNote is nil unless a job has changed its pace.
	PaceNote *PaceNote
	// Observed means that the controller has acted on this generation.
	Observed bool
	// HasOlderPods means that pods of an earlier template are still in service, as its status has it.
	HasOlderPods bool
	// GaveUp is the controller's message if this generation has missed its progress deadline. It may be left over from an earlier ReplicaSet.
	GaveUp string
	// MinReady is its minReadySeconds, and ProgressDeadline its progressDeadlineSeconds if someone has chosen that.
	MinReady, ProgressDeadline int32
	// BehindSince is when it was last written, if its status shows that pods are yet to be made or replaced; otherwise zero.
	BehindSince time.Time
	// Mislabelled means that it lacks one of the labels by which its pods are looked up.
	Mislabelled bool
}

// ReplicaSet is what jobs need to know of one.
type ReplicaSet struct {
	Meta
	Template string
	// Replicas is how many pods it is meant to have.
	Replicas int32
	// Failure is set if it cannot create pods, as of its present generation. It is
	// what the API server said at FailingSince, and the reason may have changed since.
	Failure      string
	FailingSince time.Time
}

// Active reports whether it is meant to have pods.
func (rs *ReplicaSet) Active() bool { return rs.Replicas > 0 }
