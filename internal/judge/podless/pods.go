package podless

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// PodIndex finds a namespace's pods, and its workloads' templates, by their labels.
type PodIndex struct {
	byLabel map[label][]*kinds.Workload
	// statefulSets has them by their names.
	statefulSets map[string][]*kinds.Workload
	// topmost are those that no other of them has made.
	topmost []*kinds.Workload
}

type label struct{ key, value string }

// IndexPods takes a namespace's workloads, pods among them. It leaves out what a controller has left
// behind: its pods that are going or have ended, and its emptied ReplicaSets.
func IndexPods(workloads []kinds.Workload) *PodIndex {
	index := &PodIndex{byLabel: map[label][]*kinds.Workload{}, statefulSets: map[string][]*kinds.Workload{}}
	for i := range workloads {
		w := &workloads[i]
		pod, isPod := w.Object.(*snapshot.Pod)
		if isPod && (pod.Object.DeletionTimestamp != nil || pod.Object.Status.Phase == corev1.PodFailed || pod.Object.Status.Phase == corev1.PodSucceeded) && pod.Owner != "" {
			continue
		}
		if rs, isReplicaSet := w.Object.(*snapshot.ReplicaSet); isReplicaSet && rs.Owner != "" && !rs.Active() {
			continue
		}
		for key, value := range w.PodLabels {
			index.byLabel[label{key, value}] = append(index.byLabel[label{key, value}], w)
		}
		if w.Kind == "StatefulSet" {
			index.statefulSets[w.Metadata().Name] = []*kinds.Workload{w}
		}
		if w.Metadata().Owner == "" || !isPod && w.Kind != "ReplicaSet" && w.Kind != "Job" {
			index.topmost = append(index.topmost, w)
		}
	}
	return index
}

// selectedBy returns the pods that a selector picks, and the workloads whose pods it may.
func (x *PodIndex) selectedBy(selector map[string]string) (selected []*kinds.Workload) {
	ofTemplate := maps.Clone(selector)
	maps.DeleteFunc(ofTemplate, func(key, _ string) bool { return isAddedByController(key) })
	wanted := ofTemplate
	if len(wanted) == 0 {
		wanted = selector
	}
	// A pod that is picked by its name alone may be yet to come.
	if name := selector[appsv1.StatefulSetPodNameLabel]; name != "" && len(ofTemplate) == 0 && x.byLabel[label{appsv1.StatefulSetPodNameLabel, name}] == nil {
		return x.statefulSets[name[:max(strings.LastIndex(name, "-"), 0)]]
	}
	var fewest []*kinds.Workload
	for key, value := range wanted {
		having := x.byLabel[label{key, value}]
		if len(having) == 0 {
			return nil
		}
		if fewest == nil || len(having) < len(fewest) {
			fewest = having
		}
	}
	for _, w := range fewest {
		needed := ofTemplate
		if w.Kind == "Pod" {
			needed = selector
		}
		if labels.ValidatedSetSelector(needed).Matches(labels.Set(w.PodLabels)) {
			selected = append(selected, w)
		}
	}
	return selected
}

// isAddedByController reports whether a label is on pods that no template has it for.
func isAddedByController(key string) bool {
	return slices.Contains([]string{
		appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel, appsv1.ControllerRevisionHashLabelKey,
		batchv1.JobCompletionIndexAnnotation, batchv1.JobNameLabel, "job-name",
	}, key)
}

// nearestTo returns the workload whose pods' labels take the fewest edits to match a selector, or nil.
func (x *PodIndex) nearestTo(selector map[string]string) (nearest *kinds.Workload) {
	var least int
	for _, w := range x.topmost {
		edits := 0
		for key, value := range selector {
			closest := distance(key, "") + distance(value, "")
			for ownKey, ownValue := range w.PodLabels {
				closest = min(closest, distance(key, ownKey)+distance(value, ownValue))
			}
			edits += closest
		}
		if len(w.PodLabels) > 0 && (nearest == nil || cmp.Or(cmp.Compare(edits, least), cmp.Compare(w.Metadata().Name, nearest.Metadata().Name), cmp.Compare(w.Kind, nearest.Kind)) < 0) {
			nearest, least = w, edits
		}
	}
	return nearest
}

// distance counts the edits between two texts. Among equals, one of the same length is nearer, as when two letters are swapped.
func distance(a, b string) int {
	edits := 2 * levenshtein.ComputeDistance(a, b)
	if len(a) != len(b) {
		edits++
	}
	return edits
}
