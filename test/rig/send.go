package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/podsvc/podsvc/client"
)

// Request is a start of any kind, for tests that treat all kinds alike.
type Request struct {
	// Method defaults to POST. Path follows the app's, as in "deploy" or "pods/one".
	Method, Path string
	Body         any
}

// Send makes one attempt at a start, with an idempotency key unless that is
// empty. It returns the status code, and the job if that is 202.
func (p *Podsvc) Send(ctx context.Context, namespace string, r Request, key string) (int, client.Job, error) {
	var job client.Job
	body, err := json.Marshal(r.Body)
	if err != nil {
		return 0, job, err
	}
	if r.Method == "" {
		r.Method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, p.URL+"/v1/namespaces/"+namespace+"/"+r.Path, bytes.NewReader(body))
	if err != nil {
		return 0, job, err
	}
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, job, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil {
		return 0, job, err
	}
	if response.StatusCode != http.StatusAccepted {
		return response.StatusCode, job, fmt.Errorf("%s: %d %s", r.Path, response.StatusCode, body)
	}
	return response.StatusCode, job, json.Unmarshal(body, &job)
}
