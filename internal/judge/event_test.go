package judge

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestALongMessageIsCutBetweenCharacters(t *testing.T) {
	got := EventOf(&corev1.Event{Message: strings.Repeat("€", maxEventMessage)}).Message
	if len(got) > maxEventMessage+len("…") || !utf8.ValidString(got) || !strings.HasSuffix(got, "€…") {
		t.Errorf("got %d bytes: %q", len(got), got)
	}
}

func TestTheEventsKeptAreBounded(t *testing.T) {
	var kept []Event
	for i := range 100 {
		kept, _ = KeepEvent(kept, Event{Reason: fmt.Sprint("Reason", i)})
	}
	if len(kept) != maxEventsKept || kept[len(kept)-1].Reason != "Reason99" {
		t.Errorf("kept %v", kept)
	}
}

func TestAnEventIsDatedByWhenItLastHappened(t *testing.T) {
	first, last := time.Unix(10, 0), time.Unix(20, 0)
	for name, event := range map[string]*corev1.Event{
		"a series":      {EventTime: metav1.NewMicroTime(first), Series: &corev1.EventSeries{LastObservedTime: metav1.NewMicroTime(last)}},
		"the kubelet's": {FirstTimestamp: metav1.NewTime(first), LastTimestamp: metav1.NewTime(last)},
		"a single one":  {EventTime: metav1.NewMicroTime(last)},
	} {
		event.InvolvedObject.FieldPath = "spec.containers{web}"
		if got := EventOf(event); !got.Time.Equal(last) || got.Count != 1 || got.Container != "web" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestWhichEventsExplain(t *testing.T) {
	for event, want := range map[Event]bool{
		{Reason: "Pulling"}: true,
		{Reason: "Started"}: false,
		{Reason: "Unhealthy", Type: corev1.EventTypeWarning}:                              true,
		{Reason: "BackOff", Type: corev1.EventTypeWarning}:                                false,
		{Reason: "FailedScheduling", Message: "0/1 nodes are available"}:                  false,
		{Reason: "FailedScheduling", Message: "Failed to schedule pod, no instance type"}: true,
	} {
		if event.Explains() != want {
			t.Errorf("%+v: got %t", event, !want)
		}
	}
}

func TestOnlyTheNewestEventOfASortIsKept(t *testing.T) {
	older, newer := Event{Reason: "Pulling", Time: time.Unix(1, 0)}, Event{Reason: "Pulling", Time: time.Unix(2, 0)}
	kept, changed := KeepEvent([]Event{older}, newer)
	if !changed || !slices.Equal(kept, []Event{newer}) {
		t.Errorf("kept %v", kept)
	}
	if kept, changed = KeepEvent(kept, older); changed {
		t.Errorf("a late event has made it %v", kept)
	}
}
