package httpapi

import (
	"context"
	"io"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/fair"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/logs/applog"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/status"
)

var (
	_ Jobs    = (*jobs.Service)(nil)
	_ Cluster = (*status.Reader)(nil)
)

// fakeJobs has one job, and notes what it is asked.
type fakeJobs struct {
	job *jobs.Record
	// err fails Submit and Get, awaitErr fails Await, and cancelErr Cancel.
	err, awaitErr, cancelErr error
	// verdict ends an Await.
	verdict chan *jobs.Record
	page    jobs.Page
	// ahead is what a submission supersedes.
	ahead []*jobs.Record

	submitted  []jobs.Submission
	filter     jobs.Filter
	canceledBy string
	after      *uint64
}

func (f *fakeJobs) Submit(_ context.Context, sub jobs.Submission) (*jobs.Record, bool, error) {
	f.submitted = append(f.submitted, sub)
	return f.job, sub.IdempotencyKey == "used", f.err
}

// Replay knows the key "used".
func (f *fakeJobs) Replay(_ context.Context, _, _, key string) (*jobs.Record, error) {
	if key != "used" {
		return nil, jobs.ErrNotFound
	}
	return f.job, nil
}

func (f *fakeJobs) Get(_ context.Context, id string) (*jobs.Record, error) {
	if id != f.job.ID {
		return nil, jobs.ErrNotFound
	}
	return f.job, f.err
}

func (f *fakeJobs) Await(ctx context.Context, _ string, _ func(*jobs.Record) bool) (*jobs.Record, error) {
	if f.awaitErr != nil {
		return nil, f.awaitErr
	}
	select {
	case job := <-f.verdict:
		return job, nil
	case <-ctx.Done():
		return f.job, nil
	}
}

func (f *fakeJobs) Cancel(_ context.Context, _, by string) (*jobs.Record, error) {
	f.canceledBy = by
	return f.job, f.cancelErr
}

func (f *fakeJobs) Output(_ context.Context, _ *jobs.Record, step string) ([]byte, error) {
	return []byte("<b>done\n" + step), nil
}

func (f *fakeJobs) FollowOutput(ctx context.Context, id, _ string, _ int64, w io.Writer) error {
	_, _ = io.WriteString(w, "begun\n")
	_, _ = f.Await(ctx, id, nil)
	return ctx.Err()
}

func (f *fakeJobs) List(filter jobs.Filter) jobs.Page {
	f.filter = filter
	page := f.page
	page.Items = slices.DeleteFunc(slices.Clone(page.Items), func(job *jobs.Record) bool { return !filter.Visible(job.Namespace) })
	return page
}

// Changes tells of the jobs on the page.
func (f *fakeJobs) Changes(_ context.Context, filter jobs.Filter, after *uint64) iter.Seq[jobs.Change] {
	f.after = after
	return func(yield func(jobs.Change) bool) {
		for n, job := range slices.Concat([]*jobs.Record{nil}, f.page.Items) {
			if (job == nil || filter.Visible(job.Namespace)) && !yield(jobs.Change{Job: job, Position: uint64(n)}) {
				return
			}
		}
	}
}

func (f *fakeJobs) Superseded(sub jobs.Submission) []*jobs.Record {
	if !sub.Supersede {
		return nil
	}
	return f.ahead
}

// fakeCluster has the pods of namespace shop, and notes what it is asked.
type fakeCluster struct {
	pods        []status.Pod
	events      []judge.Event
	history     history.History
	live        map[string]history.Template
	configNames []string
	preview     scheduler.Preview
	apps        []status.App
	// err fails every call that can fail.
	err error
	// refused holds the namespaces that podsvc itself may not read.
	refused map[string]error
	// log replaces the one line that every pod has printed.
	log func(context.Context) io.ReadCloser

	logOptions corev1.PodLogOptions
}

func (f *fakeCluster) CheckAccess(namespace string) error { return f.refused[namespace] }

func (f *fakeCluster) CheckApp(_ context.Context, namespace string) error {
	return f.refused[namespace]
}

func (f *fakeCluster) Status(_ context.Context, namespace string) (status.App, error) {
	for _, app := range f.apps {
		if app.Namespace == namespace {
			return app, nil
		}
	}
	return status.App{Namespace: namespace, Health: "stopped"}, f.refused[namespace]
}

func (f *fakeCluster) Apps(_ context.Context, after string) iter.Seq[status.App] {
	return slices.Values(slices.DeleteFunc(slices.Clone(f.apps), func(app status.App) bool { return app.Namespace <= after }))
}

// Open takes room for each pod.
func (f *fakeCluster) Open(_ string, options applog.Options, slots *fair.Share) (func(context.Context, io.Writer) error, error) {
	if !slots.GrowTo(len(f.pods)) {
		return nil, applog.ErrTooManyStreams
	}
	return func(ctx context.Context, w io.Writer) error {
		_, err := io.WriteString(w, podName+" héllo\n")
		if options.Follow {
			<-ctx.Done()
		}
		return err
	}, nil
}

func (f *fakeCluster) Live(string) map[string]history.Template { return f.live }

func (f *fakeCluster) History(context.Context, string) (status.History, error) {
	return status.History{History: &f.history, Live: f.live}, f.err
}

func (f *fakeCluster) Diff(_ context.Context, _, from, to string) (diff.Diff, error) {
	return diff.Diff{From: from, Version: to}, f.err
}

func (f *fakeCluster) ConfigNames(context.Context, string) ([]string, error) {
	return f.configNames, f.err
}

func (f *fakeCluster) Preview(_ context.Context, request spec.Release, _ []*jobs.Record) (scheduler.Preview, error) {
	f.preview.Version = request.Version
	return f.preview, f.err
}

func (f *fakeCluster) Pods(_ context.Context, namespace string, selector labels.Selector) []status.Pod {
	var pods []status.Pod
	for _, pod := range f.pods {
		if namespace == "shop" && selector.Matches(labels.Set(pod.Labels)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (f *fakeCluster) Pod(ctx context.Context, namespace, name string) (status.Pod, error) {
	for _, pod := range f.Pods(ctx, namespace, labels.Everything()) {
		if pod.Name == name {
			return pod, f.err
		}
	}
	return status.Pod{}, status.ErrNoPod
}

func (f *fakeCluster) LivePods(ctx context.Context, namespace string, selector labels.Selector) ([]corev1.Pod, error) {
	return convertAll(f.Pods(ctx, namespace, selector), livePod), f.err
}

func (f *fakeCluster) LivePod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	pod, err := f.Pod(ctx, namespace, name)
	return new(livePod(pod)), err
}

// livePod has another UID than the cached pod, as if it had just been replaced.
func livePod(pod status.Pod) corev1.Pod {
	return corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: "live-uid"},
	}
}

func (f *fakeCluster) Events(ctx context.Context, namespace, name string) ([]judge.Event, error) {
	_, err := f.Pod(ctx, namespace, name)
	return f.events, err
}

func (f *fakeCluster) Logs(ctx context.Context, namespace, name string, o corev1.PodLogOptions) (io.ReadCloser, error) {
	f.logOptions = o
	if _, err := f.Pod(ctx, namespace, name); err != nil {
		return nil, err
	}
	if f.log != nil {
		return f.log(ctx), nil
	}
	return io.NopCloser(strings.NewReader("<html>héllo\n")), nil
}
