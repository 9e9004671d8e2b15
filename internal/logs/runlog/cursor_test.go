package runlog

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestANoteStandsOnALineOfItsOwnAfterAllThatWasRead(t *testing.T) {
	for printed, want := range map[string]string{"one\n": "one\n" + gapNote, "on": "on\n" + gapNote} {
		var got strings.Builder
		c := newCursor(&got, nil)
		if err := c.Copy(c.Request(corev1.PodLogOptions{Follow: true}), strings.NewReader("2026-01-01T00:00:01Z "+printed)); err != nil || c.hasNote {
			t.Fatalf("reading gave %v; it has a note: %t", err, c.hasNote)
		}
		if err := c.Gap(); err != nil || got.String() != want || !c.hasNote {
			t.Errorf("got %q, %v; it has a note: %t", &got, err, c.hasNote)
		}
	}
}
