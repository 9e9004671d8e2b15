package kube

import (
	"math"
	"testing"
)

func TestRevision(t *testing.T) {
	for text, want := range map[string]uint64{"": 0, "x": 0, "-1": 0, "42": 42, ResourceVersion(math.MaxUint64): math.MaxUint64} {
		if got := Revision(text); got != want {
			t.Errorf("%q gave %d, want %d", text, got, want)
		}
	}
}
