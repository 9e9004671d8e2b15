package main

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"go.uber.org/zap"

	httpapi "github.com/podsvc/podsvc/internal/http"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/logs/applog"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/console"
	"github.com/podsvc/podsvc/internal/scheduler/runinput"
	"github.com/podsvc/podsvc/internal/status"
)

// newServer returns the replica's HTTP server, having read the TLS files.
func (r *replica) newServer(draining context.Context, callers httpapi.Auth, audit *zap.Logger, stopping <-chan struct{}) (*http.Server, error) {
	o := r.options
	namespaces := httpapi.Namespaces{Allowed: o.namespaces, Denied: r.reservedNamespaces()}
	statuses := status.NewReader(r.clients.Callers, r.cache, func(namespace, appType string) status.Change {
		return scheduler.ChangeOf(r.jobs.Holder(namespace, jobs.Lock{Name: appType}), appType)
	})
	r.reportProcesses(statuses, namespaces.Serves)
	server := httpapi.NewServer(httpapi.Config{
		Jobs: r.jobs, Cluster: statuses, Previews: r.scheduler, AppLogs: applog.Reader{Client: r.clients.Callers, Cache: r.cache}, Manifest: o.manifest(),
		RunInput:  runinput.Sender{Client: r.clients.Callers, Cache: r.cache, Jobs: r.jobs, PodOf: scheduler.RunPod},
		RunOutput: runlog.Reader{Client: r.clients.Callers, Cache: r.cache, Jobs: r.jobs, PodOf: scheduler.CommandPod},
		Consoles:  console.Opener{Client: r.clients.Callers, Cache: r.cache, Jobs: r.jobs, PodOf: scheduler.RunPod},
		Auth:      callers, Metrics: r.metrics, Log: r.log, Audit: audit,
		MaxStreams: o.maxStreams, Namespaces: namespaces,
		Ready: r.ready.Load, CutOff: r.clients.Link.CutOff, Stopping: stopping, Draining: draining,
	})
	if o.tlsCert != "" {
		var err error
		if server.TLSConfig, err = httpapi.NewTLSConfig(o.tlsCert, o.tlsKey, r.log); err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	return server, nil
}

// serveListener serves the listener's connections, by TLS if the server has a certificate.
func serveListener(server *http.Server, listener net.Listener) error {
	if server.TLSConfig != nil {
		return server.ServeTLS(listener, "", "")
	}
	return server.Serve(listener)
}
