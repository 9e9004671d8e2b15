package barepod

import (
	"context"

	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// NewConsole returns a run whose command has a terminal. It keeps no output, and ends once its caller has been away for a while.
func NewConsole(t *task.Task, request spec.Workload, state *State) *Run {
	return &Run{barePod: newBarePod(t, request, state), output: unreadOutput{}, goal: assess.ConsoleEnded}
}

// unreadOutput leaves a command's output on its node.
type unreadOutput struct{}

func (unreadOutput) Follow(context.Context, snapshot.PodRef) {}
func (unreadOutput) Gather(context.Context, snapshot.PodRef) {}
func (unreadOutput) GatherRest(context.Context)              {}
func (unreadOutput) Store(context.Context) error             { return nil }
func (unreadOutput) Close()                                  {}
