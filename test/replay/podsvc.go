package replay

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/rights"
	"github.com/podsvc/podsvc/internal/status"
)

// caller is the name under which all jobs are started and canceled.
const caller = "tester"

// podsvc is the job service and the scheduler for one namespace, in this process
// and with the records in memory. A recording and its replay both run it.
type podsvc struct {
	namespace string
	config    *rest.Config
	store     *store
	// front accepts and cancels jobs, as a replica that does not lead would.
	front *jobs.Service
	faults
	// inspector reads the cache of the latest leader.
	inspector atomic.Pointer[status.Reader]

	running sync.WaitGroup
}

// startPodsvc returns once the caches are filled. After ctx has ended, wait for running.
func startPodsvc(ctx context.Context, config *rest.Config, namespace string, crash Crash) (*podsvc, error) {
	p := &podsvc{namespace: namespace, config: rest.CopyConfig(config), store: &store{outputs: map[outputKey][]byte{}}}
	p.crash = crash
	p.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return faultyTransport{next, &p.faults} })

	var err error
	if p.front, err = newService(p.store, nil); err != nil {
		return nil, err
	}
	p.running.Go(func() { p.front.Follow(ctx) })
	<-p.front.Synced()

	leaderCtx, kill := context.WithCancel(ctx)
	p.kill = kill
	stopped, err := p.startLeader(leaderCtx)
	if err != nil {
		return nil, err
	}
	p.running.Go(func() {
		if <-stopped; ctx.Err() == nil {
			_, _ = p.startLeader(ctx) // The same settings have worked once.
		}
	})
	return p, nil
}

// startLeader starts a replica that runs the jobs until ctx ends.
func (p *podsvc) startLeader(ctx context.Context) (stopped <-chan struct{}, err error) {
	clients, err := kube.Connect(p.config, func(string, string) {})
	if err != nil {
		return nil, err
	}
	options := manifest.Options{Heritage: "deis"}
	cache := appcache.New(clients.Apps, options.Heritage, []string{p.namespace})
	executor := scheduler.New(scheduler.Config{
		Client: clients.Apps, Link: clients.Link, Cache: cache, Manifest: options, Installation: "podsvc-state", HistoryLimit: 2, Log: zap.NewNop(),
	})
	service, err := newService(faultyStore{p.store, &p.faults}, executor)
	if err != nil {
		return nil, err
	}
	p.inspector.Store(status.NewReader(clients.Apps, cache, func(namespace, appType string) status.Change {
		return scheduler.ChangeOf(service.Holder(namespace, jobs.Lock{Name: appType}), appType)
	}))
	p.running.Go(func() { cache.Run(ctx) })
	p.running.Go(func() { service.Follow(ctx) })
	<-service.Synced()
	select {
	case <-cache.Synced():
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	done := make(chan struct{})
	p.running.Go(func() {
		defer close(done)
		executor.Lead(ctx, service, service.Lead)
	})
	return done, nil
}

func newService(store jobs.Store, executor jobs.Executor) (*jobs.Service, error) {
	service, err := jobs.NewService(jobs.Config{
		Store: store, Executor: executor, Observer: noMetrics{}, Log: zap.NewNop(),
		Limits: jobs.Limits{TTL: 24 * time.Hour, Unfinished: 100, Finished: 100, Bytes: 1 << 30},
	})
	if err != nil {
		return nil, err
	}
	service.HearLeader(nil) // A replay has no Lease.
	return service, nil
}

func (p *podsvc) submit(ctx context.Context, request Request) (id string, err error) {
	submission, err := request.submission(p.namespace)
	if err != nil {
		return "", err
	}
	if submission.Supersede {
		submission.CallerRights = rights.OfQueuedJobs()
	}
	record, _, err := p.front.Submit(ctx, submission)
	if err != nil {
		return "", err
	}
	return record.ID, nil
}

// finished returns a job once it has finished, or as it stands when ctx ends.
func (p *podsvc) finished(ctx context.Context, id string) (*jobs.Record, error) {
	return p.front.Await(ctx, id, func(*jobs.Record) bool { return false })
}

type noMetrics struct{}

func (noMetrics) Leading(bool)                    {}
func (noMetrics) Active(string, jobs.Status, int) {}
func (noMetrics) Finished(*jobs.Record)           {}
func (noMetrics) Unreadable(int)                  {}
func (noMetrics) RemovedEarly(string)             {}
func (noMetrics) Trimmed()                        {}
