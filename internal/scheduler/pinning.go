package scheduler

import (
	"context"
	"slices"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/build"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// A job that fails may have shown that the tag of a release that serves now stands for another build. The next pod of
// that release, after a scale or an eviction, would then run the bad one. So that release gets the digest of its own.

// buildsByTag holds, by build.Tag, the builds that a job's pods have run. Its JSON is part of the record format.
type buildsByTag map[string][]build.Build

// add reports whether any of the builds is new.
func (t *buildsByTag) add(image string, builds ...build.Build) (added bool) {
	tag := build.Tag(image)
	for _, each := range builds {
		if tag == "" || !each.Known() || slices.Contains((*t)[tag], each) {
			continue
		}
		if *t == nil {
			*t = buildsByTag{}
		}
		(*t)[tag], added = append(slices.Clip((*t)[tag]), each), true
	}
	return added
}

// addRollout adds those of a rollout's pods. Call it before they are replaced.
func (t *buildsByTag) addRollout(objects snapshot.Snapshot, rollout *assess.Rollout) {
	if d := objects.Deployments[rollout.UID]; d != nil && d.Template == rollout.Template {
		t.add(d.Image, assess.Builds(objects, d.UID, d.Template)...)
	}
}

// pinner pins the templates of one process type.
type pinner struct {
	waiter  *waiter
	appType string
	tried   buildsByTag
}

// buildToPin returns the build that a template should be pinned to, or none if the job has run no other under its tag.
// seen is what the template's pods were running. The history knows that too, for one that has no pods.
func (p pinner) buildToPin(ctx context.Context, version, image string, seen build.Build) (build.Build, error) {
	tried := p.tried[build.Tag(image)]
	if len(tried) > 0 && !seen.Known() {
		recorded, err := p.waiter.writer.App(judge.DefaultWaitLimits()).Recorded(ctx, version)
		if err != nil || recorded.Entry == nil {
			return build.Build{}, judge.IgnoreFailure(err)
		}
		seen = recorded.Entry.BuildOf(p.appType, image)
	}
	if !slices.ContainsFunc(tried, seen.Differs) {
		return build.Build{}, nil
	}
	return seen, nil
}

// pinPresent pins the type's present template, where the job has not replaced that.
func (p pinner) pinPresent(ctx context.Context) error {
	if len(p.tried) == 0 {
		return nil
	}
	namespace := p.waiter.recorder.job.Record().Namespace
	objects := p.waiter.cachedObjects(namespace, p.appType)
	for _, d := range objects.Deployments {
		if d.Name != manifest.WorkloadName(namespace, p.appType) {
			continue
		}
		serving, err := p.buildToPin(ctx, d.Version, d.Image, assess.ServingBuild(objects, d.UID, d.Template))
		// One that is paused may be in the middle of an earlier attempt.
		if err != nil || !serving.Known() && !d.Paused {
			return err
		}
		pinned, err := p.waiter.writer.Deployment(p.appType, judge.DefaultWaitLimits(), nil).PinInPlace(ctx, serving)
		return p.report(d.Image, serving, pinned, err)
	}
	return nil
}

// report warns that a tag has moved, and says what has been done about it. A refusal fails nothing more.
func (p pinner) report(image string, serving build.Build, pinned bool, err error) error {
	job, moved := p.waiter.recorder.job, image+" has moved to the build that this job has tried"
	failure := judge.FailureOf(err)
	switch {
	case failure != nil:
		job.Warn(judge.TagMoved, moved+", and pinning the earlier build of "+p.appType+" was not completed: "+failure.Message)
	case err != nil || !serving.Known() || build.IsPinned(image):
	case pinned:
		job.Warn(judge.TagMoved, moved+", so the earlier build of "+p.appType+" is now pinned by its digest, "+serving.Digest)
	default:
		job.Warn(judge.TagMoved, moved+", and the earlier build of "+p.appType+" cannot be pinned, so its next pods may run the new one")
	}
	return judge.IgnoreFailure(err)
}

// cachedObjects returns those of a process type or, for "", of the whole app, as the cache has them now.
func (w *waiter) cachedObjects(namespace, appType string) snapshot.Snapshot {
	return w.cache.Snapshot(appcache.ProcessType(namespace, appType))
}
