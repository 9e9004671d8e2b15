package judge

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	maxEventMessage = 1 << 10
	maxEventsKept   = 16
)

// Event is a Kubernetes event about a pod, trimmed. Its JSON is part of the record format.
type Event struct {
	// Time is when it last happened.
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	// Container is empty for an event about the whole pod.
	Container string `json:"-"`
	Count     int32  `json:"count"`
}

// EventOf trims an event. Each writer of events fills in other time fields.
func EventOf(event *corev1.Event) Event {
	trimmed := Event{Type: event.Type, Reason: event.Reason, Message: strings.TrimSpace(event.Message), Count: max(event.Count, 1)}
	if len(trimmed.Message) > maxEventMessage {
		trimmed.Message = strings.ToValidUTF8(trimmed.Message[:maxEventMessage], "") + "…"
	}
	if _, name, found := strings.Cut(event.InvolvedObject.FieldPath, "{"); found {
		trimmed.Container = strings.TrimSuffix(name, "}")
	}
	switch {
	case event.Series != nil && !event.Series.LastObservedTime.IsZero():
		trimmed.Time, trimmed.Count = event.Series.LastObservedTime.Time, max(event.Series.Count, 1)
	case !event.LastTimestamp.IsZero():
		trimmed.Time = event.LastTimestamp.Time
	case !event.EventTime.IsZero():
		trimmed.Time = event.EventTime.Time
	default:
		trimmed.Time = event.CreationTimestamp.Time
	}
	trimmed.Time = trimmed.Time.UTC()
	return trimmed
}

// Explains reports whether any rule could have a use for the event.
func (e Event) Explains() bool {
	switch e.Reason {
	case "Pulling", "Pulled", "TriggeredScaleUp", "NotTriggerScaleUp", "Nominated", "SuccessfulAttachVolume", "Killing":
		return true
	case "BackOff":
		return false
	case "FailedScheduling":
		// The scheduler's own repeats the pod's status. Karpenter's says that it cannot add a node.
		return strings.HasPrefix(e.Message, "Failed to schedule pod")
	default:
		return e.Type == corev1.EventTypeWarning
	}
}

// AddsNodes reports whether the event is an autoscaler's, which is making room for a pod.
func (e Event) AddsNodes() bool { return e.Reason == "TriggeredScaleUp" || e.Reason == "Nominated" }

// KeepEvent returns the few events worth holding for a pod once another has come:
// the newest of each sort. It never changes the slice that it is given.
func KeepEvent(events []Event, event Event) (kept []Event, changed bool) {
	firstWord := func(e Event) string { word, _, _ := strings.Cut(e.Message, " "); return word }
	at := slices.IndexFunc(events, func(e Event) bool {
		return e.Reason == event.Reason && e.Container == event.Container && firstWord(e) == firstWord(event) &&
			(e.Reason != "Killing" || e.Message == event.Message) // Kills for different reasons begin alike.
	})
	if at >= 0 && (events[at] == event || events[at].Time.After(event.Time)) {
		return events, false
	}
	kept = slices.Clone(events)
	if at >= 0 {
		kept = slices.Delete(kept, at, at+1)
	} else if len(kept) == maxEventsKept {
		kept = kept[1:]
	}
	return append(kept, event), true
}
