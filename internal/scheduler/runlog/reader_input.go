package runlog

import (
	"context"
	"io"

	"github.com/podsvc/podsvc/internal/scheduler/runinput"
)

// SendInput is that of a runinput.Sender with the reader's parts.
func (r Reader) SendInput(ctx context.Context, id string, input io.ReadCloser) error {
	return runinput.Sender{Client: r.Client, Cache: r.Cache, Jobs: r.Jobs, PodOf: r.PodOf}.SendInput(ctx, id, input)
}
