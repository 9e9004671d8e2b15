package logs

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
)

const gapNote = "[gap]\n"

// testReader is a cursor that collects its output.
type testReader struct {
	Cursor
	following bool
	got       strings.Builder
}

func newReader(following bool) *testReader {
	r := &testReader{following: following}
	r.Output = r
	return r
}

func (r *testReader) copy(stream io.Reader) error {
	return r.Copy(r.Request(corev1.PodLogOptions{Follow: r.following}), stream)
}

func (r *testReader) Text(_ time.Time, text []byte) error {
	_, err := r.got.Write(text)
	return err
}

func (r *testReader) Gap() error { return r.Text(time.Time{}, []byte(gapNote)) }

func TestALogReadInPiecesHasEachByteOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type line struct {
			at   time.Time
			text string
		}
		var (
			log  []line
			want strings.Builder
			at   = time.Unix(1_700_000_000, 0).UTC()
		)
		for range rapid.IntRange(0, 20).Draw(t, "lines") {
			at = at.Add(rapid.SampledFrom([]time.Duration{0, 1, 400 * time.Millisecond, 2 * time.Second}).Draw(t, "step"))
			text := rapid.SampledFrom([]string{"\n", "a b\n", "a b\n", strings.Repeat("long ", 2000) + "\n"}).Draw(t, "text")
			log = append(log, line{at, text})
			want.WriteString(text)
		}
		reader := newReader(false)
		// What the kubelet would send: it starts at a whole second.
		answer := func() string {
			var text strings.Builder
			for _, l := range log {
				if !l.at.Before(reader.newest.Truncate(time.Second)) {
					text.WriteString(l.at.Format(time.RFC3339Nano) + " " + l.text)
				}
			}
			return text.String()
		}
		for range rapid.IntRange(0, 5).Draw(t, "breaks") {
			whole := answer()
			_ = reader.copy(strings.NewReader(whole[:rapid.IntRange(0, len(whole)).Draw(t, "cut")]))
		}
		if err := reader.copy(strings.NewReader(answer())); err != nil || reader.got.String() != want.String() {
			t.Fatalf("got %d bytes of %d, error %v", reader.got.Len(), want.Len(), err)
		}
	})
}

func TestLinesThatOvertakeEachOtherAreAllKept(t *testing.T) {
	reader := newReader(false)
	err := reader.copy(strings.NewReader("2026-01-01T00:00:02Z out\n2026-01-01T00:00:01Z err\n2026-01-01T00:00:03Z end"))
	if err != nil || reader.got.String() != "out\nerr\nend" {
		t.Errorf("%q, %v", reader.got.String(), err)
	}
}

func TestTheKubeletsApologyIsNotOutput(t *testing.T) {
	reader := newReader(false)
	err := reader.copy(strings.NewReader("unable to retrieve container logs for containerd://1"))
	if !errors.Is(err, ErrNoLog) || reader.got.Len() > 0 {
		t.Errorf("%q, %v", reader.got.String(), err)
	}
}

func TestAReadThatStartsInsideALongLineSkipsIt(t *testing.T) {
	for _, rest := range []string{"", "a b", strings.Repeat(".", 10_000)} {
		reader := newReader(false)
		reader.newest, reader.passed = time.Date(2026, 1, 1, 0, 0, 3, 0, time.UTC), len("done\n")
		err := reader.copy(strings.NewReader(rest + "\n2026-01-01T00:00:03Z done\n2026-01-01T00:00:04Z bye\n"))
		if err != nil || reader.got.String() != "bye\n" {
			t.Errorf("after %d bytes: %q, %v", len(rest), reader.got.String(), err)
		}
	}
}
