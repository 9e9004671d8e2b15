// Package check says how any objects of a cluster stand, whoever has made them, with no job and no podsvc server.
// It picks the objects and runs their waits. Package inventory reads them, and all judging is done by package judge and those below it.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/inventory"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/kube"
)

// reachTimeout is how long the API server gets to show that it is there, so that an address at which nothing answers does not cost a whole list's time limit.
const reachTimeout = 15 * time.Second

var (
	// ErrUnreachable means that the API server has given no answer.
	ErrUnreachable = errors.New("cannot reach the cluster")
	// ErrNothingFound means that a wait has nothing to wait for.
	ErrNothingFound = errors.New("there is nothing to wait for")
)

// Item is how one object stands. One that has no pods of its own has counts of 0.
type Item struct {
	APIVersion, Kind, Namespace, Name string
	await.Verdict
	// WaitingFor says what keeps it from having settled, if that is known.
	WaitingFor string
}

// Unwell reports whether it has a problem.
func (i Item) Unwell() bool { return i.Health == assess.Degraded || i.Health == assess.Down }

// Unsettled reports whether it has none so far, but is still on its way.
func (i Item) Unsettled() bool { return i.Health == assess.Rolling || i.Health == assess.Running }

// Report is an answer. Unseen says what could not be read, and so may be missing from it.
type Report struct {
	Items  []Item
	Unseen []string
}

// Cluster is the cluster that is checked.
type Cluster struct{ connection *inventory.Connection }

// Connect makes no call.
func Connect(config *rest.Config) (*Cluster, error) {
	connection, err := inventory.Connect(config)
	if err != nil {
		return nil, err
	}
	return &Cluster{connection}, nil
}

func (s subject) item(verdict await.Verdict) Item {
	if verdict.Problem != nil {
		verdict.Problem.Hint = cmp.Or(verdict.Problem.ManifestHint, verdict.Problem.Hint)
	}
	return Item{APIVersion: s.kind.Resource.GroupVersion().String(), Kind: s.kind.Name, Namespace: s.namespace, Name: s.name, Verdict: verdict}
}

// readError says what a failed read of something, such as "pods", means to the user.
func readError(ctx context.Context, what string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case apierrors.IsUnauthorized(err):
		return errors.New("the cluster does not accept your kubeconfig's credentials; sign in again")
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; a check needs the right to read %s, which the role \"view\" has", err, what)
	case kube.IsTransient(err):
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	default:
		return err
	}
}
