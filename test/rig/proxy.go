package rig

import (
	"context"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"log"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Intercept handles a request to the API server. It may pass it to upstream.
type Intercept func(w http.ResponseWriter, r *http.Request, upstream http.Handler)

// Proxy stands between podsvc and the API server, to watch and to disturb it.
type Proxy struct {
	// Kubeconfig leads to the proxy, and through it gives an administrator's rights.
	Kubeconfig string
	// Disconnect breaks every open connection, and with them the watches.
	Disconnect func()
	intercept  atomic.Pointer[Intercept]
}

// NewProxy starts a proxy that lasts as long as the test.
func (r *Rig) NewProxy(t testing.TB) *Proxy {
	t.Helper()
	target, token := Must(url.Parse(r.Config.Host))(t), rand.Text()
	upstream := &httputil.ReverseProxy{
		Transport: Must(rest.TransportFor(r.Config))(t), FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(target)
			request.Out.Header.Del("Authorization")
		},
	}
	// An attach upgrades its connection, which only HTTP/1.1 can do.
	upgrading, config := *upstream, rest.CopyConfig(r.Config)
	config.NextProtos = []string{"http/1.1"}
	upgrading.Transport = Must(rest.TransportFor(config))(t)
	p := &Proxy{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		upstream := upstream
		if r.Header.Get("Upgrade") != "" {
			upstream = &upgrading
		}
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		} else if intercept := p.intercept.Load(); intercept != nil && *intercept != nil {
			(*intercept)(w, r, upstream)
		} else {
			upstream.ServeHTTP(w, r)
		}
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, upstream.ErrorLog
	server.StartTLS()
	p.Disconnect = server.CloseClientConnections
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"proxy": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", AuthInfo: "proxy"}},
		CurrentContext: "proxy",
	}, p.Kubeconfig); err != nil {
		t.Fatal(err)
	}
	return p
}

// Set replaces how requests are handled; nil passes them all on.
func (p *Proxy) Set(intercept Intercept) { p.intercept.Store(&intercept) }

// IsLease reports whether a request belongs to the leader election.
func IsLease(r *http.Request) bool { return strings.Contains(r.URL.Path, "/leases") }

// IsWatch reports whether a request opens a watch.
func IsWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

// Unreliable fails a share of all requests, in each of the ways in which a real
// API server does: 429, 500, 503, a conflict, an answer that is lost after the
// write took effect, and watches that expire or break off. It adds each
// fault to faults. A watch that its client closes in time is not one.
func Unreliable(share float64, faults *atomic.Int64) Intercept {
	return func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if IsWatch(r) {
			disturbWatch(w, r, upstream, min(3*share, 0.5), faults)
			return
		}
		if mathrand.Float64() >= share {
			upstream.ServeHTTP(w, r)
			return
		}
		faults.Add(1)
		switch fault := mathrand.IntN(6); {
		case fault == 0:
			w.WriteHeader(http.StatusTooManyRequests)
		case fault == 1:
			w.WriteHeader(http.StatusInternalServerError)
		case fault == 2 && (r.Method == http.MethodPut || r.Method == http.MethodPatch):
			w.WriteHeader(http.StatusConflict)
		case fault <= 3:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			upstream.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
	}
}

func disturbWatch(w http.ResponseWriter, r *http.Request, upstream http.Handler, expireShare float64, faults *atomic.Int64) {
	if mathrand.Float64() < expireShare {
		faults.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type":"ERROR","object":{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410}}`)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second+mathrand.N(10*time.Second))
	defer cancel()
	// This is deferred because upstream panics when it is cut off in the middle of an answer.
	defer func() {
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			faults.Add(1)
		}
	}()
	upstream.ServeHTTP(w, r.WithContext(ctx))
}
