// Package console joins a caller's terminal to the command of a run, on any replica, and keeps nothing that passes.
//
// The leader removes a console to which no one is attached. It learns of an attach only by a mark on the pod, which is renewed
// like a lease: the first comes before the attach, and an attach whose mark cannot be renewed ends before the leader would act.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// Errors that callers tell apart with errors.Is.
var (
	ErrNoConsole = errors.New(`this job has no console; only a run with "tty": true does`)
	ErrEnded     = errors.New("the console has ended")
)

// Client calls the API server. *kube.AttachingClient is one.
type Client interface {
	CoreV1() typedcorev1.CoreV1Interface
	Attach(ctx context.Context, namespace, pod, container string, streams remotecommand.StreamOptions) error
}

// Cache follows pods. *observe.Cache is one.
type Cache interface {
	AwaitContainer(ctx context.Context, namespace string, ref snapshot.PodRef, wanted func(corev1.ContainerState) bool) corev1.ContainerState
}

// Jobs reads jobs. *jobs.Service is one.
type Jobs interface {
	Await(ctx context.Context, id string, until func(*jobs.Record) bool) (*jobs.Record, error)
}

// Size is that of a terminal's window. Neither number is 0.
type Size struct{ Rows, Columns uint16 }

// Terminal is the caller's side of a console.
type Terminal struct {
	Keys   io.Reader
	Screen io.Writer
	// Sizes yields the window's size at once, and again whenever that changes. The first lets the command begin.
	Sizes <-chan Size
}

// Join waits for a console's container to start, and joins a terminal to it. It returns nil once the command has ended or
// will never start. After an error, which is the cause of ctx if that has ended, the console is open to another attach.
type Join func(ctx context.Context, terminal Terminal) error

// Opener opens consoles. Every field is required.
type Opener struct {
	Client Client
	Cache  Cache
	Jobs   Jobs
	// PodOf returns the pod of an unfinished run, or nil if the job has not stored one yet.
	PodOf func(*jobs.Record) *snapshot.PodRef
}

// Open waits until a run has its pod, and marks that as attached. Call the Join at once.
func (o Opener) Open(ctx context.Context, id string) (Join, error) {
	record, err := o.Jobs.Await(ctx, id, func(record *jobs.Record) bool { return o.PodOf(record) != nil })
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case record.Status.Finished() || record.Verdict != nil:
		return nil, fmt.Errorf("%w; its job says how", ErrEnded)
	}
	a := &attachment{Opener: o, jobID: id, namespace: record.Namespace, pod: *o.PodOf(record)}
	if err := a.requireConsole(ctx); err != nil {
		return nil, err
	}
	if err := a.mark(ctx); err != nil {
		return nil, err
	}
	return a.join, nil
}

// attachment is one attach to a console.
type attachment struct {
	Opener
	jobID, namespace string
	pod              snapshot.PodRef
}
