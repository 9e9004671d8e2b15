package runlog

import (
	"io"
	"strings"
	"testing"
)

func TestAnOffsetIsSkippedAndCounted(t *testing.T) {
	var out strings.Builder
	w := &countingWriter{Writer: &out, count: 5, skip: 5}
	for _, piece := range []string{"one", "", " two", " three"} {
		if n, err := io.WriteString(w, piece); n != len(piece) || err != nil {
			t.Errorf("%q: wrote %d, %v", piece, n, err)
		}
	}
	if out.String() != "wo three" || w.count != 13 {
		t.Errorf("got %q and a count of %d", &out, w.count)
	}
}
