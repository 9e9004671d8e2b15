package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

const supersedeUsage = "cancel the jobs ahead of this one, rather than wait for them"

// startOptions are those of every verb that starts a job.
type startOptions struct{ idempotencyKey string }

func (o *startOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.idempotencyKey, "idempotency-key", "", "makes a second call with this key follow the first one's job (default: a new key)")
}

// start starts a job. If podsvc refuses a field, the error says from which file or flag that has come.
func start[P any](ctx context.Context, s *session, method client.StartMethod[P], request *releasefile.Request, o startOptions) (jobAnswer, error) {
	body, err := request.MarshalJSON()
	if err != nil {
		return jobAnswer{}, err
	}
	key := cmp.Or(o.idempotencyKey, rand.Text())
	job, err := client.StartJob(ctx, s.podsvc, method, s.app, key, body)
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
func startAndFollow[P any](ctx context.Context, s *session, method client.StartMethod[P], request *releasefile.Request, o startOptions) error {
	job, err := start(ctx, s, method, request, o)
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
