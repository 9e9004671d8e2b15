package auth

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	authn "k8s.io/api/authentication/v1"
	authz "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/fake"
	k8stesting "k8s.io/client-go/testing"
)

// reviewer is a cluster that answers every review as its fields say. It starts
// out knowing every token as alice's, and allowing everything.
type reviewer struct {
	token  authn.TokenReviewStatus
	access authz.SubjectAccessReviewStatus
	err    error
	asked  []any
}

func newReviewer() (*reviewer, *Kubernetes) {
	r := &reviewer{
		token: authn.TokenReviewStatus{Authenticated: true, Audiences: []string{"podsvc"}, User: authn.UserInfo{
			Username: "alice", UID: "1", Groups: []string{"ops"}, Extra: map[string]authn.ExtraValue{"scope": {"read"}},
		}},
		access: authz.SubjectAccessReviewStatus{Allowed: true},
	}
	client := new(fake.Clientset)
	client.AddReactor("create", "tokenreviews", func(action k8stesting.Action) (bool, runtime.Object, error) {
		r.asked = append(r.asked, action.(k8stesting.CreateAction).GetObject().(*authn.TokenReview).Spec)
		return true, &authn.TokenReview{Status: r.token}, r.err
	})
	client.AddReactor("create", "subjectaccessreviews", func(action k8stesting.Action) (bool, runtime.Object, error) {
		r.asked = append(r.asked, action.(k8stesting.CreateAction).GetObject().(*authz.SubjectAccessReview).Spec)
		return true, &authz.SubjectAccessReview{Status: r.access}, r.err
	})
	return r, NewKubernetes(client)
}

func TestReviewsCarryTheAudienceAndTheWholeCaller(t *testing.T) {
	cluster, k := newReviewer()
	caller, err := k.Authenticate(withToken("s3cret"))
	wantError(t, "token", err, nil)
	_, err = k.Allows(t.Context(), caller, "shop", "update deployments.apps/scale")
	wantError(t, "right", err, nil)
	want := []any{
		authn.TokenReviewSpec{Token: "s3cret", Audiences: []string{"podsvc"}},
		authz.SubjectAccessReviewSpec{
			User: "alice", UID: "1", Groups: []string{"ops"}, Extra: map[string]authz.ExtraValue{"scope": {"read"}},
			ResourceAttributes: &authz.ResourceAttributes{
				Namespace: "shop", Verb: "update", Group: "apps", Resource: "deployments", Subresource: "scale",
			},
		},
	}
	if !reflect.DeepEqual(cluster.asked, want) {
		t.Errorf("asked %+v\nwant %+v", cluster.asked, want)
	}
}

func TestTokenMustBeValidNamedAndForPodsvc(t *testing.T) {
	for name, spoil := range map[string]func(*authn.TokenReviewStatus){
		"invalid":          func(s *authn.TokenReviewStatus) { s.Authenticated = false },
		"no audience":      func(s *authn.TokenReviewStatus) { s.Audiences = nil },
		"another audience": func(s *authn.TokenReviewStatus) { s.Audiences = []string{"vault"} },
		"no name":          func(s *authn.TokenReviewStatus) { s.User.Username = "" },
	} {
		cluster, k := newReviewer()
		spoil(&cluster.token)
		_, err := k.Authenticate(withToken("s3cret"))
		wantError(t, name, err, ErrUnauthenticated)
	}
}

func TestOnlyAPlainYesAllows(t *testing.T) {
	for _, tt := range []struct {
		status  authz.SubjectAccessReviewStatus
		allowed bool
		err     error
	}{
		{authz.SubjectAccessReviewStatus{Allowed: true}, true, nil},
		{authz.SubjectAccessReviewStatus{Allowed: true, EvaluationError: "one authorizer is down"}, true, nil},
		{authz.SubjectAccessReviewStatus{}, false, nil},
		{authz.SubjectAccessReviewStatus{Allowed: true, Denied: true}, false, nil},
		{authz.SubjectAccessReviewStatus{EvaluationError: "the authorizer is down"}, false, ErrUnavailable},
	} {
		cluster, k := newReviewer()
		cluster.access = tt.status
		allowed, err := k.Allows(t.Context(), Caller{Name: "alice"}, "shop", "list pods")
		if allowed != tt.allowed || !errors.Is(err, tt.err) {
			t.Errorf("%+v: got %t, %v; want %t, %v", tt.status, allowed, err, tt.allowed, tt.err)
		}
	}
}

func TestMalformedRightAllowsNothing(t *testing.T) {
	_, k := newReviewer()
	for _, right := range []string{"", "pods", "list .apps", "list all pods"} {
		if allowed, err := k.Allows(t.Context(), Caller{Name: "alice"}, "shop", right); allowed || err == nil {
			t.Errorf("%q: got %t, %v", right, allowed, err)
		}
	}
}

func TestFailedReviewIsNoVerdictAndIsNotRemembered(t *testing.T) {
	for want, failure := range map[string]error{
		"system:auth-delegator": apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("s3cret")),
		"answered 500":          apierrors.NewInternalError(errors.New("s3cret")),
		"connection refused":    errors.New("connection refused"),
	} {
		cluster, k := newReviewer()
		ask := func() []error {
			_, tokenErr := k.Authenticate(withToken("s3cret"))
			_, rightErr := k.Allows(t.Context(), Caller{Name: "alice"}, "shop", "list pods")
			return []error{tokenErr, rightErr}
		}
		cluster.err = failure
		for _, err := range ask() {
			wantError(t, want, err, ErrUnavailable)
			if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "s3cret") {
				t.Errorf("got %q, want %q and no token", text, want)
			}
		}
		cluster.err = nil
		wantError(t, "after "+want, errors.Join(ask()...), nil)
	}
}

func TestRevocationShowsAfterTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, k := newReviewer()
		expect := func(token string, caller Caller, namespace, right string, want bool) {
			t.Helper()
			_, err := k.Authenticate(withToken(token))
			if allowed, _ := k.Allows(t.Context(), caller, namespace, right); allowed != want || (err == nil) != want {
				t.Errorf("token %s: %v; %+v may %s in %q: %t; want %t of both", token, err, caller, right, namespace, allowed, want)
			}
		}
		alice := Caller{Name: "alice"}
		expect("a", alice, "shop", "list pods", true)
		cluster.token.Authenticated, cluster.access.Allowed = false, false

		time.Sleep(10*time.Second - time.Millisecond)
		expect("a", alice, "shop", "list pods", true)
		// An answer serves no other question.
		expect("b", Caller{Name: "bob"}, "shop", "list pods", false)
		expect("b", Caller{Name: "alice", Groups: []string{"guests"}}, "shop", "list pods", false)
		expect("b", alice, "bank", "list pods", false)
		expect("b", alice, "shop", "delete pods", false)

		time.Sleep(2 * time.Millisecond)
		expect("a", alice, "shop", "list pods", false)
	})
}
