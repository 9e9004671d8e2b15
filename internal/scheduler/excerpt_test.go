package scheduler

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnExcerptIsTheStartAndTheEndInBoundedMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := excerpt{headLimit: rapid.IntRange(0, 20).Draw(t, "head"), tailLimit: rapid.IntRange(1, 20).Draw(t, "tail")}
		var all []byte
		for _, piece := range rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 0, 60)).Draw(t, "pieces") {
			_, _ = e.Write(piece)
			all = append(all, piece...)
		}
		head := all[:min(len(all), e.headLimit)]
		tail := all[max(len(all)-e.tailLimit, len(head)):]
		if !bytes.Equal(e.head, head) || !bytes.Equal(e.tail(), tail) || len(e.end) > 2*e.tailLimit ||
			e.omitted() != int64(len(all)-len(head)-len(tail)) {
			t.Fatalf("of %q it kept %q and %q", all, e.head, e.end)
		}
	})
}

func TestStoredOutputContinuesAStreamThatBrokeOff(t *testing.T) {
	for _, size := range []int{0, 10, maxOutput, maxOutput + 1, 3 * maxOutput} {
		printed := []byte(strings.Repeat("0123456789abc", size/13+1)[:size])
		kept := newOutput()
		_, _ = kept.Write(printed)
		stored := kept.bytes()
		if whole := bytes.Equal(stored, printed); len(stored) > maxOutput || whole != (size <= maxOutput) {
			t.Errorf("%d bytes are stored as %d", size, len(stored))
		}
		for _, sent := range []int{0, size / 10, size / 2, size - size/10, size} {
			rest := unsent(stored, int64(size), int64(sent))
			before, after, cut := bytes.Cut(rest, []byte("\n[podsvc: "))
			_, after, _ = bytes.Cut(after, []byte("]\n"))
			if !cut && !bytes.Equal(rest, printed[sent:]) || !bytes.HasPrefix(printed[sent:], before) || !bytes.HasSuffix(printed[sent:], after) {
				t.Errorf("%d bytes, %d sent: the rest repeats or skips something", size, sent)
			}
		}
	}
}
