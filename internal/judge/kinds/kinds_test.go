package kinds

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

const fullQuota = `pods "a" is forbidden: exceeded quota: q`

func at(second int) time.Time { return time.Date(2026, 1, 1, 12, 0, second, 0, time.UTC) }

func adapt(kind string, object runtime.Object) Workload {
	return All()[slices.IndexFunc(All(), func(k Kind) bool { return k.Name == kind })].Adapt(object)
}

func podOf(owner types.UID) *snapshot.Pod {
	return &snapshot.Pod{Meta: snapshot.Meta{UID: "pod of " + owner, Owner: owner}, Object: &corev1.Pod{}}
}

func TestWhatEachKindWants(t *testing.T) {
	daemons := func(strategy appsv1.DaemonSetUpdateStrategyType) Workload {
		return adapt("DaemonSet", &appsv1.DaemonSet{
			Spec: appsv1.DaemonSetSpec{UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: strategy}}, Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 2},
		})
	}
	job := func(spec batchv1.JobSpec, status batchv1.JobStatus) Workload {
		return adapt("Job", &batchv1.Job{Spec: spec, Status: status})
	}
	ended := func(kind batchv1.JobConditionType, reason string) Workload {
		return job(batchv1.JobSpec{}, batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: kind, Status: corev1.ConditionTrue, Reason: reason}}})
	}

	for name, tt := range map[string]struct {
		workload Workload
		want     string
	}{
		"a Deployment that states no count": {adapt("Deployment", &appsv1.Deployment{}), "1"},
		"a DaemonSet in its update":         {daemons(appsv1.RollingUpdateDaemonSetStrategyType), "2 updating"},
		"a DaemonSet updated by hand":       {daemons(appsv1.OnDeleteDaemonSetStrategyType), "2"},
		"a Job near its end":                {job(batchv1.JobSpec{Parallelism: new(int32(4)), Completions: new(int32(5))}, batchv1.JobStatus{Succeeded: 3}), "2"},
		"a Job whose queue is empty":        {job(batchv1.JobSpec{Parallelism: new(int32(4))}, batchv1.JobStatus{Succeeded: 1, Active: 3}), "3"},
		"a suspended Job":                   {job(batchv1.JobSpec{Suspend: new(true)}, batchv1.JobStatus{}), "0"},
		"a Job that has completed":          {ended(batchv1.JobComplete, ""), "1 completed"},
		"a Job that has given up":           {ended(batchv1.JobFailed, "BackoffLimitExceeded"), "1 NonZeroExit"},
		"a Job that has run out of time":    {ended(batchv1.JobFailureTarget, "DeadlineExceeded"), "1 TimedOut"},
		"a pod":                             {adapt("Pod", &corev1.Pod{}), "1"},
		"a pod that is terminating":         {adapt("Pod", &corev1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &metav1.Time{}}}), "0 updating"},
	} {
		state := tt.workload.StateIn(snapshot.Of())
		got := strconv.Itoa(state.Desired)
		switch {
		case state.Updating:
			got += " updating"
		case state.Completed:
			got += " completed"
		case state.Failure != nil:
			got += " " + state.Failure.Reason
		}
		if got != tt.want {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}

func TestWhichPodsAreWhose(t *testing.T) {
	d := &snapshot.Deployment{Meta: snapshot.Meta{UID: "web"}, Template: "new", Replicas: 1}
	paused := *d
	paused.Paused = true
	objects := snapshot.Of(
		&snapshot.ReplicaSet{Meta: snapshot.Meta{UID: "new", Owner: "web"}, Template: "new", Replicas: 1},
		&snapshot.ReplicaSet{Meta: snapshot.Meta{UID: "old", Owner: "web"}, Template: "old", Replicas: 1},
		&snapshot.ReplicaSet{Meta: snapshot.Meta{UID: "emptied", Owner: "web"}, Template: "oldest"},
	)
	pods := []*snapshot.Pod{podOf("new"), podOf("old"), podOf("db"), podOf("emptied")}
	for name, tt := range map[string]struct {
		state    State
		want     []Role
		updating bool
	}{
		"a Deployment":                {Deployment(d).StateIn(objects), []Role{Current, Older, NotOwn, Older}, true},
		"a paused one":                {Deployment(&paused).StateIn(objects), []Role{Current, Current, NotOwn, Current}, false},
		"a scale":                     {ScaleState(d, objects), []Role{Current, Older, NotOwn, Older}, true},
		"the scale of a paused one":   {ScaleState(&paused, objects), []Role{Current, Current, NotOwn, Older}, false},
		"the rollout of a paused one": {RolloutState(&paused, objects), []Role{Current, Older, NotOwn, Older}, true},
		"a DaemonSet":                 {adapt("DaemonSet", &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{UID: "db"}}).StateIn(objects), []Role{NotOwn, NotOwn, Current, NotOwn}, false},
		"a pod":                       {Pod(pods[1]).StateIn(objects), []Role{NotOwn, Current, NotOwn, NotOwn}, false},
	} {
		var got []Role
		for _, pod := range pods {
			got = append(got, tt.state.RoleOf(pod))
		}
		if !slices.Equal(got, tt.want) || tt.state.Updating != tt.updating {
			t.Errorf("%s: got %v, updating: %t", name, got, tt.state.Updating)
		}
	}
}

func TestWhatAWorkloadIsRefusedAndSinceWhen(t *testing.T) {
	d := &snapshot.Deployment{Meta: snapshot.Meta{UID: "web"}, Replicas: 1}
	failing := &snapshot.ReplicaSet{Meta: snapshot.Meta{UID: "set", Owner: "web"}, Replicas: 1, Failure: fullQuota, FailingSince: at(5)}
	withoutSet, withSet := RolloutState(d, snapshot.Of()), RolloutState(d, snapshot.Of(failing, podOf("set")))
	set := adapt("StatefulSet", &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(at(1))}}).StateIn(snapshot.Of())
	event := func(second int, reason, message string) judge.Event {
		return judge.Event{Time: at(second), Reason: reason, Message: message}
	}
	const denied = `admission webhook "policy" denied the request: no`

	for name, tt := range map[string]struct {
		state  State
		events []judge.Event
		want   string
	}{
		"no ReplicaSet, and no word why": {withoutSet, nil, ""},
		"no ReplicaSet":                  {withoutSet, []judge.Event{event(4, "ReplicaSetCreateError", denied)}, "Rejected since 4"},
		"no ReplicaSet before the wait":  {withoutSet, []judge.Event{event(2, "ReplicaSetCreateError", denied)}, ""},
		"a ReplicaSet's condition":       {withSet, []judge.Event{event(4, "FailedCreate", denied)}, "QuotaExceeded since 5"},
		"a later event knows better":     {withSet, []judge.Event{event(9, "FailedCreate", denied)}, "Rejected since 5"},
		"a StatefulSet's first pod":      {set, []judge.Event{event(9, "FailedCreate", fullQuota)}, "QuotaExceeded since 1"},
		"one let in beside one refused":  {set, []judge.Event{event(9, "FailedCreate", fullQuota), event(9, "SuccessfulCreate", "")}, "QuotaExceeded since 9"},
		"refused, and then let in":       {set, []judge.Event{event(8, "FailedCreate", fullQuota), event(9, "SuccessfulCreate", "")}, ""},
	} {
		var got string
		if refusal := tt.state.Refusal(tt.events, at(3)); refusal.Cause != nil {
			got = fmt.Sprint(refusal.Cause.Reason, " since ", refusal.Since.Second())
		}
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestWhichPodsAStatefulSetHasYetToReplace(t *testing.T) {
	from := func(partition int32) appsv1.StatefulSetUpdateStrategy {
		return appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}}
	}
	for name, tt := range map[string]struct {
		spec            appsv1.StatefulSetSpec
		older, stranded []int
	}{
		"in order":       {older: []int{10, 11}, stranded: []int{10, 11}},
		"in parallel":    {spec: appsv1.StatefulSetSpec{PodManagementPolicy: appsv1.ParallelPodManagement}, older: []int{10, 11}},
		"to a partition": {spec: appsv1.StatefulSetSpec{UpdateStrategy: from(1), Ordinals: &appsv1.StatefulSetOrdinals{Start: 10}}, older: []int{11}, stranded: []int{11}},
		"by hand":        {spec: appsv1.StatefulSetSpec{UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}}, stranded: []int{10, 11}},
	} {
		state := adapt("StatefulSet", &appsv1.StatefulSet{Spec: tt.spec, Status: appsv1.StatefulSetStatus{UpdateRevision: "new"}}).StateIn(snapshot.Of())
		var older, stranded []int
		for i, revision := range []string{"old", "old", "new"} {
			pod := podOf("")
			pod.Name, pod.Labels = "db-2-"+strconv.Itoa(10+i), map[string]string{appsv1.ControllerRevisionHashLabelKey: revision}
			if state.RoleOf(pod) == Older {
				older = append(older, 10+i)
			}
			if state.Strands != nil && state.Strands(pod) {
				stranded = append(stranded, 10+i)
			}
		}
		if !slices.Equal(older, tt.older) || !slices.Equal(stranded, tt.stranded) {
			t.Errorf("%s: the older pods are %v, and the stranded ones %v", name, older, stranded)
		}
	}
}
