package scheduler

import (
	"slices"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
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
	always := []string{diagnose.TimedOut, diagnose.Interrupted, diagnose.Rejected, diagnose.NamespaceNotFound, jobs.ReasonInternal}
	starting := slices.Concat(always, []string{
		diagnose.ImageNotFound, diagnose.ImagePullDenied, diagnose.ImagePullFailed, diagnose.StartFailed,
		diagnose.CrashLoop, diagnose.OOMKilled, diagnose.LivenessFailed, diagnose.StartupFailed, diagnose.HookFailed, diagnose.Evicted,
		diagnose.Unschedulable, diagnose.ConfigMissing, diagnose.MountFailed, diagnose.SandboxFailed, diagnose.ReadinessFailed,
		diagnose.QuotaExceeded,
	})
	return map[string][]string{
		KindDeploy:    slices.Concat(starting, []string{diagnose.AlreadyExists, diagnose.ReleaseConflict, diagnose.ImageChanged}),
		KindCreate:    slices.Concat(starting, []string{diagnose.AlreadyExists, diagnose.ReleaseConflict, diagnose.NonZeroExit}),
		KindRun:       slices.Concat(starting, []string{diagnose.AlreadyExists, diagnose.NonZeroExit, diagnose.NotFound}),
		KindRelease:   slices.Concat(starting, []string{diagnose.AlreadyExists, diagnose.ReleaseConflict, diagnose.NonZeroExit, diagnose.ImageChanged}),
		KindRollback:  slices.Concat(starting, []string{diagnose.AlreadyExists, diagnose.NotFound, diagnose.HistoryUnreadable, diagnose.ImageChanged}),
		KindScale:     slices.Concat(starting, []string{diagnose.NotFound, diagnose.TerminationStuck}),
		KindRestart:   slices.Concat(starting, []string{diagnose.NotFound}),
		KindWait:      slices.Concat(starting, []string{diagnose.NonZeroExit, diagnose.TerminationStuck}),
		KindTerminate: slices.Concat(always, []string{diagnose.TerminationStuck}),
	}
}
