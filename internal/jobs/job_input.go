package jobs

import "context"

// maxLargeInputBytes bounds the large inputs that executors have in hand. Each takes several
// times its size while it is being worked on: decoded, as manifests, and as requests.
const maxLargeInputBytes = 16 << 20

// Input returns the job's input. For one so large that the store has left it out of the record, it
// waits its turn while too many others are in hand; call DropInput once most of it is let go.
func (j *Job) Input(ctx context.Context) ([]byte, error) {
	record := j.Record()
	if record.InputSize == 0 {
		return record.Input, nil
	}
	j.takeMemory(ctx, j.runner.largeInputs, record.InputSize, "this request is large, so it waits until podsvc is done with some of the other large ones")
	j.inputInHand.Add(int32(record.InputSize))
	return retryWhileUnavailable(ctx, func(ctx context.Context) ([]byte, error) { return j.runner.Store.Input(ctx, record) })
}

// DropInput says that the executor no longer holds the bulk of the input. The end of Execute implies it.
func (j *Job) DropInput() {
	if size := j.inputInHand.Swap(0); size > 0 {
		j.runner.largeInputs.Release(j.Record().Namespace, int64(size))
	}
}
