package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"

	"go.uber.org/zap"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/jobs/kubestore"
	"github.com/podsvc/podsvc/internal/jobs/lease"
	"github.com/podsvc/podsvc/internal/kube"
	"github.com/podsvc/podsvc/internal/metrics"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/retry"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/release"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// replica is all of one podsvc but its HTTP server.
type replica struct {
	options   *options
	log       *zap.Logger
	metrics   *metrics.Metrics
	clients   *kube.Clients
	store     *kubestore.Store
	cache     *observe.Cache
	scheduler *scheduler.Scheduler
	jobs      *jobs.Service
	// ready is set once the state namespace is there and the caches are filled.
	ready atomic.Bool
}

func newReplica(o *options, log *zap.Logger) (*replica, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules,
		&clientcmd.ConfigOverrides{CurrentContext: o.context}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, fmt.Errorf("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent = "podsvc/" + buildVersion()

	r := &replica{options: o, log: log}
	r.metrics = metrics.New(metrics.Config{Version: buildVersion(), Outcomes: scheduler.Outcomes(), Stages: task.Stages(), Steps: release.StepKinds()})
	if r.clients, err = kube.Connect(config, r.metrics.KubeRequest); err != nil {
		return nil, err
	}
	r.store = kubestore.New(r.clients.Records, o.stateNamespace, r.clients.Clock.Now)
	r.store.OnFailedWrite = r.metrics.FailedWrite
	if o.canaryMetrics != nil {
		o.canaryMetrics.OnUnanswered = func(metric string, cause error) {
			r.metrics.QueryUnanswered()
			log.Warn("a query about a canary got no answer", zap.String("metric", metric), zap.Error(cause))
		}
	}
	r.cache = appcache.New(r.clients.Apps, o.heritage, o.namespaces)
	r.scheduler = scheduler.New(scheduler.Config{
		Client: r.clients.Apps, Link: r.clients.Link, Cache: r.cache, Log: log, Manifest: o.manifest(), Installation: o.stateNamespace,
		HistoryLimit: o.releaseHistory, CanaryMetrics: o.canaryMetrics.For,
	})
	r.jobs, err = jobs.NewService(jobs.Config{Store: r.store, Executor: r.scheduler, Observer: r.metrics, Log: log, Limits: o.limits})
	return r, err
}

// campaign waits for the caches, and then runs the jobs whenever this replica
// holds the Lease, until ctx ends.
func (r *replica) campaign(ctx context.Context, identity string) error {
	var backoff retry.Backoff
	for err := r.store.EnsureNamespace(ctx); err != nil; err = r.store.EnsureNamespace(ctx) {
		r.log.Warn("cannot reach the state namespace yet", zap.Error(err))
		if backoff.Sleep(ctx) != nil {
			return nil
		}
	}
	for _, synced := range []<-chan struct{}{r.cache.Synced(), r.jobs.Synced()} {
		select {
		case <-synced:
		case <-ctx.Done():
			return nil
		}
	}
	r.ready.Store(true)
	r.log.Info("ready")

	candidate := lease.Candidate{
		Client: r.clients.Lease, Namespace: r.options.stateNamespace, Identity: identity, Log: r.log,
		Notes: r.jobs, OnNamespaceGone: func() { r.metrics.FailedWrite(kubestore.CauseGone) },
	}
	return candidate.Campaign(ctx, func(ctx context.Context) { r.scheduler.Lead(ctx, r.jobs, r.jobs.Lead) })
}

// reservedNamespaces returns the namespaces that no caller may use: there, a pod could
// mount the job records or podsvc's own credentials.
func (r *replica) reservedNamespaces() []string {
	reserved := []string{r.options.stateNamespace}
	if own, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace"); err == nil {
		reserved = append(reserved, strings.TrimSpace(string(own)))
	}
	return reserved
}
