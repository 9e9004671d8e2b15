package assess

import "slices"

// Health is how a set of pods stands.
type Health string

// The kinds of health.
const (
	// Stopped means that no pod is wanted.
	Stopped Health = "stopped"
	// Healthy means that all wanted pods are ready and current, and that none has a problem.
	Healthy Health = "healthy"
	// Rolling means that pods are being started or replaced, and that none has a problem.
	Rolling Health = "rolling"
	// Running means that a piece of work has yet to complete, and has no problem.
	Running Health = "running"
	// Degraded means that there is a problem, and that some pod is ready.
	Degraded Health = "degraded"
	// Down means that there is a problem, and that no pod is ready.
	Down Health = "down"
)

// Healths returns every kind of health that an app can have, the worst last.
func Healths() []Health { return []Health{Stopped, Healthy, Rolling, Degraded, Down} }

// Worse returns the worse of two.
func (h Health) Worse(other Health) Health {
	if slices.Index(Healths(), other) > slices.Index(Healths(), h) {
		return other
	}
	return h
}

// Health sums up the result of HealthyNow.
func (r *Result) Health() Health {
	switch {
	case r.health != "":
		return r.health
	case r.Fatal && r.Progress.Ready > 0:
		return Degraded
	case r.Fatal:
		return Down
	case !r.Met && r.ends:
		return Running
	case !r.Met:
		return Rolling
	case r.Progress.Desired == 0:
		return Stopped
	default:
		return Healthy
	}
}
