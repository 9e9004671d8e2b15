package runlog

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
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

// droppedOutput is a finished run that has printed 100 bytes, which the store no longer has.
type droppedOutput struct{}

func (droppedOutput) Get(context.Context, string) (*jobs.Record, error) {
	return &jobs.Record{Status: jobs.Succeeded, OutputNote: jobs.OutputNote{Output: &jobs.OutputSize{Printed: 100}}}, nil
}

func (d droppedOutput) Await(ctx context.Context, id string, _ func(*jobs.Record) bool) (*jobs.Record, error) {
	return d.Get(ctx, id)
}

func (droppedOutput) Output(context.Context, *jobs.Record, string) ([]byte, error) {
	return nil, jobs.ErrOutputDropped
}

func TestADroppedOutputIsMarkedForEachReaderWhoLacksAPartOfIt(t *testing.T) {
	const whole = "[podsvc: 100 bytes of output were dropped from the store]\n"
	reader := Reader{Jobs: droppedOutput{}, PodOf: func(*jobs.Record, string) *snapshot.PodRef { return nil }}
	record, _ := reader.Jobs.Get(t.Context(), "a")
	if got, err := reader.Output(t.Context(), record, ""); string(got) != whole || err != nil {
		t.Errorf("the output is %q, %v", got, err)
	}
	for offset, want := range map[int64]string{0: whole, 70: "\n[podsvc: 30 bytes of output were dropped from the store]\n", 100: ""} {
		if got, err := reader.Rest(t.Context(), record, "", offset); string(got) != want || err != nil {
			t.Errorf("from byte %d on, it is %q, %v", offset, got, err)
		}
		// A stream is cut instead, so that its reader asks for the rest.
		var got strings.Builder
		if err := reader.FollowOutput(t.Context(), "a", "", offset, &got); got.Len() > 0 || (err == nil) != (want == "") {
			t.Errorf("followed from byte %d on, it is %q, %v", offset, &got, err)
		}
	}
}
