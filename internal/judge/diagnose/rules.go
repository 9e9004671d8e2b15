package diagnose

import (
	"cmp"

	"github.com/podsvc/podsvc/internal/judge"
)

// podRules name the causes that concern a pod as a whole. Each returns nil if
// its cause is absent. The first that finds one wins.
func (s *subject) podRules() []func() *judge.Failure {
	return []func() *judge.Failure{s.lost, s.unschedulable, s.mountFailed, s.sandboxFailed}
}

// containerRules name the causes of one container, and are asked likewise.
func (s *subject) containerRules() []func(container) *judge.Failure {
	return []func(container) *judge.Failure{s.pullFailed, s.startFailed, s.execFailed, s.configMissing, s.killBegun, s.exited, s.probeFailing}
}

// cause returns the pod's gravest cause, or nil.
func (s *subject) cause() *judge.Failure {
	for _, rule := range s.podRules() {
		if cause := rule(); cause != nil {
			return cause
		}
	}
	var worst Problem
	app := s.app()
	for c := range containers(s.Pod) {
		// Only an init container can keep a command from starting, and nothing can fail it from beside it.
		if s.policy.CommandDecides && c.spec != app.spec && (!c.init || app.started()) {
			continue
		}
		for _, rule := range s.containerRules() {
			cause := rule(c)
			if cause == nil {
				continue
			}
			cause.Container = cmp.Or(cause.Container, c.Name)
			found := Problem{Cause: cause, Fatal: cause.Fails == judge.AtOnce}
			if found.Worse(worst) || c.spec == app.spec && !worst.Worse(found) {
				worst = found
			}
			break
		}
	}
	switch {
	case worst.Cause != nil && worst.Cause.Reason != judge.ReadinessFailed:
		return worst.Cause
	case s.policy.CommandDecides && app.started():
		return nil // A command need not be ready.
	default:
		return cmp.Or(s.flapping(), worst.Cause, s.gateClosed())
	}
}
