package scheduler

import (
	"context"

	"github.com/podsvc/podsvc/internal/judge/assess"
)

// checkVersion keeps a deploy from changing a version of the history. A release has done that for its steps.
func (d *deploy) checkVersion(ctx context.Context) error {
	if d.env != nil {
		return nil
	}
	if err := d.deployment.CheckVersion(ctx, d.request); err != nil {
		return err
	}
	return d.waiter.checkTag(ctx, d.request, d.deployment.Build)
}

// ofExpectedBuild makes a rollout's goal fail if its pods run another build than their version has before.
func (d *deploy) ofExpectedBuild(goal assess.Goal) assess.Goal {
	if !d.state.Expected.Known() {
		return goal
	}
	return assess.OnlyBuild(goal, d.state.Rollout.UID, d.state.Expected)
}
