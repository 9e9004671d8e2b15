package release

import (
	"context"
	"maps"
	"strings"

	"github.com/podsvc/podsvc/internal/app/manifest"
	"github.com/podsvc/podsvc/internal/appcache"
	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/logs/runlog"
	"github.com/podsvc/podsvc/internal/scheduler/barepod"
	"github.com/podsvc/podsvc/internal/scheduler/task"
)

// verifyGrace is the most seconds that the command gets to stop. A canary that has failed keeps its traffic until then.
const verifyGrace = 2

// verify is the step that runs the verify command, as a run. It has two places in the list: beside the
// canaries, where its failure costs no old pod, and after the rollouts, for a release in which it cannot run there.
type verify struct {
	step
	release *Release
	state   verifyState
}

// verifyState is the state of that step. Its JSON is part of the record format.
type verifyState struct {
	barepod.State
	// LackedRoom means that it is put off for that. It is stored before the pod that has found none is withdrawn.
	LackedRoom bool `json:"lacked_room,omitempty"`
	// NewPods names those whose addresses the command was given.
	NewPods []string `json:"new_pods,omitempty"`
	// CleanedUp means that its output is stored, and its pod removed.
	CleanedUp bool `json:"cleaned_up,omitempty"`
}

// newVerify returns nil for a release with no verify command.
func newVerify(r *Release) *verify {
	if r.request.Verify == nil {
		return nil
	}
	v := &verify{release: r}
	v.step = step{name: runlog.VerifyStep, state: &v.state, aside: true, tryToBegin: v.tryBesideCanaries, run: v.carryOut}
	return v
}

func (v *verify) besideCanaries() phase {
	p := without(runlog.VerifyStep)
	if v != nil {
		p.steps = []*step{&v.step}
	}
	return p
}

// afterRollouts runs the step, unless it has ended. It is the first to be undone, so that no command goes on during a restore.
func (v *verify) afterRollouts() phase {
	if v == nil {
		return phase{}
	}
	return alone(step{
		run: func(ctx context.Context, _ *task.Task) error { return v.release.runStep(ctx, &v.step) },
		undo: func(ctx context.Context, _ *task.Task) error {
			if v.state.Pod == nil || v.state.CleanedUp {
				return nil
			}
			return v.cleanUpAfter(ctx, v.newRun())
		},
	})
}

// tryBesideCanaries waits until those are ready, and then starts the command if its pod finds room.
func (v *verify) tryBesideCanaries(ctx context.Context, t *task.Task) bool {
	r := v.release
	for _, s := range r.rollouts {
		standsForAll := wantsNoPods(s.process) || s.canary != nil && s.canary.awaitReady(ctx)
		if r.stopping.Err() != nil || ctx.Err() != nil {
			return false
		}
		if !standsForAll {
			t.Logf(jobs.Info, "%s has no canary, so the command runs after the rollouts", s.process.AppType)
			return false
		}
	}
	if r.rolloutsHaveBegun() {
		return false
	}
	if t.Decided() {
		return true
	}
	v.shown.Begin()
	run := v.newRun()
	defer run.Close(ctx)
	if !v.state.LackedRoom {
		lack := run.FindRoom(ctx)
		if lack == nil {
			return true
		}
		t.Warn(judge.NoCanary, "there is no room for the command's pod beside the canaries, so it runs after the rollouts: "+lack.Message)
		v.state.LackedRoom = true
	}

	// A pod that stayed would take the room that the rollouts need. If it cannot be withdrawn, the step runs and fails here.
	withdrawn := false
	if t.Save(ctx) == nil {
		withdrawn, _ = run.Withdraw(ctx)
	}
	v.state.LackedRoom = withdrawn
	if t.SaveSoon(); withdrawn {
		v.shown.PutOff()
	}
	return !withdrawn
}

func (v *verify) carryOut(ctx context.Context, t *task.Task) error {
	run := v.newRun()
	if err := v.cleanUpAfter(ctx, run); err != nil {
		return err
	}
	t.Logf(jobs.Info, "%s", run.Summary(t.Work()))
	return v.excuse(task.ErrorOf(t.Work()))
}

// excuse keeps a command's failure from blaming the release, if a pod whose address it was given has been removed meanwhile.
func (v *verify) excuse(err error) error {
	for _, name := range v.state.NewPods {
		pod := v.task.Cluster.Cache.Pod(v.task.Namespace, name)
		if failure := judge.FailureOf(err); failure != nil && failure.Reason == judge.NonZeroExit && (pod == nil || pod.Object.DeletionTimestamp != nil) {
			failure.Reason, failure.Message = judge.Interrupted, "pod "+name+", whose address the command was given, was removed while it ran: "+failure.Message
			failure.Hint = "This may say nothing about the new version: a scale or an eviction can remove a canary. Send the release again."
			return failure
		}
	}
	return err
}

// cleanUpAfter takes the run to its verdict, unless it has one, and removes its pod.
func (v *verify) cleanUpAfter(ctx context.Context, run *barepod.Run) error {
	err := v.task.CarryOut(ctx, run)
	v.state.CleanedUp = err == nil
	v.task.SaveSoon()
	return err
}

// newRun returns the run of the command, with the address of a new pod of each process type among its variables.
func (v *verify) newRun() *barepod.Run {
	r, request := v.release, *v.release.request.Verify
	request.Image = r.state.Builds[request.AppType].Pin(request.Image, request.PullPolicy)
	request.Envs, request.TerminationGrace = map[string]string{}, min(request.TerminationGrace, verifyGrace)
	maps.Copy(request.Envs, r.request.Envs)
	var newPods []string
	for _, appType := range r.request.Types() {
		name := "PODSVC_NEW_" + strings.ToUpper(strings.ReplaceAll(appType, "-", "_"))
		request.Envs[name] = ""
		if pod := v.newPod(appType); pod != nil {
			request.Envs[name], newPods = pod.Object.Status.PodIP, append(newPods, pod.Name)
		}
	}
	if v.state.Pod == nil {
		v.state.NewPods = newPods
	}
	run := barepod.NewRun(v.task, request, &v.state.State)
	run.NameSecret(request.AppType)
	return run
}

// newPod returns a pod of the release's version, or nil if the type has none. It prefers one
// of the Deployment's present template, then one that is ready, and then the first by name.
func (v *verify) newPod(appType string) (chosen *snapshot.Pod) {
	objects := v.task.CachedObjects(appType)
	var best int
	for _, pod := range v.task.CachedPods(appcache.ProcessType(v.task.Namespace, appType)) {
		rs, owner := objects.OwnerOf(pod)
		d, rank := objects.Deployments[owner], 1
		if d == nil || pod.Labels[manifest.LabelVersion] != v.release.request.Version || pod.Object.DeletionTimestamp != nil {
			continue
		}
		if rs.Template == d.Template {
			rank += 2
		}
		if diagnose.StatusOf(pod.Object).Ready {
			rank++
		}
		if rank > best {
			best, chosen = rank, pod
		}
	}
	return chosen
}
