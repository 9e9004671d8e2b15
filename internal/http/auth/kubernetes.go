package auth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// audience is what a token must be made for. Such a token is of no use against
// the API server, and one for the API server is of no use here.
const audience = "podsvc"

// Kubernetes lets callers do what the cluster would let them do directly.
type Kubernetes struct {
	client kubernetes.Interface
	// callers holds nil for a token that was turned down.
	callers *reviewCache[*Caller]
	rights  *reviewCache[bool]
}

// NewKubernetes needs a client that may create TokenReviews and SubjectAccessReviews.
func NewKubernetes(client kubernetes.Interface) *Kubernetes {
	return &Kubernetes{client: client, callers: newReviewCache[*Caller](), rights: newReviewCache[bool]()}
}

// Authenticate asks the cluster whose the request's token is.
func (k *Kubernetes) Authenticate(r *http.Request) (Caller, error) {
	token, err := bearer(r)
	if err != nil {
		return Caller{}, err
	}
	caller, err := k.callers.get(r.Context(), []byte(token), func(ctx context.Context) (*Caller, error) {
		return k.reviewToken(ctx, token)
	})
	if err != nil {
		return Caller{}, err
	}
	if caller == nil {
		return Caller{}, fmt.Errorf("%w: the token is invalid, has expired or is not for audience %s; "+
			"make one with kubectl create token <account> --audience %[2]s", ErrUnauthenticated, audience)
	}
	return *caller, nil
}

func (k *Kubernetes) reviewToken(ctx context.Context, token string) (*Caller, error) {
	review, err := k.client.AuthenticationV1().TokenReviews().Create(ctx, &authenticationv1.TokenReview{
		Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{audience}},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, reviewError("tokenreviews", err)
	}
	// An authenticator that knows nothing of audiences says yes all the same, and names none.
	user := review.Status.User
	if !review.Status.Authenticated || !slices.Contains(review.Status.Audiences, audience) || user.Username == "" {
		return nil, nil
	}
	caller := &Caller{Name: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string][]string{}}
	for key, values := range user.Extra {
		caller.Extra[key] = values
	}
	return caller, nil
}

// Allows asks the cluster whether the caller has a right in a namespace or, if
// that is "", in all of them.
func (k *Kubernetes) Allows(ctx context.Context, caller Caller, namespace, right string) (bool, error) {
	attributes, err := attributesOf(namespace, right)
	if err != nil {
		return false, err
	}
	spec := authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: attributes, User: caller.Name, UID: caller.UID, Groups: caller.Groups,
		Extra: map[string]authorizationv1.ExtraValue{},
	}
	for key, values := range caller.Extra {
		spec.Extra[key] = values
	}
	question, err := json.Marshal(spec)
	if err != nil {
		return false, err
	}
	return k.rights.get(ctx, question, func(ctx context.Context) (bool, error) { return k.reviewAccess(ctx, spec) })
}

func (k *Kubernetes) reviewAccess(ctx context.Context, spec authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	review, err := k.client.AuthorizationV1().SubjectAccessReviews().Create(ctx,
		&authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return false, reviewError("subjectaccessreviews", err)
	}
	status := review.Status
	if !status.Allowed && !status.Denied && status.EvaluationError != "" {
		return false, fmt.Errorf("%w: the cluster's authorizer failed: %s", ErrUnavailable, status.EvaluationError)
	}
	return status.Allowed && !status.Denied, nil
}

// reviewError leaves out the API server's own words, which may quote the review.
func reviewError(resource string, err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: its own account may not create %s; bind it to ClusterRole system:auth-delegator", ErrUnavailable, resource)
	}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return fmt.Errorf("%w: creating %s: the API server answered %d", ErrUnavailable, resource, refusal.Status().Code)
	}
	return fmt.Errorf("%w: creating %s: %w", ErrUnavailable, resource, err)
}

// attributesOf reads a right, which is written "verb resource[.group][/subresource]".
func attributesOf(namespace, right string) (*authorizationv1.ResourceAttributes, error) {
	attributes := &authorizationv1.ResourceAttributes{Namespace: namespace}
	if words := strings.Fields(right); len(words) == 2 {
		resource, subresource, _ := strings.Cut(words[1], "/")
		attributes.Verb, attributes.Subresource = words[0], subresource
		attributes.Resource, attributes.Group, _ = strings.Cut(resource, ".")
	}
	if attributes.Resource == "" {
		return nil, fmt.Errorf("%q is not a right", right)
	}
	return attributes, nil
}
