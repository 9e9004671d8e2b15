package judge

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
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
