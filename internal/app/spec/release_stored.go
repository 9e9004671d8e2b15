package spec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podsvc/podsvc/internal/judge"
)

// worthSharing is how many bytes it must save to put a value at the top that only some processes have.
const worthSharing = 1 << 10

// Request returns a body that reads as this release, but with empty env values and with no commands, canary, watch, prune
// or rollback. Probes have their ports, so nothing in it depends on an env value. What processes share stands at the top.
func (r Release) Request() json.RawMessage {
	names, processes := withoutValues(r.Envs), map[string]fields{}
	for _, w := range r.Processes {
		processes[w.AppType] = w.asProcess()
	}
	top := sharedFields(processes)
	top["image"] = Encode(r.Image)
	for _, process := range processes {
		for key, shared := range top {
			if bytes.Equal(process[key], shared) {
				delete(process, key)
			} else if process[key] == nil {
				process[key] = Encode("") // This replaces any field by its default.
			}
		}
	}
	top["version"], top["release_summary"], top["envs"], top["processes"] = Encode(r.Version), Encode(r.Summary()), Encode(names), Encode(processes)
	return Encode(top)
}

func withoutValues(envs map[string]string) map[string]string {
	names := make(map[string]string, len(envs))
	for name := range envs {
		names[name] = ""
	}
	return names
}

// fields are those of a release or a process, as JSON.
type fields map[string]json.RawMessage

// sharedFields returns the values that all processes have and, for the other fields, the one that is most worth sharing.
func sharedFields(processes map[string]fields) fields {
	type field struct{ key, value string }
	shared, saved, users := fields{}, map[string]int{}, map[field]int{}
	for _, appType := range slices.Sorted(maps.Keys(processes)) {
		for key, value := range processes[appType] {
			same := field{key, string(value)}
			users[same]++
			if saves := (users[same] - 1) * len(value); users[same] == len(processes) || saves > max(saved[key], worthSharing) {
				shared[key], saved[key] = value, saves
			}
		}
	}
	return shared
}

// Size returns the bytes that the release takes in a job's record, where each process has all its fields.
func (r Release) Size() int { return len(Encode(r)) }

// Encode returns the JSON of what is to be stored. Unlike json.Marshal, it does not turn each <, > and & into six bytes.
func Encode(v any) json.RawMessage {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // Strings, numbers and Kubernetes' own types always encode.
	return bytes.TrimSpace(buffer.Bytes())
}

// asProcess returns the fields of a request that give this workload. It leaves out those that are empty.
func (w Workload) asProcess() fields {
	all := map[string]any{
		"image": w.Image, "replicas": w.Replicas, "command": w.Command, "args": w.Args, "set_pod_ip": w.SetPodIP,
		"memory": w.resourceText(corev1.ResourceMemory, func(q resource.Quantity) string { return fmt.Sprint(q.Value()) }),
		"cpu":    w.resourceText(corev1.ResourceCPU, func(q resource.Quantity) string { return fmt.Sprint(q.MilliValue(), "m") }),
		"tags":   w.NodeSelector, "labels": w.Labels, "annotations": w.Annotations, "healthcheck": w.Probes.asHealthcheck(),
		"image_pull_policy": w.PullPolicy, "image_pull_secret_name": w.PullSecret, "pod_termination_grace_period_seconds": w.TerminationGrace,
		"lifecycle_post_start": asHook(w.PostStart), "lifecycle_pre_stop": asHook(w.PreStop), "restricted": w.Restricted, "run_as_user": w.RunAsUser,
		"volumes": asVolumes(w.Volumes), "tolerations": w.Tolerations, "service_account": w.ServiceAccount, "env_from": w.EnvFrom,
		"deploy_batches": w.MaxSurge, "deployment_revision_history_limit": w.HistoryLimit, "min_ready_seconds": w.MinReady,
		"deploy_timeout": w.WaitLimits.Timeout, "max_restarts": w.WaitLimits.MaxRestarts, "grace": w.WaitLimits.Grace,
	}
	if w.Schedule != "" {
		all["schedule"], all["time_zone"], all["run_timeout"] = w.Schedule, w.TimeZone, w.RunTimeout
	}
	if w.Buildpack {
		all["build_type"] = "buildpack"
	}
	if w.Recreate {
		all["strategy"] = "recreate"
	}
	if w.DrainStated {
		all["drain_seconds"] = w.Drain
	} else if w.Drain > 0 && !w.Probes.readyOverNetwork() {
		all["routable"] = true // Nothing else would bring the default drain back.
	}
	stated := fields{}
	for key, field := range all {
		if encoded := Encode(field); !slices.Contains([]string{"null", `""`, "false", "{}"}, string(encoded)) {
			stated[key] = encoded
		}
	}
	return stated
}

// asHook escapes a script that is all space, which would otherwise read as no hook.
func asHook(script string) any {
	if strings.TrimSpace(script) != "" {
		return script
	}
	var escaped []byte
	for _, space := range script {
		escaped = fmt.Appendf(escaped, `\u%04x`, space)
	}
	return json.RawMessage(`"` + string(escaped) + `"`)
}

// asVolumes puts a slash after a path that ends in a space, which would otherwise be trimmed.
func asVolumes(volumes []Volume) []Volume {
	volumes = slices.Clone(volumes)
	for i, volume := range volumes {
		if volume.Path != strings.TrimSpace(volume.Path) {
			volumes[i].Path += "/"
		}
	}
	return volumes
}

func (w Workload) resourceText(name corev1.ResourceName, text func(resource.Quantity) string) string {
	limit, limited := w.Resources.Limits[name]
	switch request, requested := w.Resources.Requests[name]; {
	case !limited:
		return ""
	case !requested:
		return text(limit)
	default:
		return text(request) + "/" + text(limit)
	}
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
		case probe.InitialDelaySeconds == 0 && p.InitialDelay >= judge.UnstatedProbeDelay:
			healthcheck[role] = probe
		default:
			healthcheck[role] = withDelay{probe, &probe.InitialDelaySeconds}
		}
	}
	return healthcheck
}
