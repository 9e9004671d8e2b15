package assess

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// workloadPods are a workload's pods at one look. Every goal that wants them to be ready counts them so.
type workloadPods struct {
	kinds.State
	// current and older are the pods in service, of the present template and of others.
	current, older []*Pod
	// ended are the current pods in whose place the workload makes others.
	ended       []*Pod
	terminating []*Pod
}

func podsOf(s *State, workload kinds.State) *workloadPods {
	w := &workloadPods{State: workload}
	for _, pod := range s.Pods {
		role := w.RoleOf(pod.Pod)
		ended := w.OnPodEnd == kinds.Replace && isReplaced(pod) || w.OnPodEnd == kinds.Retry && pod.Ended
		switch {
		case role == kinds.NotOwn, role == kinds.Excused:
		case pod.State == diagnose.Terminating:
			w.terminating = append(w.terminating, pod)
		case role == kinds.Current && ended:
			w.ended = append(w.ended, pod)
		case role == kinds.Current:
			w.current = append(w.current, pod)
		case !ended:
			w.older = append(w.older, pod)
		}
	}
	return w
}

// isComplete reports whether the workload has just its count of current pods and no others, if so many of them are ready.
func (w *workloadPods) isComplete(ready int) bool {
	return ready == w.Desired && len(w.current) == w.Desired && len(w.older) == 0 && !w.Updating
}

// olderLeft returns the pods of older templates that are in service or terminating.
func (w *workloadPods) olderLeft() []*Pod {
	return slices.DeleteFunc(slices.Concat(w.older, w.terminating), func(pod *Pod) bool { return w.RoleOf(pod.Pod) != kinds.Older })
}

// awaited returns the pods that have to go before the workload makes or removes another.
func (w *workloadPods) awaited() []*Pod {
	if w.WaitsFor == nil || w.Desired > 0 && len(w.current) == w.Desired {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(w.terminating), func(pod *Pod) bool { return !w.WaitsFor(pod.Pod) })
}

func (w *workloadPods) isStranded(pod *Pod) bool {
	return pod != nil && w.Strands != nil && pod.State != diagnose.Terminating && w.Strands(pod.Pod)
}

func (w *workloadPods) lacksPods() bool { return len(w.current) < w.Desired }

// isReplaced reports whether a pod has ended or been taken away, so that its controller makes another.
func isReplaced(pod *Pod) bool { return pod.Ended || pod.Cause != nil && pod.Cause.Lost }

func wasRefusedByNode(pod *Pod) bool { return pod.Cause != nil && pod.Cause.Reason == judge.Rejected }

// ReadyPods counts a Deployment's ready pods that have the template with this hash.
func ReadyPods(objects snapshot.Snapshot, deployment types.UID, template string) int32 {
	ready, _ := podsOfTemplate(objects, deployment, template)
	return int32(len(ready))
}

// HasReadyPod reports whether a Deployment has one, of any template.
func HasReadyPod(objects snapshot.Snapshot, deployment types.UID) bool {
	for _, pod := range objects.Pods {
		if _, owner := objects.OwnerOf(pod); owner == deployment && diagnose.StatusOf(pod.Object).Ready {
			return true
		}
	}
	return false
}

func podsOfTemplate(objects snapshot.Snapshot, deployment types.UID, template string) (ready, others []*snapshot.Pod) {
	for _, pod := range objects.Pods {
		switch rs, owner := objects.OwnerOf(pod); {
		case rs == nil || owner != deployment || rs.Template != template:
		case diagnose.StatusOf(pod.Object).Ready:
			ready = append(ready, pod)
		default:
			others = append(others, pod)
		}
	}
	return ready, others
}

func oldestFirst(a, b *snapshot.Pod) int {
	return cmp.Or(a.Object.CreationTimestamp.Compare(b.Object.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}
