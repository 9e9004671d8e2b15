package judge

import "time"

// Times that a request and the judging of its pods must agree on, in seconds.
const (
	// DefaultMinReady lets a pod with no readiness probe show that it does not crash at once.
	DefaultMinReady = 5
	// UnstatedProbeDelay is what a probe with no initial delay adds to a deadline.
	UnstatedProbeDelay = 50
)

// WaitLimits say how long a job waits for its pods, and through which faults, before it fails.
type WaitLimits struct {
	// Timeout is the base of the deadline, in seconds.
	Timeout int32 `json:"timeout"`
	// MaxRestarts is how often a container may end; once more is a crash loop.
	MaxRestarts int32 `json:"max_restarts"`
	Grace       Grace `json:"grace"`
}

// Grace is how long each kind of fault may last, in seconds.
type Grace struct {
	ImagePull     int32 `json:"image_pull"`
	Unschedulable int32 `json:"unschedulable"`
	Config        int32 `json:"config"`
	Quota         int32 `json:"quota"`
}

// DefaultWaitLimits returns the limits of a request that states none.
func DefaultWaitLimits() WaitLimits {
	return WaitLimits{
		Timeout:     120,
		MaxRestarts: 2,
		Grace:       Grace{ImagePull: 60, Unschedulable: 60, Config: 35, Quota: 15},
	}
}

// FailTime says when a failure ends a wait.
type FailTime int

// A failure ends a wait at once, after it has lasted for one of the request's graces,
// or only if it is still there at the deadline.
const (
	AtOnce FailTime = iota
	AfterImagePullGrace
	AfterUnschedulableGrace
	AfterConfigGrace
	AfterQuotaGrace
	AtDeadline
)

// Grace returns how long the failure may last, and false for AtOnce and AtDeadline.
func (f FailTime) Grace(grace Grace) (time.Duration, bool) {
	seconds := [...]int32{
		AfterImagePullGrace: grace.ImagePull, AfterUnschedulableGrace: grace.Unschedulable,
		AfterConfigGrace: grace.Config, AfterQuotaGrace: grace.Quota, AtDeadline: 0,
	}[f]
	return time.Duration(seconds) * time.Second, f != AtOnce && f != AtDeadline
}

// NeedsRoom reports whether the failure is a lack of room, which ends when other pods go.
func (f FailTime) NeedsRoom() bool { return f == AfterUnschedulableGrace || f == AfterQuotaGrace }
