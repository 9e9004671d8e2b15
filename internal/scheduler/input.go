package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/podsvc/podsvc/internal/phrase"
)

// newOperation reads a job's request, and returns the operation that carries it out.
func newOperation(ctx context.Context, t *parts) (operation, error) {
	input, err := t.job.Input(ctx)
	if err != nil {
		return nil, err
	}
	switch kind := t.job.Record().Kind; kind {
	case KindDeploy:
		return fromInput(t, input, newDeploy)
	case KindScale:
		return fromInput(t, input, newScale)
	case KindRestart:
		return fromInput(t, input, newRestart)
	case KindTerminate:
		return fromInput(t, input, newTerminate)
	case KindCreate:
		return fromInput(t, input, newCreate)
	case KindRun:
		return fromInput(t, input, newRun)
	case KindWait:
		return fromInput(t, input, newWait)
	case KindRelease:
		return fromInput(t, input, newRelease)
	case KindRollback:
		return fromInput(t, input, newRollback)
	default:
		return nil, fmt.Errorf("the job is of the unknown kind %q", phrase.Clip(kind, 64))
	}
}

func fromInput[Request any](t *parts, input []byte, build func(*parts, Request) operation) (operation, error) {
	var request Request
	if json.Unmarshal(input, &request) != nil {
		return nil, errors.New("the job's stored request cannot be read") // The decoder's own error could quote an env value.
	}
	return build(t, request), nil
}
