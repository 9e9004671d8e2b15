package scheduler

import (
	"context"
	"maps"
	"strings"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// A version is one build. A release notes the digests that it has run, and whoever releases that version again runs those.

// fixBuilds has the job run the builds that an entry of the history has.
func (r *release) fixBuilds(entry *history.Entry) {
	parts := r.request.Processes
	if r.request.Command != nil {
		parts = append([]spec.Workload{*r.request.Command}, parts...)
	}
	builds := map[string]build.Build{}
	for _, part := range parts {
		if ran := r.writer.BuildOf(entry, part.AppType, part.Image); ran.Known() {
			builds[part.AppType] = ran
		}
	}
	r.recorder.state.Builds = builds
	r.recorder.SaveSoon()
}

// warnOfUnknownBuilds names the process types that can be given only a tag, which may have moved.
func (r *release) warnOfUnknownBuilds(isUnknown func(spec.Workload) bool) {
	var unknown []string
	for _, process := range r.request.Processes {
		if isUnknown(process) {
			unknown = append(unknown, process.AppType)
		}
	}
	if len(unknown) > 0 {
		r.job.Warn(judge.DigestUnknown, "the history has no digest for "+strings.Join(unknown, ", ")+" of "+r.request.Version+
			", so the image's tag is used; if that has moved since, this is not the build that "+r.request.Version+" ran")
	}
}

// checkTags refuses a version that is sent again after one of its tags has moved.
func (r *release) checkTags(ctx context.Context, check *parts) error {
	checked := map[string]bool{}
	for _, process := range r.request.Processes {
		if checked[process.Image] || !build.FollowsTag(process.Image, process.PullPolicy) {
			continue
		}
		checked[process.Image] = true
		if err := check.waiter.checkTag(ctx, process, r.recorder.state.Builds[process.AppType]); err != nil {
			return err
		}
	}
	return nil
}

// deployOf returns the deploy of one of the release's process types.
func (r *release) deployOf(t *parts, process spec.Workload) *deploy {
	d := newDeployOf(t, r.withEnvs(process))
	d.deployment.Build = r.recorder.state.Builds[process.AppType]
	return d
}

// commandRequest returns the release command as the request of a run.
func (r *release) commandRequest() spec.Workload {
	command := r.withEnvs(*r.request.Command)
	command.Image = r.recorder.state.Builds[command.AppType].Pin(command.Image, command.PullPolicy)
	return command
}

// noteCommandBuild notes the build that the release command's pod runs, for a failure to go by after that pod is gone.
func (r *release) noteCommandBuild(command *run) {
	pod := r.waiter.cache.Pod(r.request.Namespace, command.pod.Name)
	if pod != nil && r.recorder.state.Tried.add(r.commandRequest().Image, assess.BuildOf(pod.Object)) {
		r.recorder.SaveSoon()
	}
}

// rollouts returns what the job has written, by process type.
func (r *release) rollouts() map[string]*assess.Rollout {
	rollouts := map[string]*assess.Rollout{}
	for _, appType := range r.request.Types() {
		if state, _ := stepCheckpoint(r.job.Record(), rolloutStep(appType)); state.Rollout != nil {
			rollouts[appType] = state.Rollout
		}
	}
	return rollouts
}

// whatRan returns what each process type of a release that has succeeded is running.
func (r *release) whatRan(ctx context.Context) (map[string]history.Ran, error) {
	ran, lags := ranIn(r.waiter.cachedObjects(r.request.Namespace, ""), r.rollouts())
	if !lags {
		return ran, nil
	}
	live, err := r.app.Objects(ctx)
	if err == nil {
		ran, _ = ranIn(live, r.rollouts())
	}
	return ran, judge.IgnoreFailure(err)
}

// noteBuilds gives the history what the job has learned of builds, and returns what is to go into its own entry.
func (r *release) noteBuilds(h *history.History, ran map[string]history.Ran) map[string]history.Ran {
	ran = maps.Clone(ran)
	for _, appType := range r.request.Types() {
		state, _ := stepCheckpoint(r.job.Record(), rolloutStep(appType))
		if previous := state.Previous; previous != nil {
			h.Learn(previous.Version(), appType, history.Ran{Image: previous.Image(), Build: previous.Build})
		}
		if r.goingBack != nil && !r.recorder.state.Builds[appType].Known() && !build.IsPinned(ran[appType].Image) {
			ran[appType] = history.Ran{Image: ran[appType].Image, Lost: true}
		}
	}
	return ran
}

// ranIn also reports whether the objects lack a rollout or its pods, as a cache does that lags.
func ranIn(objects snapshot.Snapshot, rollouts map[string]*assess.Rollout) (ran map[string]history.Ran, lags bool) {
	ran = map[string]history.Ran{}
	for appType, rollout := range rollouts {
		d := objects.Deployments[rollout.UID]
		// Someone may have restarted the rollout, which changes the template but not its shape.
		if d == nil || d.Template != rollout.Template && d.Shape != rollout.Shape {
			lags = true
			continue
		}
		ran[appType] = history.Ran{Image: d.Image, Build: assess.ServingBuild(objects, d.UID, d.Template)}
		lags = lags || d.Replicas > 0 && assess.ReadyPods(objects, d.UID, d.Template) == 0
	}
	return ran, lags
}
