package jobs

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestFullLogStaysInBoundsAndStillTakesTheVerdict(t *testing.T) {
	for _, length := range []int{1, 700, 5000} {
		inWorld(t, func(w *world) {
			r := w.leader()
			id := r.submit(free())
			job, filler := r.job(id), strings.Repeat("x", length)
			for i := range 500 {
				job.Logf(Warning, "%d %s", i, filler)
			}
			job.Logf(Info, "short")
			job.Decide(Failed, &judge.Failure{Reason: "CrashLoop"})
			job.Logf(Error, "the verdict")
			for i := range 500 {
				job.Logf(Warning, "later %d %s", i, filler)
			}
			r.succeed(id)

			record := w.read(id)
			log := messages(record)
			if full := slices.Index(log, logFull); full < 0 || log[full+1] != "the verdict" || log[len(log)-1] != "done" {
				w.Errorf("with lines of %d bytes, the log is %.30q", length, log)
			}
			if size := len(encoded(&Record{Log: record.Log})) - len(encoded(&Record{})); size > maxLogBytes {
				w.Errorf("with lines of %d bytes, the log takes %d", length, size)
			}
		})
	}
}

func TestRepeatsAreFolded(t *testing.T) {
	var record Record
	for _, message := range []string{"a b", "c", "a\n b ", "c"} {
		record.addLogLine(Info, message)
	}
	if got := messages(&record); !slices.Equal(got, []string{"a b", "c"}) {
		t.Errorf("the log is %q", got)
	}
}

func TestAnyTextBecomesOneSafeLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + rapid.String().Draw(t, "runes")
		line := oneLine(strings.Repeat(text, rapid.IntRange(1, 200).Draw(t, "times")))
		if len(line) > maxLineBytes || !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) || oneLine(line) != line {
			t.Fatalf("got %q", line)
		}
	})
}

func TestALineCannotBeMadeToReadBackwards(t *testing.T) {
	if got := oneLine("probe said \u202edeliaf\u202c\u2066 \u200fok, שלום"); got != "probe said deliaf ok, שלום" {
		t.Errorf("got %q", got)
	}
}
