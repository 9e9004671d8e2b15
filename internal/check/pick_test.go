package check_test

import (
	"context"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/check"
)

func TestATargetPicksEachObjectForWhichNoOwnerStands(t *testing.T) {
	f := fixture{At: time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)}
	meta := func(name, owner string) metav1.ObjectMeta {
		if kind, ownerName, isOwned := strings.Cut(owner, "/"); isOwned {
			return f.meta(name, ownedBy(map[string]string{"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1"}[kind], kind, ownerName))
		}
		return f.meta(name)
	}
	run := func(name string, age time.Duration, condition batchv1.JobConditionType) *batchv1.Job {
		job := &batchv1.Job{ObjectMeta: meta(name, "CronJob/nightly")}
		job.CreationTimestamp.Time = f.At.Add(-age)
		job.Status.Conditions = []batchv1.JobCondition{{Type: condition, Status: corev1.ConditionTrue, Reason: "Any"}}
		return job
	}
	web, leaving := &appsv1.Deployment{ObjectMeta: meta("web", "")}, &appsv1.Deployment{ObjectMeta: meta("leaving", "")}
	web.Labels, web.Spec.Template.Labels = map[string]string{"chart": "shop"}, map[string]string{"app": "web"}
	leaving.DeletionTimestamp = &metav1.Time{Time: f.At}
	all := objects{
		web, leaving, &batchv1.CronJob{ObjectMeta: meta("nightly", "")},
		run("earlier", 3*time.Hour, batchv1.JobFailed), run("last", 2*time.Hour, batchv1.JobComplete), run("open", time.Hour, ""),
		&appsv1.ReplicaSet{ObjectMeta: meta("web-1", "Deployment/web")}, &appsv1.ReplicaSet{ObjectMeta: meta("canary-2", "Rollout/canary")},
		&appsv1.ReplicaSet{ObjectMeta: meta("canary-1", "Rollout/canary"), Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(0))}},
	}
	for name, owner := range map[string]string{"web-1-a": "ReplicaSet/web-1", "canary-2-a": "ReplicaSet/canary-2", "earlier-a": "Job/earlier", "queue-0": "Queue/queue", "bare": "", "doomed": "ReplicaSet/removed"} {
		all = append(all, &corev1.Pod{ObjectMeta: meta(name, owner)})
	}
	r := recording{f.cluster(t, all)}
	r.Namespace = namespace

	for args, want := range map[string]string{
		"":                              "web canary-2 nightly bare queue-0",
		"pods":                          "bare queue-0",
		"rs":                            "canary-2",
		"jobs":                          "last open",
		"Deployment.v1.apps/web":        "web",
		"deploy deploy/web deployments": "web",
		"job.batch/earlier":             "earlier",
		"po/web-1-a deploy/leaving":     "leaving web-1-a",
		"sts/absent":                    "absent",
		"-l chart=shop,app=web":         "web",
		"deploy/web -l app=api":         "",
	} {
		target := r.target(t, args)
		observe(t, r.Timeline, 0, nil, func(ctx context.Context, cluster *check.Cluster) {
			if names, err := cluster.Names(ctx, target); strings.Join(names, " ") != want || err != nil {
				t.Errorf("%q: got %q, %v", args, names, err)
			}
		})
	}
}
