package draft_test

import (
	"context"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	kubetesting "k8s.io/client-go/testing"

	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/draft"
	"github.com/podsvc/podsvc/internal/scheduler/workload"
	"github.com/podsvc/podsvc/internal/status"
)

// TestMain fixes the property tests' seed, and keeps them short. -rapid.seed=0 picks a random one, and -rapid.checks makes them longer.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "12")
	os.Exit(m.Run())
}

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantEqual[T any](t tester, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func wantFailure(t tester, err error, reason, words string) {
	t.Helper()
	if failure := judge.FailureOf(err); failure == nil || failure.Reason != reason || !strings.Contains(failure.Message, words) || strings.Contains(string(spec.Encode(failure)), "hidden") {
		t.Fatalf("got %v, want %s with %q", err, reason, words)
	}
}

// world is the app shop in a cluster that only stores objects. No job runs in it: carryOut makes the writes of one that succeeds.
type world struct {
	t       tester
	client  *fake.Clientset
	source  draft.Source
	planner *scheduler.Scheduler
	reader  *status.Reader
}

func newWorld(t tester) *world {
	client := fake.NewSimpleClientset(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	client.PrependReactor("create", "*", func(action kubetesting.Action) (bool, runtime.Object, error) {
		create := action.(kubetesting.CreateActionImpl)
		name := create.Object.(metav1.Object).GetName()
		if _, err := client.Tracker().Get(create.Resource, "shop", name); err == nil {
			return true, nil, apierrors.NewAlreadyExists(create.Resource.GroupResource(), name)
		}
		return len(create.CreateOptions.DryRun) > 0, create.Object, nil
	})
	client.PrependReactor("update", "*", func(action kubetesting.Action) (bool, runtime.Object, error) {
		update := action.(kubetesting.UpdateActionImpl)
		return len(update.UpdateOptions.DryRun) > 0, update.Object, nil
	})
	options, cache := manifest.Options{Heritage: "deis", Allowed: spec.AllowAll}, appcache.New(client, "deis", nil)
	cluster := &workload.Cluster{Client: client, Link: &kube.Link{}, Cache: cache, Histories: appcache.NewHistories(client, cache), Manifest: options}
	return &world{
		t: t, client: client, reader: status.NewReader(client, cache, nil),
		source:  draft.Source{Cluster: cluster, Writer: cluster.Writer("shop", "job", quietJob{}), Namespace: "shop", Limits: judge.DefaultWaitLimits()},
		planner: scheduler.New(scheduler.Config{Client: client, Link: cluster.Link, Cache: cache, Manifest: options}),
	}
}

type quietJob struct{}

func (quietJob) Deadline() time.Time                        { return time.Now() }
func (quietJob) Save(context.Context) error                 { return nil }
func (quietJob) Stop() <-chan struct{}                      { return nil }
func (quietJob) RecoveredSince(time.Time) (never time.Time) { return never }
func (quietJob) Blocked(*judge.Failure, judge.WaitLimits)   {}
func (quietJob) Retrying(int, error)                        {}
func (quietJob) Warn(_, _ string)                           {}

func noOtherVersions() []string { return nil }

func request(members string) spec.Release {
	return must(spec.AllowAll.ReadRelease("shop", []byte("{"+members+"}")))
}

func (w *world) app() *draft.App { return must(w.source.ReadLive(w.t.Context())) }

func (w *world) writer() workload.App { return w.source.Writer.App(w.source.Limits) }

func (w *world) plan(r spec.Release) scheduler.Preview {
	return must(w.planner.Preview(w.t.Context(), r, nil))
}

func (w *world) draftOf(r spec.Release) (draft.Draft, error) {
	return w.app().Release(w.t.Context(), r, noOtherVersions)
}

func (w *world) draftOfChange(members string) (draft.Draft, error) {
	return w.app().ChangeConfig(w.t.Context(), must(spec.ReadConfigChange("shop", []byte("{"+members+"}"))), noOtherVersions)
}

func (w *world) release(members string) spec.Release {
	return w.carryOut(must(w.draftOf(request(members))), request(members))
}

func (w *world) changeConfig(members string) spec.Release {
	return w.carryOut(must(w.draftOfChange(members)), spec.Release{})
}

func (w *world) carryOut(d draft.Draft, r spec.Release) spec.Release {
	ctx, release := w.t.Context(), d.Release(r)
	if d.Config.Writes() {
		wantEqual(w.t, nil, w.writer().WriteConfig(ctx, d.Config))
	}
	if d.Version == "" {
		return spec.Release{}
	}
	entry := history.NewEntry(release, history.Job{})
	entry.From, entry.Counts = must(w.app().Compare(ctx, release, release.Envs)).From, map[string]int32{}
	must(w.writer().WriteEnv(ctx, release))
	for _, process := range release.Processes {
		entry.Counts[process.AppType] = w.deploy(release.WithEnvs(process))
	}
	live := w.app().Live
	for appType := range live {
		if release.Process(appType) == nil && release.Prune {
			w.terminate(appType)
		}
	}
	entry.NoteLeft(live, release.Prune)
	must(w.writer().UpdateHistory(ctx, func(h *history.History) { h.NoteRelease(entry, history.Job{}, map[string]history.Ran{}) }))
	return release
}

// deploy returns the count that it leaves.
func (w *world) deploy(process spec.Workload) int32 {
	ctx, deployments, next := w.t.Context(), w.client.AppsV1().Deployments("shop"), w.source.Cluster.Manifest.Deployment(process)
	count := new(int32(1))
	if live, err := deployments.Get(ctx, next.Name, metav1.GetOptions{}); err == nil {
		count = live.Spec.Replicas
		w.terminate(process.AppType)
	}
	if next.UID = "uid-" + types.UID(next.Name); next.Spec.Replicas == nil {
		next.Spec.Replicas = count
	}
	return *must(deployments.Create(ctx, next, metav1.CreateOptions{})).Spec.Replicas
}

func (w *world) terminate(appType string) {
	wantEqual(w.t, nil, w.client.AppsV1().Deployments("shop").Delete(w.t.Context(), "shop-"+appType, metav1.DeleteOptions{}))
}

func (w *world) editSecret(name string, edit func(data map[string][]byte)) {
	secrets := w.client.CoreV1().Secrets("shop")
	secret := must(secrets.Get(w.t.Context(), name, metav1.GetOptions{}))
	edit(secret.Data)
	must(secrets.Update(w.t.Context(), secret, metav1.UpdateOptions{}))
}
