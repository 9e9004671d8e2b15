package check_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/test/replay"
)

// This file builds workloads by hand around the pods and refusals of the fixtures.

const namespace = "shop"

type objects = []runtime.Object

// fixture is a pod with its events, or the API server's refusal of a pod, at a moment.
type fixture struct {
	At      time.Time
	Pod     *corev1.Pod
	Events  []corev1.Event
	Refusal string
	Want    struct{ Reason string }
}

// loadFixture takes a name such as "recorded/healthy".
func loadFixture(t *testing.T, name string) (f fixture) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(fixturesDir, name+".json"))
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// cluster returns the timeline of a cluster that holds the objects from the fixture's moment on.
func (f fixture) cluster(t *testing.T, all objects) *replay.Timeline {
	t.Helper()
	timeline, err := replay.Unchanging(f.At, append(all, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})...)
	if err != nil {
		t.Fatal(err)
	}
	return timeline
}

// meta returns the metadata of an object that is as old as the fixture's pod. Its name is also its UID.
func (f fixture) meta(name string, owners ...metav1.OwnerReference) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name), OwnerReferences: owners, CreationTimestamp: metav1.NewTime(f.At)}
	if f.Pod != nil {
		meta.CreationTimestamp = f.Pod.CreationTimestamp
	}
	return meta
}

func ownedBy(apiVersion, kind, name string) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)}
}

// pod returns the fixture's pod and its events. For a refusal it returns the event that tells the owner of it.
func (f fixture) pod(name string, owners ...metav1.OwnerReference) objects {
	if f.Pod == nil {
		return objects{&corev1.Event{
			ObjectMeta:     f.meta(name + ".refused"),
			InvolvedObject: corev1.ObjectReference{Kind: owners[0].Kind, Namespace: namespace, Name: owners[0].Name, UID: owners[0].UID},
			Type:           corev1.EventTypeWarning, Reason: "FailedCreate", Message: "Error creating: " + f.Refusal,
			Count: 1, FirstTimestamp: metav1.NewTime(f.At), LastTimestamp: metav1.NewTime(f.At),
		}}
	}
	pod := f.Pod.DeepCopy()
	pod.Namespace, pod.Name, pod.UID, pod.OwnerReferences = namespace, name, types.UID(name), owners
	all := objects{pod}
	for i, event := range f.Events {
		event.ObjectMeta = f.meta(fmt.Sprintf("%s.%03d", name, i))
		event.ResourceVersion = fmt.Sprint(i + 1)
		event.InvolvedObject = corev1.ObjectReference{Kind: "Pod", Namespace: namespace, Name: name, UID: pod.UID, FieldPath: event.InvolvedObject.FieldPath}
		all = append(all, &event)
	}
	return all
}

func (f fixture) barePod() objects { return f.pod("web") }

func (f fixture) deployment() objects {
	d := &appsv1.Deployment{ObjectMeta: f.meta("web"), Spec: appsv1.DeploymentSpec{Replicas: new(int32(1))}}
	rs := &appsv1.ReplicaSet{ObjectMeta: f.meta("web-1", ownedBy("apps/v1", "Deployment", "web")), Spec: appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas}}
	if f.Refusal != "" {
		rs.Status.Conditions = []appsv1.ReplicaSetCondition{{
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: f.Refusal, LastTransitionTime: metav1.NewTime(f.At),
		}}
	}
	return append(f.pod("web-1-a", ownedBy("apps/v1", "ReplicaSet", rs.Name)), d, rs)
}

func (f fixture) statefulSet(replicas, updated int32) objects {
	status := appsv1.StatefulSetStatus{Replicas: 1, UpdatedReplicas: updated}
	if updated == 0 {
		status.UpdateRevision = "db-next"
	}
	return append(f.pod("db-0", ownedBy("apps/v1", "StatefulSet", "db")), &appsv1.StatefulSet{ObjectMeta: f.meta("db"), Spec: appsv1.StatefulSetSpec{Replicas: &replicas}, Status: status})
}

func (f fixture) daemonSet(nodes, updated int32) objects {
	return append(f.pod("agent-a", ownedBy("apps/v1", "DaemonSet", "agent")), &appsv1.DaemonSet{
		ObjectMeta: f.meta("agent"), Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: nodes, UpdatedNumberScheduled: updated},
	})
}

func (f fixture) job(conditions ...batchv1.JobCondition) objects {
	return append(f.pod("migrate-a", ownedBy("batch/v1", "Job", "migrate")), f.jobWithoutPods(conditions...)...)
}

func (f fixture) jobWithoutPods(conditions ...batchv1.JobCondition) objects {
	return objects{&batchv1.Job{ObjectMeta: f.meta("migrate"), Status: batchv1.JobStatus{Conditions: conditions}}}
}
