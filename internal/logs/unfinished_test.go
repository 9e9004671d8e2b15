package logs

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
			reader := newReader(true)
			_ = reader.copy(strings.NewReader(stamp + printed + message))
			if reader.following = false; !logIsGone {
				_ = reader.copy(strings.NewReader(stamp + printed))
			}
			if err := reader.Finish(time.Time{}); err != nil || reader.got.String() != printed {
				t.Errorf("%q after %d bytes: got %d, %v", message, length, reader.got.Len(), err)
			}
		}
	}
}

func TestACommandMayEndInTheNodesWords(t *testing.T) {
	const printed = "cannot connect: rpc error: code = Unavailable desc = refused"
	reader := newReader(false)
	var err error
	for _, reader.following = range []bool{true, true, false} {
		err = reader.copy(strings.NewReader("2026-01-01T00:00:02Z " + printed))
	}
	if reader.got.String() != printed || err != nil {
		t.Errorf("got %q, %v", &reader.got, err)
	}
}
