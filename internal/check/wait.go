package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/kinds"
	"github.com/podsvc/podsvc/internal/observe"
	"github.com/podsvc/podsvc/internal/phrase"
)

// WaitOptions are the settings of Wait. Say is required.
type WaitOptions struct {
	// Timeout is the most that the rollout gets. With 0 it gets what a default deploy does.
	Timeout time.Duration
	// Watch is how long the pods must then stay up and ready.
	Watch time.Duration
	// Say is given each line of progress.
	Say func(string)
}

// Wait gives a deploy's verdict on the current rollout of the Deployment that a target names.
func (c *Cluster) Wait(ctx context.Context, target Target, options WaitOptions) (Report, error) {
	limited, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	d, err := c.client.AppsV1().Deployments(target.Namespace).Get(limited, target.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Report{}, c.notFound(ctx, target)
	}
	if err != nil {
		return Report{}, readError(ctx, "Deployments", err)
	}
	var unseen unseen
	source, stop, err := c.openSource(ctx, d, &unseen)
	defer stop()
	if err != nil {
		return Report{}, err
	}

	look, err := waitAndWatch(ctx, d, source, options)
	verdict := look.Verdict()
	if look.Failure != nil {
		verdict = verdictAfter(ctx, look, d.UID, source)
	} else if err != nil {
		return Report{}, err
	}
	return Report{Items: []Item{newItem(Deployment, d.Namespace, d.Name, verdict)}, Unseen: unseen.sorted()}, nil
}

func waitAndWatch(ctx context.Context, d *appsv1.Deployment, source *observe.Source, o WaitOptions) (*await.Look, error) {
	limits := judge.DefaultWaitLimits()
	rollout, budget := assess.ForeignRollout(d, limits.Timeout)
	// The watch goes on from the exits that the wait for the rollout has seen.
	keepExits := func(look *await.Look) { rollout.Exits = ptr.Deref(look.Exits, rollout.Exits) }
	options := &await.Options{
		Began:     time.Now(),
		Reporters: []await.Reporter{sayChanges(o.Say), sayRemarks(o.Say), keepExits},
	}
	limit := cmp.Or(o.Timeout, budget.Total())
	options.Deadline = await.Deadline{At: time.Now().Add(limit), ForSlowPull: diagnose.SlowPullExtension}
	if o.Timeout > 0 {
		options.Deadline.Latest = await.Bound{At: options.Deadline.At, Why: "--timeout"}
	}
	o.Say(fmt.Sprintf("waiting up to %s for %s of Deployment %s to be ready", phrase.Seconds(limit), phrase.Pods(rollout.Replicas), d.Name))
	result, err := await.Until(ctx, assess.ForeignRolledOut(*rollout, limits), source, options)
	if err != nil || o.Watch == 0 || result.Progress.Desired == 0 {
		return result, err
	}

	watched := assess.Watched{Rollout: *rollout, Limits: limits}
	for _, c := range d.Spec.Template.Spec.Containers {
		watched.LivenessProbes = append(watched.LivenessProbes, c.LivenessProbe)
	}
	watch := assess.Watch{Window: assess.Window{Length: o.Watch, OutlastsLiveness: true}, Rollouts: []assess.Watched{watched}, MinReady: budget.MinReady}
	for _, line := range watch.Announce("waiting for all pods") {
		o.Say(line)
	}
	options.Deadline = await.Deadline{At: time.Now().Add(watch.TimeAllowed(min(limit, budget.Timeout)))}
	source.Rewind()
	return await.Until(ctx, assess.StayUp(watch), source, options)
}

// verdictAfter returns how a Deployment stands whose rollout has failed. Its older pods may still be serving.
func verdictAfter(ctx context.Context, failed *await.Look, deployment types.UID, source *observe.Source) await.Verdict {
	failed.AddEvidence(ctx, source)
	source.Rewind()
	look, objects := await.Look{Failure: failed.Failure}, source.Snapshot()
	if d := objects.Deployments[deployment]; d != nil {
		look.Result = assess.NewTracker(assess.HealthyNow(kinds.Deployment(d), assess.JobWait{}), time.Time{}).Assess(objects, time.Now())
	}
	look.Fatal = true
	return look.Verdict()
}

// sayRemarks reports each note and each warning once.
func sayRemarks(say func(string)) await.Reporter {
	said := map[string]bool{}
	return func(look *await.Look) {
		lines := slices.Clone(look.Notes)
		for _, warning := range look.Warnings {
			lines = append(lines, "warning: "+warning.Reason+": "+warning.Message)
		}
		for _, line := range lines {
			if !said[line] {
				say(line)
			}
			said[line] = true
		}
	}
}

// sayChanges reports the count of ready pods, what holds them up, and later deadlines, whenever one of them changes.
func sayChanges(say func(string)) await.Reporter {
	var last string
	return func(look *await.Look) {
		line := phrase.Ready(look.Progress.Ready, look.Progress.Desired)
		if look.Cause != nil && !look.Met {
			line += "; " + look.Cause.Error()
		}
		if line != last && !look.Uncounted {
			say(line)
		}
		last = line
		for _, change := range look.DeadlineChanges {
			if change.By >= time.Second {
				say(fmt.Sprintf("waiting %s longer: %s", phrase.Seconds(change.By), change.Why))
			}
		}
	}
}
