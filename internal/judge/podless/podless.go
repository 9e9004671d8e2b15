// Package podless judges the objects that have no pods of their own, such as a Service, by what they refer to and what they
// say of themselves. It reads no clock, and all that it needs of the cluster comes through the interface Cluster.
//
// To add a kind, write its file and add it to All. Any other kind is judged by its conditions.
package podless

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// TimeToAppear is how long something may be missing that may be about to be made, as the rest of a chart is.
const TimeToAppear = 10 * time.Second

// All returns the kinds that have rules of their own, in the order of a report.
func All() []Kind { return []Kind{services(), ingresses(), claims(), autoscalers(), budgets()} }

// Kind is a kind of object, with the names that kubectl takes for it.
type Kind struct {
	Name, ShortName string
	Resource        schema.GroupVersionResource
	// Adapt takes an object of the resource, as client-go decodes it.
	Adapt func(runtime.Object) Object
}

// Object is what is kept of one object.
type Object interface {
	snapshot.Object
	Judge(Cluster) Finding
}

// Cluster is the surroundings of an object, in its namespace. Where known is false, the caller may not look.
type Cluster interface {
	// Get returns nil for an object that does not exist. A kind with no rules of its own comes as ByConditions or Existing has kept it.
	Get(kind schema.GroupKind, name string) (object snapshot.Object, known bool)
	// Pods returns all pods and templates.
	Pods() (pods *PodIndex, known bool)
	// Events returns an object's events, oldest first.
	Events(of *snapshot.Meta) []judge.Event
}

// Finding is how an object stands.
type Finding struct {
	// Cause is nil if the object is well. It is a problem once it has lasted for Grace or, if it is Slow, for as long as a deploy may take.
	Cause *judge.Failure
	Grace time.Duration
	Slow  bool
	// Since is from when the cause may have been there. A wait counts from its own start, if that is later.
	Since time.Time
	// MayBeComing means that the cause ends if what is missing is made. A wait gives it at least TimeToAppear.
	MayBeComing bool
	// Unsure means that nothing tells yet whether it is well. A wait gives it TimeToAppear to tell.
	Unsure   bool
	Warnings []judge.Warning
}

// identity is what all kinds keep.
type identity struct {
	snapshot.Meta
	changedAt time.Time
}

func identityOf(object metav1.Object) identity {
	return identity{snapshot.MetaOf(object), snapshot.ChangedAt(object)}
}

// missing is the finding of an object that refers to something which is not there.
func (i *identity) missing(hint, format string, args ...any) Finding {
	return Finding{Cause: misconfigured(hint, format, args...), Since: i.changedAt, MayBeComing: true}
}

func misconfigured(hint, format string, args ...any) *judge.Failure {
	return &judge.Failure{Reason: judge.Misconfigured, Message: fmt.Sprintf(format, args...), Hint: hint}
}

func warning(reason, format string, args ...any) judge.Warning {
	return judge.Warning{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// isMissing reports whether an object is known not to exist.
func isMissing(c Cluster, kind schema.GroupKind, name string) bool {
	object, known := c.Get(kind, name)
	return known && object == nil
}

// Wait is the time of a wait: when it began, and its own deadline, which is zero if it has none. The zero value stands for one look.
type Wait struct{ Began, Deadline time.Time }

// DecidedAt returns from when the finding's cause is a problem, or it is taken to be well if it is Unsure.
func (f Finding) DecidedAt(w Wait) time.Time {
	grace := f.Grace
	switch {
	case f.Slow && !w.Deadline.IsZero():
		return w.Deadline
	case f.Slow:
		grace = time.Duration(judge.DefaultWaitLimits().Timeout) * time.Second
	case (f.MayBeComing || f.Unsure) && !w.Began.IsZero():
		grace = max(grace, TimeToAppear)
	}
	if grace == 0 {
		return time.Time{} // Whatever the clocks say.
	}
	return diagnose.Earliest(diagnose.Latest(f.Since, w.Began).Add(grace), w.Deadline)
}
