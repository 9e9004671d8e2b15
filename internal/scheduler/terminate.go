package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
	"github.com/podsvc/podsvc/internal/scheduler/manifest"
	"github.com/podsvc/podsvc/internal/scheduler/spec"
	"github.com/podsvc/podsvc/internal/scheduler/watch"
)

const (
	// The garbage collector deletes a Deployment's pods, at 20 a second by default.
	// The deadline allows for that; each pod is also held to its own grace period.
	collectorTime   = time.Minute
	collectorPerPod = 100 * time.Millisecond

	parallelDeletes = 8
)

// terminate removes one pod, a process type or the app, and waits until it is gone.
type terminate struct {
	*task
	request spec.Terminate
}

func (t *terminate) settle(context.Context) error { return nil }

func (t *terminate) pursue(ctx context.Context) (*jobs.Failure, error) {
	t.awaitsEnd = true
	selector := watch.Selector{Pod: t.request.Pod}
	if t.request.Pod == "" {
		selector = watch.Selector{Labels: t.typeLabels(t.request.AppType), Workloads: true}
	}
	m := t.monitor(selector, nil, spec.DefaultPatience())
	if t.state.Doomed == nil {
		t.job.SetStage(stageApplying)
		failure, err := t.act(ctx, m.policy.Patience, nil, func(ctx context.Context) (*diagnose.Cause, error) {
			return nil, t.delete(ctx, m.view)
		})
		if failure != nil || err != nil {
			return failure, err
		}
		m.deadline = t.job.Record().Deadline
	}
	return m.await(ctx, m.gone(t.state.Doomed, t.request.IgnoreStuck))
}

// delete works from a live read: the cache may lack what was made a moment ago.
func (t *terminate) delete(ctx context.Context, view *watch.View) error {
	if err := view.Refresh(ctx); err != nil {
		return err
	}
	if t.request.All {
		if err := t.storeVersions(ctx, view); err != nil {
			return err
		}
	}

	var (
		what    doomed
		pods    int
		grace   time.Duration
		deletes errgroup.Group
	)
	deletes.SetLimit(parallelDeletes)
	for _, d := range view.Deployments {
		what.Deployments = append(what.Deployments, d.UID)
		deletes.Go(func() error { return gone(t.deployments().Delete(ctx, d.Name, deletionOf(d.UID))) })
	}
	for _, pod := range view.Pods {
		if t.request.Pod != "" && pod.UID != types.UID(t.request.UID) {
			continue
		}
		pods, grace = pods+1, max(grace, diagnose.GracePeriod(&pod.Object.Spec))
		// A ReplicaSet would only replace its pod, which goes when the ReplicaSet does.
		if t.request.Pod != "" || !pod.Replicated {
			what.Pods = append(what.Pods, pod.UID)
			deletes.Go(func() error { return gone(t.pods().Delete(ctx, pod.Name, deletionOf(pod.UID))) })
		}
	}
	if err := deletes.Wait(); err != nil {
		return err
	}
	for _, version := range t.state.Versions {
		if err := t.deleteEnv(ctx, manifest.EnvSecretName(t.namespace, version)); err != nil {
			return err
		}
	}

	timeout := grace + diagnose.StuckAfter + collectorTime + time.Duration(pods)*collectorPerPod
	awaited := fmt.Sprintf("%s of %s to be gone", podCount(pods), cmp.Or(t.request.AppType, t.namespace))
	if t.request.Pod != "" {
		awaited = "pod " + t.request.Pod + " to be gone"
	}
	t.begin(awaited, budget{timeout: int64(timeout / time.Second), batches: 1})
	t.state.Doomed = &what
	t.remember()
	return nil
}

// storeVersions notes whose Secrets go, while the objects that say so are still there.
func (t *terminate) storeVersions(ctx context.Context, view *watch.View) error {
	note := func(version string) {
		if version != "" && !slices.Contains(t.state.Versions, version) {
			t.state.Versions = append(t.state.Versions, version)
		}
	}
	for _, d := range view.Deployments {
		note(d.Version)
	}
	for _, pod := range view.Pods {
		note(pod.Labels[manifest.LabelVersion])
	}
	if len(t.state.Versions) == 0 {
		return nil
	}
	t.remember()
	return t.job.Checkpoint(ctx)
}

// deleteEnv spares a Secret that says it is another platform's.
func (t *terminate) deleteEnv(ctx context.Context, name string) error {
	secret, err := t.secrets().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return secretFailed("get", name, gone(err))
	}
	if _, labelled := secret.Labels[manifest.LabelHeritage]; labelled && !t.ours(secret) {
		return nil
	}
	return secretFailed("delete", name, gone(t.secrets().Delete(ctx, name, deletionOf(secret.UID))))
}
