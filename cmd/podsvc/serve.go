package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"time"

	"github.com/go-logr/zapr"
	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/sync/errgroup"
	"k8s.io/klog/v2"
)

const (
	// drainTimeout is how long requests that are under way get at shutdown.
	drainTimeout = 10 * time.Second
	// gcPercent is half of Go's default. Most of podsvc's heap belongs to waiting
	// jobs, which make no garbage, so letting it double between collections gains little.
	gcPercent = 50
)

func newServe() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Serve the REST API",
		Long:    "Serve the REST API. Each flag also reads PODSVC_<FLAG>, such as PODSVC_JOB_TTL.",
		Example: "  podsvc serve --listen 127.0.0.1:8080 --kubeconfig ~/.kube/config",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(readEnvironment(cmd.Flags(), os.Getenv), o.complete()); err != nil {
				return err
			}
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			log, audit := newLoggers(o.logLevel)
			return serve(cmd.Context(), &o, log, audit)
		},
	}
	o.register(cmd.Flags())
	return cmd
}

// serve runs until ctx ends. Then the jobs stop and the Lease is given up at
// once, while the server turns unready, pauses and drains. The caches stop last.
func serve(ctx context.Context, o *options, log, audit *zap.Logger) error {
	r, err := newReplica(o, log)
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("reading the host name: %w", err)
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", o.listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	callers, listener, err := newAuth(o, socket, r.clients.Reviews, log)
	if err != nil {
		return errors.Join(err, socket.Close())
	}
	defer listener.Close()
	group, ctx := errgroup.WithContext(ctx)
	draining, drain := context.WithCancel(context.Background())
	defer drain()
	server, err := r.newServer(draining, callers, audit, ctx.Done())
	if err != nil {
		return err
	}
	stopPprof, err := servePprof(ctx, o.pprofListen, log)
	if err != nil {
		return err
	}
	defer stopPprof()
	log.Info("listening", zap.Stringer("address", listener.Addr()), zap.String("version", buildVersion()),
		zap.String("auth", o.auth), zap.Bool("tls", server.TLSConfig != nil))

	cacheCtx, stopCaches := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error { r.cache.Run(cacheCtx); return nil })
	group.Go(func() error { r.jobs.Follow(cacheCtx); return nil })
	group.Go(func() error { return r.campaign(ctx, host+"_"+listener.Addr().String()) })
	group.Go(func() error {
		if err := serveListener(server, listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		defer stopCaches()
		<-ctx.Done()
		log.Info("shutting down")
		time.Sleep(o.shutdownDelay)
		drain()
		drainCtx, cancel := context.WithTimeout(cacheCtx, drainTimeout)
		defer cancel()
		if server.Shutdown(drainCtx) != nil {
			return server.Close()
		}
		return nil
	})
	return group.Wait()
}

// newLoggers returns loggers that write JSON lines to standard error, and sends
// client-go's log to the first.
// The audit lines must all be there, so nothing is sampled and level does not apply to them.
func newLoggers(level zapcore.Level) (log, audit *zap.Logger) {
	encoding := zap.NewProductionEncoderConfig()
	encoding.TimeKey, encoding.EncodeTime = "time", zapcore.RFC3339NanoTimeEncoder
	stderr := zapcore.Lock(os.Stderr)
	log = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), stderr, level))
	audit = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), stderr, zapcore.InfoLevel))
	// client-go's verbose levels print whole requests, Secrets included.
	klog.SetLogger(zapr.NewLogger(log.With(zap.String("source", "client-go")).WithOptions(zap.IncreaseLevel(max(level, zapcore.InfoLevel)))))
	return log, audit
}
