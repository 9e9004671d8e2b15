package runlog

import (
	"bytes"
	"strings"
	"testing"
)

func TestStoredOutputContinuesAStreamThatBrokeOff(t *testing.T) {
	for _, size := range []int{0, 10, maxOutput, maxOutput + 1, 3 * maxOutput} {
		printed := []byte(strings.Repeat("0123456789abc", size/13+1)[:size])
		kept := newExcerpt()
		_, _ = kept.Write(printed)
		stored := storedForm(kept)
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
