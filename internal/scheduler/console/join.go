package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/status"
)

const (
	// drainTime is how long an attach may outlast its job, for a terminal that is slow to take the last output.
	drainTime = 30 * time.Second
	// reportTime is how long a node gets to report that the command has ended, once it has ended the attach.
	reportTime = 15 * time.Second
)

var errDetached = errors.New("the attach has ended before the command")

// join implements Join.
func (a *attachment) join(ctx context.Context, terminal Terminal) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	whileJobRuns, jobEnded := context.WithCancel(ctx)
	defer jobEnded()
	helpers.Go(func() { end(a.keepMarking(ctx)) })
	helpers.Go(func() {
		if _, err := a.Jobs.Await(ctx, a.jobID, func(*jobs.Record) bool { return false }); err != nil {
			end(err)
		}
		jobEnded()
		select {
		case <-ctx.Done():
		case <-time.After(drainTime):
			end(ErrEnded)
		}
	})

	err := a.attach(ctx, whileJobRuns, terminal)
	if err = cmp.Or(context.Cause(ctx), err); errors.Is(err, ErrEnded) {
		return nil
	}
	return err
}

// attach returns nil if the command or whileJobRuns has ended.
func (a *attachment) attach(ctx, whileJobRuns context.Context, terminal Terminal) error {
	hasEnded := func(state corev1.ContainerState) bool { return state.Terminated != nil }
	hasStarted := func(state corev1.ContainerState) bool { return state.Running != nil || hasEnded(state) }
	if a.Cache.AwaitContainer(whileJobRuns, a.namespace, a.pod, hasStarted).Running == nil {
		return nil
	}
	err := a.Client.Attach(ctx, a.namespace, a.pod.Name, a.pod.Container, remotecommand.StreamOptions{
		Stdin: terminal.Keys, Stdout: terminal.Screen, Tty: true, TerminalSizeQueue: sizeQueue{terminal.Sizes, ctx.Done()},
	})
	switch {
	case apierrors.IsForbidden(err):
		return status.ReadError(err)
	case err != nil && !errors.Is(err, kube.ErrContainerEnded):
		return fmt.Errorf("%w: %w", errDetached, err)
	}
	// A node ends an attach in the same way whether or not the command goes on, so the pod's status decides.
	untilReported, cancel := context.WithTimeout(whileJobRuns, reportTime)
	defer cancel()
	if hasEnded(a.Cache.AwaitContainer(untilReported, a.namespace, a.pod, hasEnded)) || whileJobRuns.Err() != nil {
		return nil
	}
	return errDetached
}

// sizeQueue implements remotecommand.TerminalSizeQueue.
type sizeQueue struct {
	sizes <-chan Size
	done  <-chan struct{}
}

func (q sizeQueue) Next() *remotecommand.TerminalSize {
	select {
	case size := <-q.sizes:
		return &remotecommand.TerminalSize{Height: size.Rows, Width: size.Columns}
	case <-q.done:
		return nil
	}
}
