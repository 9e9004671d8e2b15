package runlog

import (
	"crypto/sha256"
	"errors"
	"testing"
)

func TestRunningCommandsShareABoundedMemoryAndLoseNothingToIt(t *testing.T) {
	memory, output := NewMemory(), make([]byte, maxOutput)
	newBuffer := func(namespace string) *buffer {
		return &buffer{kept: newExcerpt(), sum: sha256.New(), memory: memory.steps.NewShare(namespace)}
	}
	if !memory.steps.TryAcquire("noisy", maxHeldOutput/memoryStep-maxOutput/memoryStep) {
		t.Fatal("new memory is full")
	}
	first, second := newBuffer("noisy"), newBuffer("noisy")
	if _, err := first.Write(output); err != nil {
		t.Fatal(err)
	}
	if n, err := second.Write(output); !errors.Is(err, errMemoryFull) || n != len(output) || second.kept.Total() != maxOutput || second.hasMemory() {
		t.Fatalf("with no memory, it wrote %d bytes and gave %v", n, err)
	}
	if _, err := newBuffer("quiet").Write(output[:memoryStep]); err != nil {
		t.Errorf("another namespace got %v", err)
	}

	ending := newBuffer("noisy")
	ending.takeAll()
	if _, err := ending.Write(output); err != nil {
		t.Errorf("a command that has ended got %v", err)
	}
	memory.steps.Release("quiet", 1)
	first.freeMemory()
	if !second.hasMemory() {
		t.Error("memory that was given back is not used")
	}
}
