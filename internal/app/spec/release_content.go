package spec

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podsvc/podsvc/internal/judge"
)

// Summary returns the release's summary, which all its processes share.
func (r Release) Summary() string { return r.Processes[0].Summary }

// Types returns the names of the release's process types, in order.
func (r Release) Types() (types []string) {
	for _, w := range r.Processes {
		types = append(types, w.AppType)
	}
	return types
}

// Difference names the first thing in which two releases would give other pods, or returns "". It
// does not compare env values, nor replicas, the release command and the fields that only steer a job.
func (r Release) Difference(other Release) string {
	switch {
	case !slices.Equal(r.Types(), other.Types()):
		return "other process types"
	case !slices.Equal(slices.Sorted(maps.Keys(r.Envs)), slices.Sorted(maps.Keys(other.Envs))):
		return "other env names"
	}
	for i, w := range r.Processes {
		if !equality.Semantic.DeepEqual(w.content(), other.Processes[i].content()) {
			return "another image or other settings for " + w.AppType
		}
	}
	return ""
}

// Process returns the release's process of a type, or nil.
func (r Release) Process(appType string) *Workload {
	if at := slices.Index(r.Types(), appType); at >= 0 {
		return &r.Processes[at]
	}
	return nil
}

// DifferenceOfDeploy is Difference for a deploy of one of the release's process types.
func (r Release) DifferenceOfDeploy(deploy Workload) string {
	r.Processes = []Workload{*r.Process(deploy.AppType)}
	return r.Difference(Release{Envs: deploy.Envs, Processes: []Workload{deploy}})
}

// content returns the request without its envs, and without the fields that do not go into the pod template.
func (w Workload) content() Workload {
	w.Envs, w.SharedEnvKeys, w.Name, w.RestartPolicy = nil, false, "", ""
	w.Replicas, w.MaxSurge, w.HistoryLimit, w.Summary, w.Probes.InitialDelay = nil, 0, nil, "", 0
	w.Rollback, w.MinReady, w.RunTimeout, w.WaitLimits = false, 0, 0, judge.WaitLimits{}
	w.Supersede, w.WatchSeconds, w.NoWatch = false, 0, false
	return w
}
