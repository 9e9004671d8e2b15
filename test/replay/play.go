package replay

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/logs/runlog"
)

// playLimit is the fake time after which a replay ends, whether or not its jobs have.
const playLimit = 30 * time.Minute

// Variation disturbs a replay. The zero value plays the timeline as it was.
type Variation struct {
	// Delays holds, by resource, how late its watch is. A live read is never late.
	Delays map[string]time.Duration
	// Drop is asked for each event, and loses it by returning true. With
	// StillListed only the watch loses it, and a live read finds it.
	Drop        func() bool
	StillListed bool
	Crash       Crash
}

// Result is what podsvc did in a replay.
type Result struct {
	Jobs []Job
	// Calls names the calls to the API server since the first job was submitted, except the watches.
	Calls []string
	// Healths holds, for each process type, each health and problem that the list of apps has shown, in order.
	Healths map[string][]string
	// Paced names the Deployments that are left with a job's note of a hold or another change of pace.
	Paced []string
	// Writes is how many moments there were for a Crash.
	Writes int
	// Diverged is set if podsvc made a write that the recording does not have.
	Diverged error
}

// Job is one job of a replay.
type Job struct {
	// Record is the last of Versions, which holds each one that was stored.
	*jobs.Record
	Versions []*jobs.Record
	// Printed is the stored output of a run or a release command, and Verified that of a verify command.
	Printed, Verified string
}

// Play runs podsvc against a timeline until its jobs have finished. It takes no real time to wait.
func Play(t *testing.T, timeline *Timeline, variation Variation) (result Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(timeline.Start))
		ctx, stop := context.WithCancelCause(t.Context())
		defer time.AfterFunc(playLimit, func() { stop(nil) }).Stop()
		p := player{healths: map[string][]string{}, server: &server{timeline: timeline, variation: variation, objects: map[objectKey]*object{}, revision: 1}}
		p.server.writes.diverge = stop

		err := p.play(ctx)
		stop(nil)
		if p.podsvc != nil {
			p.podsvc.running.Wait()
		}
		p.server.streams.Wait()
		if err != nil {
			t.Fatal(err)
		}
		result = p.result()
		if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
			result.Diverged = cause
		}
		time.Sleep(time.Minute) // The timers of progress writes run out, so that the bubble can end.
	})
	return result
}

type player struct {
	server  *server
	podsvc  *podsvc
	ids     []string
	healths map[string][]string
}

func (p *player) play(ctx context.Context) error {
	var last Step
	for _, step := range p.server.timeline.Steps {
		// Each step keeps its distance from the last, so a write that comes late delays all that follows it.
		// The nanosecond keeps a step from racing with a timer that an earlier one has started.
		pause := time.Duration(step.At-last.At) * time.Millisecond
		if last.Write != nil {
			pause = max(pause, answerLead) // Or the watch would bring two changes at once, and a job might see only the second.
		}
		sleep(ctx, pause+time.Nanosecond)
		if ctx.Err() != nil {
			return nil
		}
		last = step
		p.server.play(ctx, step)
		if err := p.actAsCaller(ctx, step); err != nil {
			return err
		}
		synctest.Wait()
		p.noteHealths(ctx)
	}
	for _, id := range p.ids {
		if _, err := p.podsvc.finished(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func (p *player) noteHealths(ctx context.Context) {
	if p.podsvc == nil || p.server.variation.Crash.Write > 0 || p.server.variation.Delays != nil {
		return
	}
	for app := range p.podsvc.inspector.Load().Apps(ctx, "") {
		for _, process := range app.Processes {
			health, seen := string(process.Health), p.healths[process.AppType]
			if process.Problem != nil {
				health += " (" + process.Problem.Reason + ")"
			}
			p.healths[process.AppType] = slices.Compact(append(seen, health))
		}
	}
}

// play does the cluster's part of a step.
func (s *server) play(ctx context.Context, step Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case step.Write != nil:
		s.playWrite(ctx, step)
	case step.Change != nil:
		s.apply(step.Change, 0)
	case step.Output != nil:
		s.output = append(s.output, step.Output)
	}
	s.writes.next++
	s.changed.fire()
}

// actAsCaller does the part of a step that the scenario did to podsvc.
func (p *player) actAsCaller(ctx context.Context, step Step) (err error) {
	switch {
	case step.Submit != nil:
		if p.podsvc == nil {
			config := &rest.Config{Host: "http://replay.invalid", Transport: p.server}
			if p.podsvc, err = startPodsvc(ctx, config, p.server.timeline.Namespace, p.server.variation.Crash); err != nil {
				return err
			}
			synctest.Wait()
			p.server.calls = nil
		}
		id, err := p.podsvc.submit(ctx, *step.Submit)
		p.ids = append(p.ids, id)
		return err
	case step.Cancel:
		if _, err := p.podsvc.front.Cancel(ctx, p.ids[0], caller); !errors.Is(err, jobs.ErrFinished) {
			return err
		}
	case step.Outage != nil:
		p.podsvc.setOutage(*step.Outage)
	}
	return nil
}

func (p *player) result() Result {
	result := Result{Calls: slices.Clone(p.server.calls), Healths: p.healths, Writes: p.podsvc.writes}
	for key, object := range p.server.objects {
		if key.resource == "deployments" && object.Annotations[judge.AnnotationPace] != "" {
			result.Paced = append(result.Paced, key.name)
		}
	}
	for _, id := range p.ids {
		versions := p.podsvc.store.history(id)
		output := func(step string) string { return string(p.podsvc.store.outputs[outputKey{id, step}]) }
		result.Jobs = append(result.Jobs, Job{versions[len(versions)-1], versions, output(""), output(runlog.VerifyStep)})
	}
	return result
}
