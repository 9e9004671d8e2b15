// Package kube is podsvc's line to the API server: its clients, what their
// errors mean, and the informer that all caches are fed by.
package kube

import (
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Clients holds one clientset for each kind of traffic. Each has a rate limiter
// of its own, so a flood of one kind cannot starve a verdict or a Lease renewal.
type Clients struct {
	Apps    kubernetes.Interface // the apps' own objects
	Records kubernetes.Interface // job records
	Lease   kubernetes.Interface
	Reviews kubernetes.Interface // token and access reviews
	// Callers is for what a caller has asked for, logs above all. It speaks HTTP/1.1, because
	// under HTTP/2 each log that is not being read would fill a buffer of 4 MiB.
	Callers *AttachingClient
	Link    *Link
	Clock   *Clock
}

// Connect builds the clients. It calls count after every request, with the
// HTTP status or, if no answer came, "error".
func Connect(base *rest.Config, count func(method, code string)) (*Clients, error) {
	clients := &Clients{Callers: &AttachingClient{config: base}, Link: &Link{}, Clock: &Clock{}}
	config := configure(base, transport{link: clients.Link, clock: clients.Clock, count: count})
	for _, each := range []struct {
		client *kubernetes.Interface
		qps    int
	}{{&clients.Apps, 500}, {&clients.Records, 1000}, {&clients.Lease, 10}, {&clients.Reviews, 200}, {&clients.Callers.Interface, 200}} {
		if each.client == &clients.Callers.Interface {
			config.NextProtos = []string{"http/1.1"}
		}
		config.QPS, config.Burst = float32(each.qps), 2*each.qps
		client, err := kubernetes.NewForConfig(config)
		if err != nil {
			return nil, fmt.Errorf("building a client for %s: %w", base.Host, err)
		}
		*each.client = client
	}
	return clients, nil
}

// Linked returns a copy of a configuration as Connect makes it, and the Link that its requests report to.
func Linked(base *rest.Config) (*rest.Config, *Link) {
	link := &Link{}
	return configure(base, transport{link: link, clock: &Clock{}, count: func(string, string) {}}), link
}

func configure(base *rest.Config, reporting transport) *rest.Config {
	config := rest.CopyConfig(base)
	config.RateLimiter = nil
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	// An admission webhook's warning may quote the Secret that it was shown.
	config.WarningHandler, config.WarningHandlerWithContext = nil, rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		wrapped := reporting
		wrapped.next = next
		return &wrapped
	})
	return config
}
