package rig

import (
	"net/http"
	"strings"
	"sync"
)

// Call is one request of podsvc's to the API server.
type Call struct {
	// Name is the method and the resource, as in "POST deployments". The Secrets of the state namespace are "records".
	Name string
	// Bytes is the size of the request's body.
	Bytes int64
}

// Count notes the requests that pass from now on, but for the Lease's and the
// watches. The function that it returns gives those since it was last called.
func (p *Proxy) Count(state string) func() []Call {
	var (
		mu    sync.Mutex
		calls []Call
	)
	p.Set(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if !IsLease(r) && !IsWatch(r) {
			resource := r.URL.Path
			if _, path, namespaced := strings.Cut(resource, "/namespaces/"); namespaced {
				_, path, _ = strings.Cut(strings.Replace(path, state+"/secrets", state+"/records", 1), "/")
				resource, _, _ = strings.Cut(path, "/")
			}
			mu.Lock()
			calls = append(calls, Call{r.Method + " " + resource, max(r.ContentLength, 0)})
			mu.Unlock()
		}
		upstream.ServeHTTP(w, r)
	})
	return func() (since []Call) {
		mu.Lock()
		defer mu.Unlock()
		since, calls = calls, nil
		return since
	}
}
