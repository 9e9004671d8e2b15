package logs

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func TestANoteStandsWhereverALossCannotBeRuledOut(t *testing.T) {
	// The cursor reads everything at second 60. Each stream is lines written at those seconds, and -1 breaks it off.
	for name, test := range map[string]struct {
		streams [][]int
		// large makes each line a whole log file.
		large   bool
		endedAt int
		want    string
	}{
		"a stream breaks, and the next has its last line": {streams: [][]int{{1, -1}, {1, 2}}, want: "xx"},
		"a stream breaks, and the log is rotated":         {streams: [][]int{{1, -1}, {2}}, want: "x?x"},
		"a stream breaks, and the new file is empty":      {streams: [][]int{{1, -1}, {}}, endedAt: 2, want: "x?"},
		"a file is drained, and the next follows at once": {streams: [][]int{{1}, {2}}, want: "xx"},
		"a file is drained, and the new one is empty":     {streams: [][]int{{1}, {}}, endedAt: 9, want: "x"},
		"a file is drained late, with time for another":   {streams: [][]int{{1}, {}}, endedAt: 30, want: "x?"},
		"a file is drained in time":                       {streams: [][]int{{60}, {}}, endedAt: 600, want: "x"},
		"a small log has a long pause":                    {streams: [][]int{{1, 30}}, want: "xx"},
		"a large log has a long pause":                    {streams: [][]int{{1, 2, 30}}, large: true, want: "xx?x"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			time.Sleep(time.Minute)
			text := "x\n"
			if test.large {
				text = "x" + strings.Repeat(" ", rotationSize) + "\n"
			}
			c := newReader(false)
			for _, seconds := range test.streams {
				var pieces []io.Reader
				for _, second := range seconds {
					if second < 0 {
						pieces = append(pieces, iotest.ErrReader(io.ErrUnexpectedEOF))
					} else {
						pieces = append(pieces, strings.NewReader(start.Add(time.Duration(second)*time.Second).Format(time.RFC3339Nano)+" "+text))
					}
				}
				_ = c.copy(io.MultiReader(pieces...))
			}
			_ = c.Finish(start.Add(time.Duration(test.endedAt) * time.Second))
			short := strings.NewReplacer(gapNote, "?", text, "x").Replace(c.got.String())
			if short != test.want {
				t.Errorf("%s: got %.20q, want %q", name, short, test.want)
			}
		})
	}
}
