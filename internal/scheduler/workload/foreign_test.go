package workload

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podsvc/podsvc/test/cost"
)

func TestLookingForDroppedClaimsCostsInProportionToTheirNumber(t *testing.T) {
	const count = 1000
	live := &appsv1.Deployment{}
	pod := &live.Spec.Template.Spec
	pod.Containers = []corev1.Container{{Name: "app"}}
	for n := range count {
		name := fmt.Sprint("theirs-", n)
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
	}
	next := live.DeepCopy()
	next.Spec.Template.Spec.Containers[0].VolumeMounts[count-1].MountPath = "/elsewhere"

	var gone dropped
	if got := cost.Allocated(func() { gone = droppedFrom(live, next) }); got > count*5000 || gone.claim == nil || gone.claim.Claim != "theirs-999" {
		t.Errorf("it took %d bytes to find %+v", got, gone.claim)
	}
}
