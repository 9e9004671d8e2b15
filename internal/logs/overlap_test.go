package logs

import (
	"strings"
	"testing"
)

func TestTheStartOfANewFileIsNoRepeatThoughItIsOlder(t *testing.T) {
	const oldFile = "2026-01-01T00:00:01Z one\n2026-01-01T00:00:01.5Z tw"
	long := strings.Repeat("o", overlapSize)
	for start, want := range map[string]string{"o": "one\ntwo\nthree\nfour\n", long: "one\ntw" + gapNote + "four\n"} {
		reader := newReader(true)
		newFile := "2026-01-01T00:00:01.2Z " + start + "\n2026-01-01T00:00:01.3Z three\n2026-01-01T00:00:02Z four\n"
		for _, stream := range []string{oldFile, newFile, newFile} {
			if err := reader.copy(strings.NewReader(stream)); err != nil {
				t.Fatal(err)
			}
		}
		if reader.got.String() != want {
			t.Errorf("got %.80q, want %q", &reader.got, want)
		}
	}
}
