package draft

import (
	"context"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/judge"
)

// Compare says what a release would change, if its variables have these values.
func (a *App) Compare(ctx context.Context, release spec.Release, values map[string]string) (diff.Diff, error) {
	var now diff.Side
	if from := a.History.Serving(a.Live); from != nil {
		known, err := a.valuesOf(ctx, from)
		if err != nil {
			return diff.Diff{}, err
		}
		now = diff.SideOf(from.Release, known.All)
	}
	now.Processes, now.Behind = map[string]spec.Workload{}, map[string]string{}
	for appType, template := range a.Live {
		if template.Version != now.Version {
			now.Behind[appType] = template.Version
		}
		if template.Scheduled {
			now.Processes[appType] = a.liveProcess(appType, release.Process(appType))
		}
	}
	for _, d := range a.objects.Deployments {
		appType := d.Labels[manifest.LabelType]
		if _, isLive := a.Live[appType]; !isLive || d.Deleting {
			continue
		}
		next := release.Process(appType)
		process := a.liveProcess(appType, next)
		if process.Replicas = &d.Replicas; next != nil && next.Replicas != nil && *next.Replicas != d.Replicas && d.Replicas > 0 {
			autoscaler, err := a.app().Autoscaler(ctx, appType)
			if err := judge.IgnoreFailure(err); err != nil {
				return diff.Diff{}, err
			}
			if autoscaler != "" {
				process.Replicas = next.Replicas // The count is left to that.
			}
		}
		now.Processes[appType] = process
	}
	return diff.Between(now, diff.SideOf(release, values), release.Prune), nil
}

// liveProcess returns the fields that a process type runs with. Of one that a deploy has made, only the image is known, so the others are taken from next.
func (a *App) liveProcess(appType string, next *spec.Workload) (process spec.Workload) {
	live := a.Live[appType]
	if entry := a.History.Find(live.Version); entry != nil && entry.Release.Process(appType) != nil {
		if process = *entry.Release.Process(appType); !entry.Serves(map[string]history.Template{appType: live}) {
			process.Image = live.Image
		}
		return process
	}
	if next != nil {
		process = *next
	}
	process.Image = live.Image
	return process
}
