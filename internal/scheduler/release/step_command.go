package release

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/scheduler/barepod"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// command is the step that runs the release command, as a run.
//
// A migration that is stopped halfway is worse than one that is waited for. So once the command
// may have started, only a cancel or its timeout stops it, and not a job that supersedes this one.
type command struct {
	release *Release
	state   barepod.State
	stop    context.CancelFunc
	// stuck means that the command has not started, and that a fault holds its pod up.
	stuck atomic.Bool
}

func runCommand(r *Release) phase {
	if r.request.Command == nil {
		return without(runlog.CommandStep)
	}
	stopping, stop := context.WithCancel(context.Background())
	c := &command{release: r, stop: stop}
	p := alone(step{name: runlog.CommandStep, state: &c.state, stopping: stopping, run: c.run, takeStock: c.warnNotUndone})
	p.changes = c.changes
	return p
}

// run carries the command out, removes its pod, and gives the job its exit code.
func (c *command) run(ctx context.Context, t *task.Task) error {
	r := c.release
	// The pod has the draft's version and values, so a later leader must not work out others.
	if c.state.Pod == nil {
		if err := r.job.Checkpoint(ctx); err != nil {
			return err
		}
	}
	request := r.request.WithEnvs(*r.request.Command)
	request.Image = r.state.Builds[request.AppType].Pin(request.Image, request.PullPolicy)
	run := barepod.NewRun(t, request, &c.state)
	run.Reporters = []await.Reporter{func(*await.Look) { c.noteBuild(request.Image) }, c.noteIfStuck}
	canceled, aborted := r.job.Canceled(), r.job.Aborted()
	defer context.AfterFunc(aborted, c.stop)()
	if err := judge.IgnoreFailure(run.FindLostStart(ctx)); err != nil {
		return err
	}

	// Until the pod's gate is lifted, the run heeds a supersede by itself. After that, it may be stopped only while its pod is stuck.
	if aborted.Err() != nil || !c.state.GateLifted && canceled.Err() != nil {
		c.stop()
	}
	defer context.AfterFunc(canceled, func() {
		c.stopIfStuck()
		if t.Canceled().Err() == nil && aborted.Err() == nil {
			t.Logf(jobs.Info, "a later job supersedes this one, and waits until the command has ended; a cancel would stop it")
		}
	})()

	if err := t.CarryOut(ctx, run); err != nil {
		return err
	}
	work := t.Work()
	t.Logf(jobs.Info, "%s", run.Summary(work))
	r.task.SetResult(func(result *jobs.Result) {
		result.ExitCode, result.OutputTruncated = work.Result.ExitCode, work.Result.OutputTruncated
	})
	return task.ErrorOf(work)
}

func (c *command) noteIfStuck(look *await.Look) {
	started := look.Stage == diagnose.StageRunning.String() || look.ExitCode != nil
	c.stuck.Store(!started && look.Cause != nil)
	c.stopIfStuck()
}

func (c *command) stopIfStuck() {
	if c.stuck.Load() && c.release.job.Canceled().Err() != nil {
		c.stop()
	}
}

// noteBuild notes the build that the pod runs, for a failure to go by after that pod is gone.
func (c *command) noteBuild(image string) {
	r := c.release
	pod := r.task.Cluster.Cache.Pod(r.request.Namespace, c.state.Pod.Name)
	if pod != nil && r.state.Tried.Add(image, assess.BuildOf(pod.Object)) {
		r.task.SaveSoon()
	}
}

// warnNotUndone tells the caller of a release that has failed what its command may have left behind.
func (c *command) warnNotUndone(t *task.Task) {
	r, work := c.release, t.Work()
	command := "the release command of " + r.request.Version
	reachedRunning := slices.Index(task.Stages(), work.Stage) >= slices.Index(task.Stages(), diagnose.StageRunning.String())
	switch {
	case work.Verdict != nil && work.Verdict.Status == jobs.Succeeded:
		r.task.Warn(judge.ReleaseCommandNotUndone, command+" has run and is not undone, so the earlier release must work with what it has changed")
	case c.state.GateLifted && (work.Result.ExitCode != nil || work.Error == nil || reachedRunning):
		r.task.Warn(judge.ReleaseCommandNotUndone, command+" may have done a part of its work, which is not undone")
	}
}

func (c *command) changes() string {
	if !c.state.GateLifted {
		return ""
	}
	return "started the release command"
}
