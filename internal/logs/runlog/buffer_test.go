package runlog

import (
	"crypto/sha256"
	"errors"
	"testing"
)

func TestRunningCommandsShareABoundedMemoryAndLoseNothingToIt(t *testing.T) {
	memory, output := NewMemory(), make([]byte, maxOutput)
	newBuffer := func(namespace string) *buffer {
		return &buffer{kept: newExcerpt(), sum: sha256.New(), room: room{Memory: memory, namespace: namespace}}
	}
	if !memory.room.TryAcquire("noisy", maxHeldOutput-maxOutput) {
		t.Fatal("new memory has no room")
	}
	first, second := newBuffer("noisy"), newBuffer("noisy")
	if _, err := first.Write(output); err != nil {
		t.Fatal(err)
	}
	if n, err := second.Write(output); !errors.Is(err, errNoRoom) || n != len(output) || second.kept.Total() != maxOutput || second.hasRoom() {
		t.Fatalf("with no room, it wrote %d bytes and gave %v", n, err)
	}
	if _, err := newBuffer("quiet").Write(output[:roomStep]); err != nil {
		t.Errorf("another namespace got %v", err)
	}

	ending := newBuffer("noisy")
	ending.takeAll()
	if _, err := ending.Write(output); err != nil {
		t.Errorf("a command that has ended got %v", err)
	}
	memory.room.Release("quiet", roomStep)
	if first.releaseRoom(); !second.hasRoom() {
		t.Error("room that was given back is not used")
	}
}
