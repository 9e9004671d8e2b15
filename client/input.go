package client

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
)

const inputType = "application/octet-stream"

// ErrInputUnconfirmed means that the call broke off after its first byte. The command may have all of its input,
// or a part, which fails the run, or none, for which it then waits until its timeout.
var ErrInputUnconfirmed = errors.New("the call broke off, and is not repeated; if none of the input has arrived, the command waits for it")

// SendInput sends a run its standard input. It is no error if the run wants none. It calls only at
// the first byte or the end, since CI runners leave an empty pipe open.
//
// The call is repeated only as long as no byte has gone. So give the transport an ExpectContinueTimeout,
// as the default one has, which holds the input back until podsvc is ready for it.
func (r *Retrier) SendInput(ctx context.Context, id string, input io.Reader) error {
	source := bufio.NewReader(input)
	_, err := source.Peek(1)
	isEmpty := errors.Is(err, io.EOF)
	if err != nil && !isEmpty {
		return err
	}
	send := func(ctx context.Context) (*http.Response, error) {
		if isEmpty {
			return r.API.SendJobInputWithBody(ctx, id, inputType, http.NoBody)
		}
		return r.sendInputOnce(ctx, id, &inputBody{source: source})
	}
	err = r.repeat(ctx, send, "", func(io.Reader) error { return nil })
	if isRefusal(err, http.StatusConflict) {
		return nil
	}
	return err
}

// sendInputOnce makes one attempt, whose failure is permanent if any of the input has been read.
func (r *Retrier) sendInputOnce(ctx context.Context, id string, body *inputBody) (*http.Response, error) {
	response, err := r.API.SendJobInputWithBody(ctx, id, inputType, body, withHeader("Expect", "100-continue"))
	if body.withdraw() || errors.As(err, new(permanent)) {
		return response, err
	}
	if err == nil {
		if response.StatusCode < http.StatusMultipleChoices {
			return response, nil
		}
		defer response.Body.Close()
		_, err = refusalOf(response)
	}
	if problem, ok := errors.AsType[*Problem](err); ok && problem.Detail != "" {
		return nil, permanent{problem}
	}
	return nil, permanent{fmt.Errorf("%w: %w", ErrInputUnconfirmed, err)}
}

// inputBody lends an input to one attempt. The transport may still read a body after its attempt has
// failed, and would then take bytes from the next one.
type inputBody struct {
	source io.Reader
	// decide is done by the first Read or by withdraw, whichever comes first.
	decide sync.Once
	begun  bool
}

func (b *inputBody) Read(p []byte) (int, error) {
	b.decide.Do(func() { b.begun = true })
	if !b.begun {
		return 0, io.ErrClosedPipe
	}
	n, err := b.source.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = permanent{err}
	}
	return n, err
}

// withdraw takes the input back if none of it has been read, and reports whether it could.
func (b *inputBody) withdraw() bool {
	b.decide.Do(func() {})
	return !b.begun
}
