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

const supersedeUsage = "cancel the jobs ahead of this one, rather than wait for them"

// bindStart is bind for a verb that starts a job in an app.
func (c *connection) bindStart(cmd *cobra.Command, run runFunc) *cobra.Command {
	cmd.Flags().StringVar(&c.idempotencyKey, "idempotency-key", "", "makes a second call with this key follow the first one's job (default: a new key)")
	cmd.Flags().StringArrayVar(&c.meta, "meta", nil, "NAME=value, a note on the job such as the commit; may be repeated")
	return c.bind(cmd, requireApp(run))
}

func (s *session) addMeta(request *releasefile.Request) error {
	return setPairs(request, "meta", s.meta, "--meta")
}

// startMethod is a method of the client that starts a job, such as ScaleWithBody.
type startMethod[Params any] func(ctx context.Context, namespace string, params *Params, contentType string, body io.Reader, editors ...client.RequestEditorFn) (*http.Response, error)

// start starts one job, however often its request has to be sent.
func start[P any](ctx context.Context, s *session, method startMethod[P], request *releasefile.Request) (jobAnswer, error) {
	return startWithKey(ctx, s, method, request, cmp.Or(s.idempotencyKey, rand.Text()), "")
}

// startWithKey is start with the verb's key. suffix tells the jobs of one verb apart.
func startWithKey[P any](ctx context.Context, s *session, method startMethod[P], request *releasefile.Request, key, suffix string) (jobAnswer, error) {
	if err := s.addMeta(request); err != nil {
		return jobAnswer{}, err
	}
	body := request.Body()
	withKey := func(_ context.Context, r *http.Request) error {
		r.Header.Set("Idempotency-Key", key+suffix)
		return nil
	}
	job, err := client.Call[jobAnswer](ctx, s.podsvc, func(ctx context.Context) (*http.Response, error) {
		return method(ctx, s.app, nil, "application/json", bytes.NewReader(body), withKey)
	})
	unreachable, isUnreachable := errors.AsType[*client.Unreachable](err)
	if isUnreachable && !unreachable.NeverConnected || errors.Is(err, context.Canceled) {
		return job, errorWithAdvice{err, fmt.Sprintf("The job may have started. Look with \"%s\", or call again with --idempotency-key %s.", s.commandLine("jobs", "-n", s.app), key)}
	}
	return job, withPlaces(err, request)
}

// withPlaces makes a refusal say from which file or flag each wrong field has come.
func withPlaces(err error, request *releasefile.Request) error {
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		for i, wrong := range problem.Errors {
			if place := request.Place(wrong.Field); place != "" && wrong.Field != "namespace" {
				problem.Errors[i].Field = place + ": " + wrong.Field
			}
		}
	}
	return err
}

// startAndFollow is all that most verbs do with their request.
func startAndFollow[P any](ctx context.Context, s *session, method startMethod[P], request *releasefile.Request) error {
	job, err := start(ctx, s, method, request)
	if err != nil {
		return err
	}
	return s.followUntil(ctx, job, client.JobStatusSucceeded)
}

// rolloutOptions are those of the verbs whose job waits for new pods, and has no file to take its settings from.
type rolloutOptions struct {
	timeout   optional[time.Duration]
	supersede optional[bool]
}

func (o *rolloutOptions) addFlags(cmd *cobra.Command) {
	o.timeout.addFlag(cmd, "timeout", "", "how long new pods get to become ready (default: podsvc's deploy_timeout)")
	o.supersede.addFlag(cmd, "supersede", "", supersedeUsage)
}

func (o *rolloutOptions) setFields(request *releasefile.Request) {
	o.timeout.setField(request, "deploy_timeout")
	o.supersede.setField(request, "supersede")
}
