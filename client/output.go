package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"net/http"
	"strconv"
)

// These describe the whole output, on the answer that ends it.
const (
	sizeHeader = "Podsvc-Output-Size"
	sumHeader  = "Podsvc-Output-Sha256"
)

var (
	errNoEnd       = errors.New("the output has stopped before its end")
	errNotAllRead  = errors.New("podsvc may have missed a part of it on the node")
	errPartMissing = errors.New("a part of it is missing, which is no longer on the node or among the 1 MB that podsvc stores")
)

// FollowOutput writes what a run or a release command prints, each byte once, until the command has ended.
// It returns nil only if podsvc has confirmed that this was all of it.
func (r *Retrier) FollowOutput(ctx context.Context, id string, w io.Writer) error {
	return r.FollowStepOutput(ctx, id, "", w)
}

// FollowStepOutput is [Retrier.FollowOutput] for the command of one of a release's steps, such as "verify_command".
// It waits for a step that has yet to begin. With "", it is the job's own output.
func (r *Retrier) FollowStepOutput(ctx context.Context, id, step string, w io.Writer) error {
	params := GetJobOutputParams{Follow: true}
	if step != "" {
		params.Step = &step
	}
	var size, sum string
	out := &outputWriter{to: w, sum: sha256.New()}
	send := func(ctx context.Context) (*http.Response, error) {
		params.Offset = out.written
		response, err := r.API.GetJobOutput(ctx, id, &params)
		if err == nil {
			size, sum = response.Header.Get(sizeHeader), response.Header.Get(sumHeader)
		}
		return response, err
	}
	// Behind a proxy, a stream that is cut may seem to end well. So the first end only calls for the next request, at once.
	// Any later one counts as trouble, so that there is a pause before the next.
	var streamEnd error
	read := func(body io.Reader) error {
		if size == "" {
			if _, err := io.Copy(out, body); err != nil {
				return err
			}
			return streamEnd
		}
		// The last answer may have a note in place of a missing part. No offset could resume after that, so it is written whole or not at all.
		rest, err := io.ReadAll(body)
		if err == nil && len(rest) > 0 {
			_, err = out.Write(rest)
		}
		return err
	}
	for ; size == ""; streamEnd = errNoEnd {
		if err := r.repeat(ctx, send, "text/plain", read); err != nil {
			return err
		}
	}
	switch {
	case size == "unknown":
		return errNotAllRead
	case size != strconv.Itoa(out.written), sum != "" && sum != hex.EncodeToString(out.sum.Sum(nil)):
		return errPartMissing
	default:
		return nil
	}
}

// outputWriter counts and sums what it has written, and marks its errors as permanent.
type outputWriter struct {
	to      io.Writer
	written int
	sum     hash.Hash
}

func (w *outputWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	w.written += n
	w.sum.Write(p[:n])
	if err != nil {
		return n, permanent{err}
	}
	return n, nil
}
