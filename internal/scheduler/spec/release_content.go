package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// Request returns a body that ReadRelease reads as this release, but with empty env values and with
// no release command, watch or prune. Probes have their ports, so nothing in it depends on an env value.
func (r Release) Request() json.RawMessage {
	names, processes := map[string]string{}, map[string]any{}
	for name := range r.Envs {
		names[name] = ""
	}
	for _, w := range r.Processes {
		processes[w.AppType] = w.asProcess()
	}
	// Strings, numbers and Kubernetes' own types always encode.
	body, _ := json.Marshal(map[string]any{
		"version": r.Version, "image": r.Image, "release_summary": r.Summary(), "envs": names, "processes": processes,
	})
	return body
}

// Summary returns the release's summary, which all its processes share.
func (r Release) Summary() string { return r.Processes[0].Summary }

// Types returns the names of the release's process types, in order.
func (r Release) Types() (types []string) {
	for _, w := range r.Processes {
		types = append(types, w.AppType)
	}
	return types
}

// asProcess returns the fields of a request that give this workload. It leaves out those that are empty.
func (w Workload) asProcess() map[string]any {
	fields := map[string]any{
		"image": w.Image, "replicas": w.Replicas, "command": w.Command, "args": w.Args, "set_pod_ip": w.SetPodIP,
		"memory": w.resourceText(corev1.ResourceMemory), "cpu": w.resourceText(corev1.ResourceCPU),
		"tags": w.NodeSelector, "labels": w.Labels, "annotations": w.Annotations, "healthcheck": w.Probes.asHealthcheck(),
		"image_pull_policy": w.PullPolicy, "image_pull_secret_name": w.PullSecret, "pod_termination_grace_period_seconds": w.TerminationGrace,
		"lifecycle_post_start": w.PostStart, "lifecycle_pre_stop": w.PreStop, "restricted": w.Restricted, "run_as_user": w.RunAsUser,
		"volumes": w.Volumes, "tolerations": w.Tolerations, "service_account": w.ServiceAccount,
		"deploy_batches": w.MaxSurge, "deployment_revision_history_limit": w.HistoryLimit, "min_ready_seconds": w.MinReady,
		"deploy_timeout": w.Patience.Timeout, "max_restarts": w.Patience.MaxRestarts, "grace": w.Patience.Grace,
	}
	if w.Buildpack {
		fields["build_type"] = "buildpack"
	}
	maps.DeleteFunc(fields, func(_ string, field any) bool {
		encoded, _ := json.Marshal(field)
		return slices.Contains([]string{"null", `""`, "false", "{}"}, string(encoded))
	})
	return fields
}

func (w Workload) resourceText(name corev1.ResourceName) string {
	text := func(list corev1.ResourceList) string {
		amount := list[name]
		if name == corev1.ResourceCPU {
			return fmt.Sprint(amount.MilliValue(), "m")
		}
		return fmt.Sprint(amount.Value())
	}
	if _, limited := w.Resources.Limits[name]; !limited {
		return ""
	}
	if _, requested := w.Resources.Requests[name]; !requested {
		return text(w.Resources.Limits)
	}
	return text(w.Resources.Requests) + "/" + text(w.Resources.Limits)
}

func (p Probes) asHealthcheck() map[probeRole]any {
	// A delay of 0 is written out only if one that is unstated would lengthen the deadline.
	type withDelay struct {
		*corev1.Probe
		InitialDelaySeconds *int32 `json:"initialDelaySeconds,omitempty"`
	}
	healthcheck := map[probeRole]any{}
	for role, probe := range map[probeRole]*corev1.Probe{liveness: p.Liveness, readiness: p.Readiness, startup: p.Startup} {
		switch {
		case probe == nil:
		case probe.InitialDelaySeconds == 0 && p.InitialDelay >= UnstatedProbeDelay:
			healthcheck[role] = probe
		default:
			healthcheck[role] = withDelay{probe, &probe.InitialDelaySeconds}
		}
	}
	return healthcheck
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
	w.Rollback, w.MinReady, w.RunTimeout, w.Patience = false, 0, 0, Patience{}
	w.Supersede, w.WatchSeconds, w.NoWatch = false, 0, false
	return w
}
