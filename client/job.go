package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
)

// Finished reports whether the status is final, so that polling can stop.
func (s JobStatus) Finished() bool {
	return s == JobStatusSucceeded || s == JobStatusFailed || s == JobStatusCanceled
}

// Answer is an answer as a Go value, and as podsvc wrote it.
type Answer[T any] struct {
	Value T
	JSON  json.RawMessage
}

// Call makes a call that is safe to repeat, such as a read or a cancel, and decodes its answer.
// For a call that starts a job, use [StartJob].
func Call[T any](ctx context.Context, r *Retrier, send Send) (answer Answer[T], err error) {
	err = r.repeat(ctx, send, "", func(body io.Reader) (err error) {
		if answer.JSON, err = io.ReadAll(body); err != nil {
			return err
		}
		if json.Unmarshal(answer.JSON, &answer.Value) != nil {
			return errNotPodsvc
		}
		return nil
	})
	return answer, err
}

// StartMethod is a method that starts a job, such as [Client.DeployWithBody].
type StartMethod[Params any] func(ctx context.Context, namespace string, params *Params, contentType string, body io.Reader, editors ...RequestEditorFn) (*http.Response, error)

// StartJob starts one job from a body of JSON, however often that has to be sent: all attempts
// have the same Idempotency-Key, which is key, or a random one in place of "".
func StartJob[Params any](ctx context.Context, r *Retrier, method StartMethod[Params], namespace, key string, body []byte) (Answer[Job], error) {
	withKey := withHeader("Idempotency-Key", cmp.Or(key, rand.Text()))
	return Call[Job](ctx, r, func(ctx context.Context) (*http.Response, error) {
		return method(ctx, namespace, nil, "application/json", bytes.NewReader(body), withKey)
	})
}

// FollowJob reports a job and the new lines of its log about once a second, and returns the job once it has finished.
func (r *Retrier) FollowJob(ctx context.Context, job Answer[Job], report func(Job, JobLog)) (Answer[Job], error) {
	id, after := job.Value.ID, 0
	for {
		log, err := Call[JobLog](ctx, r, func(ctx context.Context) (*http.Response, error) {
			return r.API.GetJobLog(ctx, id, &GetJobLogParams{After: after})
		})
		if err != nil {
			return job, err
		}
		after = log.Value.Next
		report(job.Value, log.Value)
		if job.Value.Status.Finished() {
			return job, nil
		}
		next, err := Call[Job](ctx, r, func(ctx context.Context) (*http.Response, error) {
			return r.API.GetJob(ctx, id, &GetJobParams{Wait: 1})
		})
		if err != nil {
			return job, err
		}
		job = next
	}
}
