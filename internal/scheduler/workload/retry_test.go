package workload

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
)

// quietJob has a deadline, and no outage behind it.
type quietJob struct {
	Job
	deadline time.Time
}

func (j quietJob) Deadline() time.Time                    { return j.deadline }
func (quietJob) Stop() <-chan struct{}                    { return nil }
func (quietJob) RecoveredSince(time.Time) time.Time       { return time.Time{} }
func (quietJob) Blocked(*judge.Failure, judge.WaitLimits) {}
func (quietJob) Retrying(int, error)                      {}

// answersAll is an API server that gives one status to every request.
type answersAll int

func (code answersAll) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: int(code), Body: http.NoBody}, nil
}

func status(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func TestAnErrorThatKeepsComingEndsTheWriteUnlessItIsAnOutage(t *testing.T) {
	const (
		never, atOnce, afterGrace, atDeadline = time.Hour, 0, 35 * time.Second, 120 * time.Second
		denial, tooLarge                      = `admission webhook "policy" denied the request: timeout`, "etcdserver: request is too large"
	)
	for _, test := range []struct {
		err error
		// others is the status that other calls get meanwhile.
		others answersAll
		ends   time.Duration
	}{
		{status(500, denial), 404, atOnce}, {status(429, denial), 404, atOnce}, {status(409, denial), 404, atOnce}, {raced(status(404, denial)), 404, atOnce},
		{status(403, `pods is forbidden: User "podsvc" cannot list resource "pods"`), 404, atOnce}, {status(413, "too large"), 404, atOnce},
		{status(500, tooLarge), 404, afterGrace}, {status(500, `failed calling webhook "policy": context deadline exceeded`), 404, afterGrace},
		{status(500, "Internal error occurred: replace operation does not apply: doc is missing path: /livenessProbe/timeoutSeconds"), 404, afterGrace},
		{status(409, "the object has been modified"), 404, atDeadline},
		{status(500, tooLarge), 500, never}, {status(500, "etcdserver: request timed out"), 404, never}, {errors.New("connection refused"), 404, never},
		{status(401, ""), 404, never}, {status(408, ""), 404, never}, {status(429, ""), 404, never}, {status(503, ""), 404, never}, {status(504, ""), 404, never},
	} {
		synctest.Test(t, func(t *testing.T) {
			clients, err := kube.Connect(&rest.Config{Host: "http://api.invalid", Transport: test.others}, func(string, string) {})
			if err != nil {
				t.Fatal(err)
			}
			began := time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), never)
			defer cancel()
			writer := (&Cluster{Link: clients.Link}).Writer("shop", "id", quietJob{deadline: began.Add(atDeadline)})
			err = retrier{writer: writer, limits: judge.DefaultWaitLimits()}.do(ctx, func(ctx context.Context) error {
				_, _ = clients.Lease.CoordinationV1().Leases("state").Get(ctx, "podsvc", metav1.GetOptions{})
				return test.err
			})
			failure, failed := errors.AsType[*judge.Failure](err)
			took := time.Since(began)
			if took < test.ends || took > test.ends+3*time.Second || failed == (test.ends == never) ||
				failed && !strings.HasSuffix(test.err.Error(), failure.Message[strings.LastIndex(failure.Message, " ")+1:]) {
				t.Errorf("%v, while others get %d: after %s, %v; want it to end after %s", test.err, test.others, took, err, test.ends)
			}
		})
	}
}

func TestARefusedSecretSaysWhyWithoutAValue(t *testing.T) {
	const forbidden = `secrets "shop-v1-env" is forbidden: `
	for message, want := range map[string]string{
		"Secret \"a\" is invalid: data: Forbidden: field is immutable when `immutable` is set":         "immutable",
		`Secret "a" is invalid: data: Too long: may not be more than 1048576 bytes`:                    "too large",
		forbidden + "exceeded quota: small, requested: secrets=1, used: secrets=4, limited: secrets=4": "quota: small",
		forbidden + "ValidatingAdmissionPolicy 'no-keys' with binding 'all' denied request: hunter2":   "no-keys",
		forbidden + "hunter2 is too short": "403",
		`admission webhook "scan.example.com" denied the request: exceeded quota: hunter2, requested: hunter2`:  "scan.example.com",
		`secrets is forbidden: User "podsvc" cannot create resource "secrets" in API group "" in the namespace`: "lacks the right",
	} {
		if got := secretFailed("create", "a", status(403, message)).Error(); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q in it", message, got, want)
		}
	}
}
