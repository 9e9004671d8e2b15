package assess

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// ownerOf says whose pod a pod is: its ReplicaSet, and the UID of that one's
// Deployment. Both are empty for a bare pod, and once the ReplicaSet is gone.
// Labels never decide this, since all releases of a process type share them.
func ownerOf(objects snapshot.Snapshot, pod *snapshot.Pod) (*snapshot.ReplicaSet, types.UID) {
	if rs := objects.ReplicaSets[pod.Owner]; rs != nil {
		return rs, rs.Owner
	}
	return nil, ""
}

// ReadyPods counts a Deployment's ready pods that have the template with this hash.
func ReadyPods(objects snapshot.Snapshot, deployment types.UID, template string) (ready int32) {
	for _, pod := range objects.Pods {
		if rs, owner := ownerOf(objects, pod); owner == deployment && rs.Template == template && diagnose.StatusOf(pod.Object).Ready {
			ready++
		}
	}
	return ready
}
