package spec

import (
	"math"

	"github.com/podsvc/podsvc/internal/judge"
)

const (
	// maxReplicas is the most pods that one request may ask for.
	maxReplicas = 5000
	// maxWait, a day in seconds, bounds each part of a deadline. Their sum times
	// maxReplicas batches then fits a time.Duration.
	maxWait = 24 * 60 * 60
	// maxLifetime, 30 days in seconds, bounds a run and a grace period.
	maxLifetime = 30 * maxWait
)

func readWaitLimits(o *object) judge.WaitLimits {
	limits := judge.DefaultWaitLimits()
	limits.Timeout = o.get("deploy_timeout").integer(1, maxWait, limits.Timeout)
	// The limit is one below the largest int32, so that MaxRestarts+1 does not overflow.
	limits.MaxRestarts = o.get("max_restarts").integer(0, math.MaxInt32-1, limits.MaxRestarts)

	grace := o.get("grace").object()
	limits.Grace = judge.Grace{
		ImagePull:     grace.get("image_pull").integer(0, maxWait, limits.Grace.ImagePull),
		Unschedulable: grace.get("unschedulable").integer(0, maxWait, limits.Grace.Unschedulable),
		Config:        grace.get("config").integer(0, maxWait, limits.Grace.Config),
		Quota:         grace.get("quota").integer(0, maxWait, limits.Grace.Quota),
	}
	grace.refuseUnknown()
	return limits
}
