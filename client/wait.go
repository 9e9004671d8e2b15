package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	// holdSeconds is below the minute after which many proxies cut a silent connection.
	holdSeconds = 30
	// answerMargin is how much longer than that an answer may take, before its connection counts as dead.
	answerMargin = 15 * time.Second
)

// Error makes a refusal usable as an error.
func (p *Problem) Error() string {
	text := fmt.Sprintf("podsvc answered %d: %s", p.Status, cmp.Or(p.Detail, http.StatusText(p.Status)))
	for _, field := range p.Errors {
		text += fmt.Sprintf("; %s %s", field.Field, field.Message)
	}
	return text
}

// WaitForJob returns a job once it has finished. A job that failed or was
// canceled is not an error: look at its Status.
//
// It rides out a restart of podsvc and an outage of the cluster for as long as
// ctx lasts, and then returns ctx's error with the last trouble. Any other
// refusal is a [*Problem]. The job goes on whatever this returns.
func (c *ClientWithResponses) WaitForJob(ctx context.Context, id string) (*Job, error) {
	for {
		asked := time.Now()
		job, pause, err := c.holdForJob(ctx, id)
		if err == nil && job.Status.Finished() {
			return job, nil
		}
		if pause == 0 {
			return nil, err
		}
		if err == nil {
			pause -= time.Since(asked) // Only an answer that was not held needs it.
		}
		if err := sleep(ctx, pause, err); err != nil {
			return nil, fmt.Errorf("waiting for job %s: %w", id, err)
		}
	}
}

// sleep waits before another try. If ctx ends first, it returns ctx's error, with the last trouble if there was any.
func sleep(ctx context.Context, pause time.Duration, trouble error) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		if trouble != nil {
			return fmt.Errorf("%w; last: %w", ctx.Err(), trouble)
		}
		return ctx.Err()
	}
}

// holdForJob asks once. pause is the time until the next try, or 0 if none can do better.
func (c *ClientWithResponses) holdForJob(ctx context.Context, id string) (job *Job, pause time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, holdSeconds*time.Second+answerMargin)
	defer cancel()
	response, err := c.GetJob(ctx, id, &GetJobParams{Wait: holdSeconds})
	if err != nil {
		return nil, time.Second, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, time.Second, err
	}

	if response.StatusCode == http.StatusOK {
		job = new(Job)
		if err := json.Unmarshal(body, job); err != nil || job.Status == "" {
			return nil, 0, fmt.Errorf("the answer for job %s is not a job; check podsvc's address", id)
		}
		return job, time.Second, nil
	}
	pause, err = refusalOf(response, body)
	return nil, pause, err
}

// refusalOf returns the *Problem of an answer, and the time until the next try, or 0 if none can do better.
func refusalOf(response *http.Response, body []byte) (pause time.Duration, err error) {
	problem := &Problem{Status: response.StatusCode}
	_ = json.Unmarshal(body, problem) // A proxy's own answer has the status alone.
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		pause = time.Duration(min(max(seconds, 1), holdSeconds)) * time.Second
	}
	return pause, problem
}
