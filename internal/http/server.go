// Package httpapi serves the REST API of api/openapi.yaml. A handler decodes,
// calls and encodes; it returns its errors, and problem.go turns them into answers.
package httpapi

import (
	"context"
	"io"
	"iter"
	"net/http"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podsvc/podsvc/internal/app/diff"
	"github.com/podsvc/podsvc/internal/app/history"
	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/fair"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/logs/applog"
	"github.com/podsvc/podsvc/internal/metrics"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/console"
	"github.com/podsvc/podsvc/internal/status"
)

// Jobs is what the API needs of a *jobs.Service.
type Jobs interface {
	Get(ctx context.Context, id string) (*jobs.Record, error)
	Await(ctx context.Context, id string, until func(*jobs.Record) bool) (*jobs.Record, error)
	Submit(ctx context.Context, sub jobs.Submission) (job *jobs.Record, replayed bool, err error)
	Replay(ctx context.Context, caller, namespace, key string) (*jobs.Record, error)
	Cancel(ctx context.Context, id, by string) (*jobs.Record, error)
	Superseded(sub jobs.Submission) []*jobs.Record
	List(filter jobs.Filter) jobs.Page
	Changes(ctx context.Context, filter jobs.Filter, after *uint64) iter.Seq[jobs.Change]
}

// Cluster is what the API needs of a *status.Reader.
type Cluster interface {
	CheckAccess(namespace string) error
	CheckApp(ctx context.Context, namespace string) error
	Status(ctx context.Context, namespace string) (status.App, error)
	Apps(ctx context.Context, after string) iter.Seq[status.App]
	Live(namespace string) map[string]history.Template
	History(ctx context.Context, namespace string) (status.History, error)
	Diff(ctx context.Context, namespace, from, to string) (diff.Diff, error)
	ConfigNames(ctx context.Context, namespace string) ([]string, error)
	Pods(ctx context.Context, namespace string, selector labels.Selector) []status.Pod
	Pod(ctx context.Context, namespace, name string) (status.Pod, error)
	LivePods(ctx context.Context, namespace string, selector labels.Selector) ([]corev1.Pod, error)
	LivePod(ctx context.Context, namespace, name string) (*corev1.Pod, error)
	Events(ctx context.Context, namespace, name string) ([]judge.Event, error)
	Logs(ctx context.Context, namespace, name string, options corev1.PodLogOptions) (io.ReadCloser, error)
}

// Previews is what the API needs of a *scheduler.Scheduler.
type Previews interface {
	Preview(ctx context.Context, request spec.Release, records []*jobs.Record) (scheduler.Preview, error)
}

// RunOutput is what the API needs of a runlog.Reader.
type RunOutput interface {
	Output(ctx context.Context, job *jobs.Record, step string) ([]byte, error)
	Rest(ctx context.Context, job *jobs.Record, step string, offset int64) ([]byte, error)
	FollowOutput(ctx context.Context, id, step string, offset int64, w io.Writer) error
}

// RunInput is what the API needs of a runinput.Sender.
type RunInput interface {
	SendInput(ctx context.Context, id string, input io.ReadCloser) error
}

// Consoles is what the API needs of a console.Opener.
type Consoles interface {
	Open(ctx context.Context, id string) (console.Join, error)
}

// AppLogs is what the API needs of an applog.Reader.
type AppLogs interface {
	Open(namespace string, options applog.Options, slots *fair.Share) (write func(context.Context, io.Writer) error, err error)
}

// Config is what the API is made of. Namespaces, CutOff, Stopping and Draining may be left out.
type Config struct {
	Jobs      Jobs
	Cluster   Cluster
	Previews  Previews
	RunInput  RunInput
	RunOutput RunOutput
	Consoles  Consoles
	AppLogs   AppLogs
	Manifest  manifest.Options
	Auth      Auth
	// Metrics counts every request, and is served at /metrics.
	Metrics *metrics.Metrics
	// Log gets one line for each request.
	Log *zap.Logger
	// Audit gets one line for each start, cancel, input and attach, at level info.
	Audit *zap.Logger
	// MaxStreams limits open streams and held answers together. Each costs a
	// connection and some memory; past the limit, a request for one gets 429.
	// The namespaces share it as package fair describes.
	MaxStreams int
	// Namespaces limits the apps that callers can reach.
	Namespaces Namespaces
	// Ready reports whether the caches are filled. While it is false, /readyz and
	// the routes that read or change the cluster answer 503.
	Ready func() bool
	// CutOff reports whether the API server has long been out of reach. The routes
	// that say how things stand now, from the caches alone, then answer 503.
	CutOff func() bool
	// Stopping is closed when podsvc is told to stop. Only /readyz changes, to 503.
	Stopping <-chan struct{}
	// Draining ends when podsvc shuts down. Answers that are held for a
	// verdict then return the job as it stands, and followed logs end.
	Draining context.Context
}

type server struct {
	Config
	slots  *fair.Semaphore
	events *jobEvents
}

// New returns the API's handler. NewServer adds the limits on connections.
func New(cfg Config) http.Handler {
	s := &server{cfg, fair.NewSemaphore(int64(cfg.MaxStreams)), newJobEvents()}
	return s.traced(s.router())
}
