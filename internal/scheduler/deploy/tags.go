package deploy

import (
	"context"
	"errors"
	"slices"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/scheduler/task"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
)

// A job that fails may have shown that the tag of a release that serves now stands for another build. The next pod of
// that release, after a scale or an eviction, would then run the bad one. So that release gets the digest of its own.

// BuildsByTag holds, by build.Tag, the builds that a job's pods have run. Its JSON is part of the record format.
type BuildsByTag map[string][]build.Build

// Add reports whether any of the builds is new.
func (t *BuildsByTag) Add(image string, builds ...build.Build) (added bool) {
	tag := build.Tag(image)
	for _, each := range builds {
		if tag == "" || !each.Known() || slices.Contains((*t)[tag], each) {
			continue
		}
		if *t == nil {
			*t = BuildsByTag{}
		}
		(*t)[tag], added = append(slices.Clip((*t)[tag]), each), true
	}
	return added
}

// AddRollout adds those of a rollout's pods. Call it before they are replaced.
func (t *BuildsByTag) AddRollout(objects snapshot.Snapshot, rollout *assess.Rollout) {
	if d := objects.Deployments[rollout.UID]; d != nil && d.Template == rollout.Template {
		t.Add(d.Image, assess.Builds(objects, d.UID, d.Template)...)
	}
}

// Pinner pins the templates of one process type.
type Pinner struct {
	Task    *task.Task
	AppType string
	Tried   BuildsByTag
}

// buildToPin returns the build that a template should be pinned to, or none if the job has run no other under its tag.
// seen is what the template's pods were running. The history knows that too, for one that has no pods.
func (p Pinner) buildToPin(ctx context.Context, version, image string, seen build.Build) (build.Build, error) {
	tried := p.Tried[build.Tag(image)]
	if len(tried) > 0 && !seen.Known() {
		recorded, err := p.Task.Writer.App(judge.DefaultWaitLimits()).Recorded(ctx, version)
		if err != nil || recorded.Entry == nil {
			return build.Build{}, judge.IgnoreFailure(err)
		}
		seen = recorded.Entry.BuildOf(p.AppType, image)
	}
	if !slices.ContainsFunc(tried, seen.Differs) {
		return build.Build{}, nil
	}
	return seen, nil
}

// PinPresent pins the type's present template, where the job has not replaced that.
func (p Pinner) PinPresent(ctx context.Context) error {
	if len(p.Tried) == 0 {
		return nil
	}
	objects := p.Task.CachedObjects(p.AppType)
	for _, d := range objects.Deployments {
		if d.Name != manifest.WorkloadName(p.Task.Namespace, p.AppType) {
			continue
		}
		serving, err := p.buildToPin(ctx, d.Version, d.Image, assess.ServingBuild(objects, d.UID, d.Template))
		// One that is paused may be in the middle of an earlier attempt.
		if err != nil || !serving.Known() && !d.Paused {
			return err
		}
		pinned, err := p.Task.Writer.Deployment(p.AppType, judge.DefaultWaitLimits(), nil).PinInPlace(ctx, serving)
		return p.report(d.Image, serving, pinned, err)
	}
	return nil
}

// report warns that a tag has moved, and says what has been done about it. A refusal fails nothing more.
func (p Pinner) report(image string, serving build.Build, pinned bool, err error) error {
	moved := image + " has moved to the build that this job has tried"
	failure := judge.FailureOf(err)
	switch {
	case failure != nil:
		p.Task.Warn(judge.TagMoved, moved+", and pinning the earlier build of "+p.AppType+" was not completed: "+failure.Message)
	case err != nil || !serving.Known() || build.IsPinned(image):
	case pinned:
		p.Task.Warn(judge.TagMoved, moved+", so the earlier build of "+p.AppType+" is now pinned by its digest, "+serving.Digest)
	default:
		p.Task.Warn(judge.TagMoved, moved+", and the earlier build of "+p.AppType+" cannot be pinned, so its next pods may run the new one")
	}
	return judge.IgnoreFailure(err)
}

// CheckTag returns a ReleaseConflict if a process of a version that is sent again would pull another build than it
// has run. If that cannot be found out it only warns, since the pods are given the earlier build's digest in any case.
// pulled is a part of the task's state, and keeps the answer for another leader.
func CheckTag(ctx context.Context, t *task.Task, process spec.Workload, ran build.Build, pulled *BuildsByTag) error {
	if !ran.Known() || !build.FollowsTag(process.Image, process.PullPolicy) {
		return nil
	}
	t.Logf(jobs.Info, "%s has run before, so a pod pulls %s to see whether that tag has moved", process.Version, process.Image)
	var state workload.PodState
	pod := t.Writer.TagCheck(process, &state)
	present, err := pullOnce(ctx, t, pod, &state, pulled)
	if _, deleteErr := pod.Delete(ctx); judge.IgnoreFailure(deleteErr) != nil {
		err = errors.Join(err, deleteErr)
	}
	switch failure := judge.FailureOf(err); {
	case failure != nil:
		t.Warn(judge.TagNotChecked, "it is not known whether "+process.Image+" has moved, so "+process.Version+" runs the build that it ran before: "+failure.Message)
		return nil
	case err == nil && present.Differs(ran):
		return workload.MovedTag(process.Version, process.Image, ran, present)
	default:
		return err
	}
}

// pullOnce creates a tag check's pod and waits until its node has said what it has pulled, unless an earlier attempt has stored that.
func pullOnce(ctx context.Context, t *task.Task, pod *workload.Pod, state *workload.PodState, pulled *BuildsByTag) (present build.Build, err error) {
	request := pod.Request()
	if earlier := (*pulled)[build.Tag(request.Image)]; len(earlier) > 0 {
		return earlier[0], nil
	}
	written, err := pod.CreateTagCheck(ctx)
	if err != nil {
		return present, err
	}
	goal := assess.BuildKnown(*state.Pod, &present, request.WaitLimits)
	if err := t.AwaitAside(ctx, t.OpenPod(pod, written), goal, task.Seconds(request.WaitLimits.Timeout)); err != nil {
		return present, err
	}
	pulled.Add(request.Image, present)
	t.SaveSoon()
	return present, t.Job().Checkpoint(ctx)
}
