package httpapi

import (
	"net/http"
	"testing"
)

func TestStoppingChangesOnlyReadiness(t *testing.T) {
	stopping := make(chan struct{})
	f := newFixture(t, func(cfg *Config) { cfg.Stopping = stopping })
	f.get("/readyz").status(http.StatusOK)
	close(stopping)
	contains(t, f.get("/readyz").problem(http.StatusServiceUnavailable).Detail, "stopping")
	f.get("/healthz").status(http.StatusOK)
	f.post(shop+"/deploy", release).status(http.StatusAccepted)
}
