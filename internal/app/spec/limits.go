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
	p := judge.DefaultWaitLimits()
	p.Timeout = o.get("deploy_timeout").integer(1, maxWait, p.Timeout)
	// The limit is one below the largest int32, so that MaxRestarts+1 does not overflow.
	p.MaxRestarts = o.get("max_restarts").integer(0, math.MaxInt32-1, p.MaxRestarts)

	grace := o.get("grace").object()
	p.Grace = judge.Grace{
		ImagePull:     grace.get("image_pull").integer(0, maxWait, p.Grace.ImagePull),
		Unschedulable: grace.get("unschedulable").integer(0, maxWait, p.Grace.Unschedulable),
		Config:        grace.get("config").integer(0, maxWait, p.Grace.Config),
		Quota:         grace.get("quota").integer(0, maxWait, p.Grace.Quota),
	}
	grace.refuseUnknown()
	return p
}
