package scheduler

import (
	"slices"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// The stages that are a job's own. The others are those of its slowest pod.
const (
	stageApplying    = jobs.StageApplying
	stageRollingBack = "rolling_back"
)

// Stages returns every stage that a job can be in, from the least advanced on.
func Stages() []string {
	return []string{
		jobs.StageQueued, stageApplying, diagnose.StageScheduling.String(), diagnose.StagePulling.String(),
		diagnose.StageStarting.String(), diagnose.StageRunning.String(), assess.StageTerminating, assess.StageWatching, stageRollingBack,
	}
}

// Outcomes returns, for each kind of job, every reason for which it can fail.
func Outcomes() map[string][]string {
	always := []string{judge.TimedOut, judge.Interrupted, judge.Rejected, judge.NamespaceNotFound, jobs.ReasonInternal}
	starting := slices.Concat(always, []string{
		judge.ImageNotFound, judge.ImagePullDenied, judge.ImagePullFailed, judge.StartFailed,
		judge.CrashLoop, judge.OOMKilled, judge.LivenessFailed, judge.StartupFailed, judge.HookFailed, judge.Evicted,
		judge.Unschedulable, judge.ConfigMissing, judge.MountFailed, judge.SandboxFailed, judge.ReadinessFailed,
		judge.QuotaExceeded,
	})
	return map[string][]string{
		KindDeploy:    slices.Concat(starting, []string{judge.AlreadyExists, judge.ReleaseConflict, judge.ImageChanged}),
		KindCreate:    slices.Concat(starting, []string{judge.AlreadyExists, judge.ReleaseConflict, judge.NonZeroExit}),
		KindRun:       slices.Concat(starting, []string{judge.AlreadyExists, judge.NonZeroExit, judge.NotFound}),
		KindRelease:   slices.Concat(starting, []string{judge.AlreadyExists, judge.ReleaseConflict, judge.NonZeroExit, judge.ImageChanged}),
		KindRollback:  slices.Concat(starting, []string{judge.AlreadyExists, judge.NotFound, judge.HistoryUnreadable, judge.ImageChanged}),
		KindScale:     slices.Concat(starting, []string{judge.NotFound, judge.TerminationStuck}),
		KindRestart:   slices.Concat(starting, []string{judge.NotFound}),
		KindWait:      slices.Concat(starting, []string{judge.NonZeroExit, judge.TerminationStuck}),
		KindTerminate: slices.Concat(always, []string{judge.TerminationStuck}),
	}
}
