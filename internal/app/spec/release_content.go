package spec

import (
	"maps"
	"slices"
	"strings"
)

// Summary returns the release's summary, which all its processes share.
func (r Release) Summary() string { return r.Processes[0].Summary }

// Options returns those that hold for the release as a whole. Its first process has them like all the
// others, but for the limits of a wait: a process may have its own, and the first one's then stand for the release.
func (r Release) Options() Options { return r.Processes[0].Options }

// Types returns the names of the release's process types, in order.
func (r Release) Types() (types []string) {
	for _, w := range r.Processes {
		types = append(types, w.AppType)
	}
	return types
}

// Commands returns the release command and the verify command, as far as the release has them.
func (r Release) Commands() (commands []Workload) {
	for _, command := range []*Workload{r.Command, r.Verify} {
		if command != nil {
			commands = append(commands, *command)
		}
	}
	return commands
}

// WithEnvs returns a process or a command as the request of a deploy or a run.
func (r Release) WithEnvs(part Workload) Workload {
	part.Envs = r.Envs
	return part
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
		var differing []string
		for _, change := range Compare(other.Processes[i], w) {
			if change.IsContent() {
				differing = append(differing, change.Field)
			}
		}
		if len(differing) > 0 {
			return "other settings for " + w.AppType + " (" + strings.Join(differing, ", ") + ")"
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
