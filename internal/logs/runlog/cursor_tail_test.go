package runlog

import (
	"strings"
	"testing"
	"time"
)

func TestTheNodesWordsAfterAnUnfinishedLineAreNotOutput(t *testing.T) {
	const stamp = "2026-01-01T00:00:02Z "
	const known = `failed to watch directory "/var/log/pods/shop_run_1/run": no such file or directory`
	// The lengths put the message on both sides of the end of the reader's buffer.
	for _, length := range []int{1, 4000, 4060, 4096, 20_000} {
		printed := strings.Repeat("x", length)
		for message, logIsGone := range map[string]bool{known: true, "rpc error: code = NotFound desc = gone": true, "a new wording": false} {
			var got strings.Builder
			reader := cursor{following: true}
			_ = reader.copy(&got, strings.NewReader(stamp+printed+message))
			if reader.following = false; !logIsGone {
				_ = reader.copy(&got, strings.NewReader(stamp+printed))
			}
			if err := reader.finish(&got, time.Time{}); err != nil || got.String() != printed {
				t.Errorf("%q after %d bytes: got %d, %v", message, length, got.Len(), err)
			}
		}
	}
}

func TestACommandMayEndInTheNodesWords(t *testing.T) {
	const printed = "cannot connect: rpc error: code = Unavailable desc = refused"
	var got strings.Builder
	var reader cursor
	for _, reader.following = range []bool{true, true, false} {
		_ = reader.copy(&got, strings.NewReader("2026-01-01T00:00:02Z "+printed))
	}
	if got.String() != printed || !reader.ended {
		t.Errorf("got %q; ended: %v", &got, reader.ended)
	}
}
