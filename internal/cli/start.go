package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

const (
	jsonType       = "application/json"
	supersedeUsage = "cancel the jobs ahead of this one, rather than wait for them"
)

// startOptions are those of every verb that starts a job.
type startOptions struct{ idempotencyKey string }

func (o *startOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.idempotencyKey, "idempotency-key", "", "makes a second call with this key follow the first one's job (default: a new key)")
}

// startCall sends a request that starts a job.
type startCall func(ctx context.Context, key string, body io.Reader) (*http.Response, error)

// start starts a job. If podsvc refuses a field, the error says from which file or flag that has come.
func (o *startOptions) start(ctx context.Context, s *session, request *releasefile.Request, call startCall) (jobAnswer, error) {
	body, err := request.MarshalJSON()
	if err != nil {
		return jobAnswer{}, err
	}
	key := cmp.Or(o.idempotencyKey, rand.Text())
	job, err := s.podsvc.StartJob(ctx, key, func(ctx context.Context, key string) (*http.Response, error) {
		return call(ctx, key, bytes.NewReader(body))
	})
	unreachable, isUnreachable := errors.AsType[*client.Unreachable](err)
	if isUnreachable && !unreachable.NeverConnected || errors.Is(err, context.Canceled) {
		return job, errorWithAdvice{err, fmt.Sprintf("The job may have started. Look with \"%s\", or call again with --idempotency-key %s.", s.commandLine("jobs", "-n", s.app), key)}
	}
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		for i, wrong := range problem.Errors {
			if place := request.Place(wrong.Field); place != "" && wrong.Field != "namespace" {
				problem.Errors[i].Field = place + ": " + wrong.Field
			}
		}
	}
	return job, err
}

// startAndFollow is all that most verbs do with their request.
func (o *startOptions) startAndFollow(ctx context.Context, s *session, request *releasefile.Request, call startCall) error {
	job, err := o.start(ctx, s, request, call)
	if err != nil {
		return err
	}
	return s.followUntil(ctx, job, client.JobStatusSucceeded)
}

// rolloutOptions are those of the verbs whose job waits for new pods, and has no file to take its settings from.
type rolloutOptions struct {
	startOptions
	timeout   optional[time.Duration]
	supersede optional[bool]
}

func (o *rolloutOptions) addFlags(cmd *cobra.Command) {
	o.startOptions.addFlags(cmd)
	o.timeout.addFlag(cmd, "timeout", "", "how long new pods get to become ready (default: podsvc's deploy_timeout)")
	o.supersede.addFlag(cmd, "supersede", "", supersedeUsage)
}

func (o *rolloutOptions) setFields(request *releasefile.Request) error {
	return cmp.Or(o.timeout.setField(request, "deploy_timeout"), o.supersede.setField(request, "supersede"))
}
