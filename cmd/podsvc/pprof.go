package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"go.uber.org/zap"

	"github.com/podsvc/podsvc/internal/http/auth"
	"github.com/podsvc/podsvc/internal/loopback"
)

// servePprof serves Go's profiles in the background until stop is called. An empty address serves nothing.
func servePprof(ctx context.Context, address string, log *zap.Logger) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--pprof-listen: %w", err)
	}
	log.Info("serving profiles", zap.Stringer("address", listener.Addr()))
	if !loopback.Is(address) {
		log.Warn("--pprof-listen asks for no token: anyone who can connect can profile podsvc")
	}
	server := &http.Server{Handler: pprofHandler(auth.None{AnyHost: !loopback.Is(address)}), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // It returns at stop.
	return func() { _ = server.Close() }, nil
}

func pprofHandler(guard auth.None) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := guard.Authenticate(r); err != nil {
			http.Error(w, "a web page may not read profiles", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}
