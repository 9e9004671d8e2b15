package httpapi

import (
	"errors"
	"io"
	"net/http"
	"os"

	"github.com/podsvc/podsvc/internal/app/spec"
)

const maxBody = 256 << 10

// readRequest parses r's body with read. Its error names the invalid fields of the
// body and the invalid parameters together, so read every parameter before calling it.
func readRequest[T any](r *http.Request, params *params, read func(namespace string, body []byte) (T, error)) (T, error) {
	var none T
	body, err := readBody(r)
	if err != nil {
		return none, err
	}
	request, err := read(namespaceOf(r), body)
	invalid, isInvalid := errors.AsType[spec.Invalid](err)
	if err != nil && !isInvalid {
		return none, err
	}
	params.invalid = append(params.invalid, invalid...)
	return request, params.err()
}

func readBody(r *http.Request) ([]byte, error) {
	tooLarge := refusal{http.StatusRequestEntityTooLarge, "the body is larger than 256 KiB"}
	if r.ContentLength > maxBody {
		return nil, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, refusal{http.StatusRequestTimeout, "the request did not arrive within " + readTimeout.String() + "; send it again"}
	}
	if err != nil {
		return nil, refusal{http.StatusBadRequest, "the body did not arrive whole; send the request again"}
	}
	if len(body) > maxBody {
		return nil, tooLarge
	}
	return body, nil
}
