package spec

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podsvc/podsvc/internal/judge"
)

// FieldChange is a field of a process that differs, as a request would have it. From or To is nil for none.
type FieldChange struct {
	Field    string
	From, To json.RawMessage
}

// IsContent reports whether the field goes into the pods, and not only into their Deployment.
func (c FieldChange) IsContent() bool {
	return !slices.Contains([]string{"replicas", "strategy", "deploy_batches", "min_ready_seconds", "deployment_revision_history_limit"}, c.Field)
}

// Compare returns, by name, the fields in which two processes differ, apart from their envs and from what only steers a job.
// A process with no Replicas keeps the count. Defaults that follow from other fields count only if one of the two states them.
func Compare(from, to Workload) (changes []FieldChange) {
	before, after := from.compared(), to.compared()
	isImplied := map[string]bool{
		"replicas": to.Replicas == nil,
		// The history of format 1 does not say which processes were routable.
		"drain_seconds":     !from.DrainStated && !to.DrainStated,
		"min_ready_seconds": from.HasDefaultMinReady() && to.HasDefaultMinReady(),
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, field := range slices.Sorted(maps.Keys(all)) {
		if !isImplied[field] && !bytes.Equal(before[field], after[field]) {
			changes = append(changes, FieldChange{field, before[field], after[field]})
		}
	}
	return changes
}

// Describe is Compare for a process that is new. It leaves out the fields that have their defaults.
func Describe(process Workload) []FieldChange {
	changes := Compare(Workload{Content: Content{TerminationGrace: defaultTerminationGrace}, Options: Options{MinReady: judge.DefaultMinReady}}, process)
	for i := range changes {
		changes[i].From = nil
	}
	return changes
}

// HasDefaultMinReady reports whether MinReady is what its probes would give it.
func (w Workload) HasDefaultMinReady() bool {
	return w.Schedule != "" || w.Probes.Readiness != nil && w.MinReady == 0 || w.Probes.Readiness == nil && w.MinReady == judge.DefaultMinReady
}

// compared is asProcess in the form that people read, which is the same for two processes that mean the same.
func (w Workload) compared() fields {
	w.Probes.InitialDelay = judge.UnstatedProbeDelay
	all := w.asProcess()
	for _, key := range []string{"deploy_timeout", "max_restarts", "grace", "routable"} {
		delete(all, key)
	}
	all["drain_seconds"] = Encode(w.Drain)
	if w.MaxSurge == 0 {
		delete(all, "deploy_batches")
	}
	for name, canonical := range map[corev1.ResourceName]func(resource.Quantity) string{
		corev1.ResourceMemory: func(q resource.Quantity) string { return resource.NewQuantity(q.Value(), resource.BinarySI).String() },
		corev1.ResourceCPU: func(q resource.Quantity) string {
			return resource.NewMilliQuantity(q.MilliValue(), resource.DecimalSI).String()
		},
	} {
		if text := w.resourceText(name, canonical); text != "" {
			all[string(name)] = Encode(text)
		}
	}
	return all
}
