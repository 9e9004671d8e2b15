package spec

import "math"

const (
	// maxReplicas is the most pods that one request may ask for.
	maxReplicas = 5000
	// maxWait, a day in seconds, bounds each part of a deadline. Their sum times
	// maxReplicas batches then fits a time.Duration.
	maxWait = 24 * 60 * 60
	// maxLifetime, 30 days in seconds, bounds a run and a grace period.
	maxLifetime = 30 * maxWait
)

// DefaultPatience is the patience of a request that states none.
func DefaultPatience() Patience {
	return Patience{
		Timeout:     120,
		MaxRestarts: 2,
		Grace:       Grace{ImagePull: 60, Unschedulable: 60, Config: 35, Quota: 15},
	}
}

func readPatience(o *object) Patience {
	p := DefaultPatience()
	p.Timeout = o.get("deploy_timeout").integer(1, maxWait, p.Timeout)
	// The limit is one below the largest int32, so that MaxRestarts+1 does not overflow.
	p.MaxRestarts = o.get("max_restarts").integer(0, math.MaxInt32-1, p.MaxRestarts)

	grace := o.get("grace").object()
	p.Grace = Grace{
		ImagePull:     grace.get("image_pull").integer(0, maxWait, p.Grace.ImagePull),
		Unschedulable: grace.get("unschedulable").integer(0, maxWait, p.Grace.Unschedulable),
		Config:        grace.get("config").integer(0, maxWait, p.Grace.Config),
		Quota:         grace.get("quota").integer(0, maxWait, p.Grace.Quota),
	}
	grace.refuseUnknown()
	return p
}
