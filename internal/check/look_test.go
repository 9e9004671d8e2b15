package check

import (
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

func TestATargetPicksWorkloadsAndThePodsThatHaveNone(t *testing.T) {
	meta := func(name, owner string) metav1.ObjectMeta {
		m := metav1.ObjectMeta{Name: name, UID: types.UID(name)}
		if kind, uid, owned := strings.Cut(owner, "/"); owned {
			m.OwnerReferences = []metav1.OwnerReference{{Kind: kind, UID: types.UID(uid), Controller: new(true)}}
		}
		return m
	}
	adapt := func(kind Kind, object runtime.Object) workload {
		return workload{kind, kinds.All()[slices.Index(Kinds(), kind)].Adapt(object)}
	}
	run := func(name string, second int64, condition batchv1.JobConditionType) workload {
		job := &batchv1.Job{ObjectMeta: meta(name, "CronJob/nightly")}
		job.CreationTimestamp = metav1.NewTime(time.Unix(second, 0))
		job.Status.Conditions = []batchv1.JobCondition{{Type: condition, Status: corev1.ConditionTrue, Reason: "Any"}}
		return adapt("Job", job)
	}
	all := objects{
		workloads: []workload{
			run("earlier", 1, batchv1.JobFailed), run("last", 2, batchv1.JobComplete), run("open", 3, ""), adapt("Deployment", &appsv1.Deployment{ObjectMeta: meta("web", "")}),
		},
		replicaSets: []*snapshot.ReplicaSet{
			snapshot.TrimReplicaSet(&appsv1.ReplicaSet{ObjectMeta: meta("web-1", "Deployment/web")}),
			snapshot.TrimReplicaSet(&appsv1.ReplicaSet{ObjectMeta: meta("canary-1", "Rollout/canary")}),
		},
	}
	for name, owner := range map[string]string{"web-1-a": "ReplicaSet/web-1", "canary-1-a": "ReplicaSet/canary-1", "earlier-a": "Job/earlier", "bare": ""} {
		all.pods = append(all.pods, snapshot.TrimPod(&corev1.Pod{ObjectMeta: meta(name, owner)}, ""))
	}
	for text, want := range map[string]string{
		"": "web last open bare canary-1-a", "pods": "bare canary-1-a", "Deployment.v1.apps/web": "web", "job.batch/earlier": "earlier", "po/web-1-a": "web-1-a", "sts/web": "",
	} {
		target, err := ParseTarget(text)
		var names []string
		for _, w := range all.pick(target) {
			names = append(names, w.Metadata().Name)
		}
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}
