package scheduler

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/jsonrest"
)

// errNotUnderstood marks a request that a newer podsvc has stored. Carrying out only the
// part that this release knows could do harm, and would be reported as a success.
var errNotUnderstood = errors.New("this release of podsvc does not understand all of the job's request")

// builder makes the operation of a request that has been read.
type builder func(*parts) operation

// Understands implements jobs.Executor.
func (s *Scheduler) Understands(kind string, input []byte) bool {
	_, err := readInput(kind, input)
	return err == nil
}

// newOperation reads a job's request, and returns the operation that carries it out.
func newOperation(ctx context.Context, t *parts) (operation, error) {
	input, err := t.job.Input(ctx)
	if err != nil {
		return nil, err
	}
	build, err := readInput(t.job.Record().Kind, input)
	if err != nil {
		return nil, err
	}
	return build(t), nil
}

func readInput(kind string, input []byte) (builder, error) {
	switch kind {
	case KindDeploy:
		return fromInput(input, newDeploy)
	case KindScale:
		return fromInput(input, newScale)
	case KindRestart:
		return fromInput(input, newRestart)
	case KindTerminate:
		return fromInput(input, newTerminate)
	case KindCreate:
		return fromInput(input, newCreate)
	case KindRun:
		return fromInput(input, newRun)
	case KindWait:
		return fromInput(input, newWait)
	case KindRelease:
		return fromInput(input, newRelease)
	case KindRollback:
		return fromInput(input, newRollback)
	default:
		return nil, fmt.Errorf("%w: unknown kind %q", errNotUnderstood, jobs.Clip(kind, 64))
	}
}

func fromInput[Request any](input []byte, build func(*parts, Request) operation) (builder, error) {
	var request Request
	err := jsonrest.UnmarshalStrictly(input, &request)
	if err == nil {
		return func(t *parts) operation { return build(t, request) }, nil
	}
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return nil, fmt.Errorf("%w: unknown field %s", errNotUnderstood, jobs.Clip(field, 64))
	}
	return nil, errNotUnderstood // The decoder's other errors could quote an env value.
}

// refuse fails a job whose request is not understood, and returns its closing line.
func refuse(job *jobs.Job, why error) string {
	job.Logger().Error("refusing to run a job", zap.Error(why))
	job.Decide(jobs.Failed, &jobs.Failure{
		Reason: jobs.ReasonInternal, Message: why.Error(),
		Hint: "Upgrade all replicas of podsvc to the same release, and send the request again.",
	})
	if job.Resumed() {
		return why.Error() + "; it stays as far as an earlier leader had got"
	}
	return why.Error() + "; it was not carried out"
}
