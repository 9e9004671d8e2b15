package excerpt

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestAnExcerptIsTheStartAndTheEndInBoundedMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := Writer{HeadLimit: rapid.IntRange(0, 20).Draw(t, "head"), TailLimit: rapid.IntRange(1, 20).Draw(t, "tail")}
		var all []byte
		for _, piece := range rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), 0, 60)).Draw(t, "pieces") {
			_, _ = e.Write(piece)
			all = append(all, piece...)
		}
		head := all[:min(len(all), e.HeadLimit)]
		tail := all[max(len(all)-e.TailLimit, len(head)):]
		if !bytes.Equal(e.head, head) || !bytes.Equal(e.Tail(), tail) || len(e.end) > 2*e.TailLimit ||
			e.Omitted() != int64(len(all)-len(head)-len(tail)) {
			t.Fatalf("of %q it kept %q and %q", all, e.head, e.end)
		}
	})
}
