package main

import (
	"fmt"
	"net"
	"net/http"

	"go.uber.org/zap"

	httpapi "github.com/podsvc/podsvc/internal/http"
	"github.com/podsvc/podsvc/internal/scheduler"
	"github.com/podsvc/podsvc/internal/scheduler/inspect"
	"github.com/podsvc/podsvc/internal/scheduler/runlog"
)

// newServer returns the replica's HTTP server, having read the token and TLS files.
func (r *replica) newServer(audit *zap.Logger, stopping, draining <-chan struct{}) (*http.Server, error) {
	o := r.options
	authenticator, err := newAuth(o, r.clients.Reviews, r.log)
	if err != nil {
		return nil, err
	}
	server := httpapi.NewServer(httpapi.Config{
		Jobs: r.jobs, Pods: inspect.New(r.clients.Apps, r.cache), Manifest: o.manifest(),
		RunOutput: runlog.Reader{Client: r.clients.Apps, Cache: r.cache, Jobs: r.jobs, PodOf: scheduler.RunPod},
		Auth:      authenticator, Metrics: r.metrics, Log: r.log, Audit: audit,
		MaxStreams: o.maxStreams, Namespaces: httpapi.Namespaces{Allowed: o.namespaces, Denied: r.reservedNamespaces()},
		Ready: r.ready, Stopping: stopping, Draining: draining,
	})
	if o.tlsCert != "" {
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
