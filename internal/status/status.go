package status

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

const (
	// statusTimeout bounds all of an answer's live reads together. After it, the answer does without them.
	statusTimeout = 5 * time.Second
	parallelReads = 8
)

// App is how an app stands. Its health is that of its worst process.
type App struct {
	Namespace string
	Health    assess.Health
	Processes []Process
}

// Process is how one process type stands.
type Process struct {
	AppType, Version, Image string
	// JobID names the job that is changing it now, if one is.
	JobID string
	await.Verdict
	// Schedule is nil for a process that is always running.
	Schedule *Schedule

	// again judges it anew with some evidence. It returns false if the process is gone by then.
	again func(context.Context, await.Evidence) (Process, bool)
}

// Change is a running job that changes a process type. The zero value stands for none.
type Change struct {
	JobID string
	// JobWait is set while the job is waiting for new pods of that type.
	assess.JobWait
}

// Status says how an app stands. It makes no API call for processes that are healthy or stopped.
func (r *Reader) Status(ctx context.Context, namespace string) (App, error) {
	if err := r.CheckApp(ctx, namespace); err != nil {
		return App{}, err
	}
	var missed missingEvidence
	app := r.cachedApp(ctx, namespace, &missed)
	if !missed.wasAsked {
		return app, nil
	}

	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for n, process := range app.Processes {
		reads.Go(func() error {
			if explained, exists := process.again(ctx, r.evidence); exists {
				app.Processes[n] = explained
			}
			return nil
		})
	}
	_ = reads.Wait() // None of them fails.
	app.sumUp()
	return app, nil
}

// Apps yields, from the cache alone and in order, the apps whose names come after a name. Their problems have no evidence.
func (r *Reader) Apps(ctx context.Context, after string) iter.Seq[App] {
	return func(yield func(App) bool) {
		for _, namespace := range r.cache.Namespaces(after) {
			app := r.cachedApp(ctx, namespace, &missingEvidence{})
			if len(app.Processes) > 0 && r.CheckAccess(namespace) == nil && !yield(app) {
				return
			}
		}
	}
}

func (r *Reader) cachedApp(ctx context.Context, namespace string, evidence *missingEvidence) App {
	app := App{Namespace: namespace}
	for _, d := range r.cache.Deployments(appcache.ProcessType(namespace, "")) {
		if process, exists := r.process(ctx, d, evidence); exists {
			app.Processes = append(app.Processes, process)
		}
	}
	for _, schedule := range appcache.Schedules(r.cache, namespace, "") {
		// A type that changes between the two is both for a moment.
		at, isRunning := slices.BinarySearchFunc(app.Processes, schedule.AppType, func(p Process, appType string) int { return strings.Compare(p.AppType, appType) })
		if !isRunning {
			app.Processes = slices.Insert(app.Processes, at, r.scheduled(ctx, schedule, evidence))
		}
	}
	app.sumUp()
	return app
}

func (a *App) sumUp() {
	a.Health = assess.Stopped
	for _, process := range a.Processes {
		a.Health = a.Health.Worse(process.Health)
	}
}

// process judges a Deployment as the cache has it now. It returns false for one that is going or gone, or is no process type.
func (r *Reader) process(ctx context.Context, d *snapshot.Deployment, evidence await.Evidence) (Process, bool) {
	appType := d.Labels[manifest.LabelType]
	if appType == "" {
		return Process{}, false
	}
	objects := r.cache.Snapshot(appcache.ProcessType(d.Namespace, appType))
	d = objects.Deployments[d.UID]
	if d == nil || d.Deleting {
		return Process{}, false
	}
	change := r.changeOf(d.Namespace, appType)
	return Process{
		AppType: appType, Version: d.Version, Image: d.Image, JobID: change.JobID,
		again:   func(ctx context.Context, evidence await.Evidence) (Process, bool) { return r.process(ctx, d, evidence) },
		Verdict: await.Once(ctx, assess.HealthyNow(kinds.Deployment(d), change.JobWait), objects, evidence),
	}, true
}

// CheckApp is CheckAccess, but returns ErrNoApp if podsvc can tell that the namespace does not exist.
func (r *Reader) CheckApp(ctx context.Context, namespace string) error {
	isMissing := func(ctx context.Context) bool {
		_, err := r.client.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	}
	refused := r.CheckAccess(namespace)
	if (refused != nil || r.cache.IsEmpty(namespace)) && share(ctx, &r.missing, namespace, time.Second, isMissing) {
		return fmt.Errorf("%w: namespace %s does not exist", ErrNoApp, namespace)
	}
	return refused
}
