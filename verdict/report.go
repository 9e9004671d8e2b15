package verdict

import (
	"slices"
	"strings"
	"time"

	"github.com/podsvc/podsvc/internal/check"
)

// Report is a verdict on some objects.
type Report struct {
	Items []Item
	// Unseen says what the caller may not read, and so is not judged.
	Unseen []string
}

// OK reports whether all items are well, and have settled. It is false for the zero value, which comes with an error.
func (r Report) OK() bool {
	return r.Items != nil && !slices.ContainsFunc(r.Items, func(item Item) bool { return item.Health != Healthy && item.Health != Stopped })
}

// Item is how one object stands.
type Item struct {
	Object
	Health Health
	// Desired and Ready count its pods.
	Desired, Ready int
	// Problem is nil unless Health is Degraded or Down.
	Problem *Problem
	// Warnings are what may be wrong, though a sound app can look like that too.
	Warnings []Warning
	// WaitingFor says what keeps it from having settled, if that is known.
	WaitingFor string
}

// String names the object as kubectl does, as in "deployment/web".
func (o Object) String() string { return strings.ToLower(o.Kind) + "/" + o.Name }

// Health sums up how an object stands.
type Health string

const (
	// Healthy means that it is ready, or has completed.
	Healthy Health = "healthy"
	// Stopped means that it is scaled to 0, or suspended.
	Stopped Health = "stopped"
	// Rolling means that it is on its way, with no problem so far.
	Rolling Health = "rolling"
	// Running is the same for a Job, or a pod that does not restart.
	Running Health = "running"
	// Degraded means that it has a problem, but that some pod is ready, or that its schedule goes on.
	Degraded Health = "degraded"
	// Down means that it has a problem, and does not work at all.
	Down Health = "down"
)

// Problem says why an object is unwell.
type Problem struct {
	// Reason is for programs, such as "CrashLoop". Message says what has happened, and Hint what to do.
	Reason, Message, Hint string
	// Pod and Container are those at fault, if any is. ExitCode is how that container has ended, and LogTail what it printed last.
	Pod, Container string
	ExitCode       *int32
	LogTail        string
	Events         []Event
}

// Event is one of Kubernetes' events that bear on a problem.
type Event struct {
	Time                  time.Time
	Type, Reason, Message string
	Count                 int32
}

// Warning has a Reason for programs, and a Message for people.
type Warning struct{ Reason, Message string }

func reportOf(report check.Report, err error) (Report, error) {
	if err != nil {
		return Report{}, err
	}
	return Report{Items: itemsOf(report.Items), Unseen: report.Unseen}, nil
}

func objectOf(item check.Item) Object {
	return Object{APIVersion: item.APIVersion, Kind: item.Kind, Namespace: item.Namespace, Name: item.Name}
}

func itemsOf(found []check.Item) []Item {
	items := make([]Item, len(found))
	for i, each := range found {
		items[i] = Item{Object: objectOf(each), Health: Health(each.Health), Desired: each.Desired, Ready: each.Ready, WaitingFor: each.WaitingFor}
		for _, warning := range each.Warnings {
			items[i].Warnings = append(items[i].Warnings, Warning{warning.Reason, warning.Message})
		}
		if f := each.Problem; f != nil {
			problem := &Problem{Reason: f.Reason, Message: f.Message, Hint: f.Hint, Pod: f.Pod, Container: f.Container, ExitCode: f.ExitCode, LogTail: f.LogTail}
			for _, event := range f.Events {
				problem.Events = append(problem.Events, Event{event.Time, event.Type, event.Reason, event.Message, event.Count})
			}
			items[i].Problem = problem
		}
	}
	return items
}
