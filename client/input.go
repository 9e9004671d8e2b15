package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// maxResent is how much of an input is kept in memory, to be sent again. It is more
// than a connection's buffers can take before a refusal comes back.
const maxResent = 16 << 20

// ErrInputSpent means that a call has failed after more than 16 MiB of input, so that it cannot be repeated. The command may have all of it.
var ErrInputSpent = errors.New("the call broke off, and too much has been read to send it again")

// SendInput sends a run its standard input. Repeating that is safe, since podsvc takes
// only one input and answers a second with 409. So it is no error if the run wants none.
func (r *Retrier) SendInput(ctx context.Context, id string, input io.Reader) error {
	source := &rereadable{source: input}
	send := func(ctx context.Context) (*http.Response, error) {
		return r.API.SendJobInputWithBody(ctx, id, "application/octet-stream", &rereader{rereadable: source})
	}
	err := r.repeat(ctx, send, "", func(io.Reader) error { return nil })
	if isRefusal(err, http.StatusConflict) {
		return nil
	}
	return err
}

// rereadable is an input whose start can be read more than once.
type rereadable struct {
	// mu is held during a Read, since an attempt that has failed may still be in one.
	mu     sync.Mutex
	source io.Reader
	// kept is all that has been read, or nil once total is over maxResent.
	kept  []byte
	total int64
	// err is how the source has ended.
	err error
}

// rereader reads a rereadable from its start, for one attempt. Its failures are permanent.
type rereader struct {
	*rereadable
	offset int64
}

func (r *rereader) Read(p []byte) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.offset < r.total && r.kept == nil:
		return 0, permanent{ErrInputSpent}
	case r.offset < r.total:
		n = copy(p, r.kept[r.offset:])
	case errors.Is(r.err, io.EOF):
		return 0, io.EOF
	case r.err != nil:
		return 0, permanent{r.err}
	default:
		n, r.err = r.source.Read(p)
		r.total += int64(n)
		if r.total > maxResent {
			r.kept = nil
		} else {
			r.kept = append(r.kept, p[:n]...)
		}
	}
	r.offset += int64(n)
	return n, nil
}
