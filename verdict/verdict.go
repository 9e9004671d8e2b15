// Package verdict says whether what has been applied to a Kubernetes cluster works, and if not, why.
// It is "podsvc check" for Go programs. It needs no podsvc server, only reads, and gets by with the role "view".
//
// An object that is unwell is no error: it is an [Item] with a [Problem]. An error means that there is no verdict.
package verdict

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/check"
)

var (
	// ErrUnreachable means that the API server has given no answer.
	ErrUnreachable = check.ErrUnreachable
	// ErrNothingFound means that [Wait] has found nothing to wait for.
	ErrNothingFound = check.ErrNothingFound
)

// Target picks objects. The zero value is the whole namespace "default".
type Target struct {
	// Namespace is that of each of the Objects that has none.
	Namespace     string
	AllNamespaces bool
	// Objects may be empty for all workloads, and whatever else has something to say.
	Objects []Object
	// Selector, such as "app=shop", leaves out the objects whose labels do not match.
	Selector string
}

// Object names one object or, with no Name, all of a kind.
type Object struct {
	// APIVersion and Kind are as in a manifest. With no APIVersion, Kind may be anything that kubectl takes, such as "sts".
	APIVersion, Kind string
	Namespace, Name  string
}

// Options are the settings of [Wait]. The zero value is ready to use. The callbacks are called one at a time, and hold the wait up.
type Options struct {
	// Timeout is the most that the objects get to settle. With 0, each gets what its strategy and its probes call for, and a Job 20 minutes.
	// Use it in place of a deadline on the context, which ends the wait with no verdict.
	Timeout time.Duration
	// Watch is how long the pods must then stay up and ready.
	Watch time.Duration
	// Progress is given all items as they stand, a few times a second.
	Progress func([]Item)
	// Log is given a sentence whenever something about an object changes.
	Log func(about Object, line string)
}

// Check says how the objects stand now.
func Check(ctx context.Context, config *rest.Config, target Target) (Report, error) {
	cluster, err := check.Connect(config)
	if err != nil {
		return Report{}, err
	}
	return reportOf(cluster.Look(quiet(ctx), target.internal()))
}

// Wait waits until all the objects have settled, or one has failed. The report then has every other problem that it sees, too.
func Wait(ctx context.Context, config *rest.Config, target Target, options Options) (Report, error) {
	cluster, err := check.Connect(config)
	if err != nil {
		return Report{}, err
	}
	settings := check.WaitOptions{Timeout: options.Timeout, Watch: options.Watch}
	if options.Progress != nil {
		settings.Show = func(items []check.Item) { options.Progress(itemsOf(items)) }
	}
	if options.Log != nil {
		settings.Say = func(about check.Item, line string) { options.Log(objectOf(about), line) }
	}
	return reportOf(cluster.Wait(quiet(ctx), target.internal(), settings))
}

// quiet keeps client-go from logging errors that the report or the error tells of.
func quiet(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

func (t Target) internal() check.Target {
	target := check.Target{Namespace: t.Namespace, AllNamespaces: t.AllNamespaces, Selector: t.Selector}
	for _, o := range t.Objects {
		target.Refs = append(target.Refs, check.Ref{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name})
	}
	return target
}
