package workload

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/podsvc/podsvc/internal/judge/assess"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// HoldsCount reports whether Apply has kept the count above the request's, so that Lower is still to be called.
// Kubernetes would otherwise stop the surplus old pods before it has tried a new one.
func (d *Deployment) HoldsCount() bool {
	return d.state.LowerTo != nil && d.state.Rollout.Replicas > *d.state.LowerTo
}

// Lower sets the count that Apply has held back, and returns the Deployment. A count that someone else has set meanwhile stays.
func (d *Deployment) Lower(ctx context.Context) (written *appsv1.Deployment, err error) {
	held, wanted := d.state.Rollout.Replicas, *d.state.LowerTo
	lowered := func(d *appsv1.Deployment) bool { return snapshot.Replicas(d) == wanted }
	err = d.retry.do(ctx, func(ctx context.Context) error {
		live, unchanged, err := d.getWritten(ctx)
		switch written = live; {
		case err != nil:
			return err
		case !unchanged:
			return d.changedByOthers()
		case lowered(live):
			d.state.Rollout = assess.RolloutOf(live) // An earlier attempt got this far.
		case snapshot.Replicas(live) != held:
			d.state.LowerTo = nil
		default:
			change := mergePatch{"metadata": mergePatch{"resourceVersion": live.ResourceVersion}, "spec": mergePatch{"replicas": wanted}}
			written, err = d.patch(ctx, live, change, lowered)
		}
		return err
	})
	return written, err
}
