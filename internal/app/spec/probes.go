package spec

import (
	"cmp"
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podsvc/podsvc/internal/judge"
)

// probeRole is a probe's key in healthcheck.
type probeRole string

const (
	liveness  probeRole = "livenessProbe"
	readiness probeRole = "readinessProbe"
	startup   probeRole = "startupProbe"
)

// readProbes reads healthcheck, and adds the default readiness probe to a
// routable app that gives none.
func readProbes(v value, routable, buildpack bool, port appPort) Probes {
	o := v.object()
	var p Probes
	var livenessDelay, readinessDelay int32
	p.Liveness, livenessDelay = readProbe(o, liveness, port)
	p.Readiness, readinessDelay = readProbe(o, readiness, port)
	p.Startup, _ = readProbe(o, startup, port)
	o.refuseUnknown()

	if p.Readiness == nil && routable {
		if p.Readiness = defaultReadiness(buildpack, port); p.Readiness != nil {
			readinessDelay = p.Readiness.InitialDelaySeconds
		}
	}
	p.InitialDelay = max(livenessDelay, readinessDelay)
	return p
}

// readProbe returns a probe, or nil, and what its initial delay adds to a
// deadline. Numbers that are left out stay 0, for the API server to fill in.
func readProbe(healthcheck *object, role probeRole, port appPort) (*corev1.Probe, int32) {
	v := healthcheck.get(string(role))
	if v.empty() {
		return nil, 0
	}
	o := v.object()
	delay, successes, grace := o.get("initialDelaySeconds"), o.get("successThreshold"), o.get("terminationGracePeriodSeconds")
	p := &corev1.Probe{
		ProbeHandler:        readHandler(o, port),
		InitialDelaySeconds: delay.integer(0, maxWait, 0),
		TimeoutSeconds:      o.get("timeoutSeconds").integer(0, maxWait, 0),
		PeriodSeconds:       o.get("periodSeconds").integer(0, maxWait, 0),
		SuccessThreshold:    successes.integer(0, math.MaxInt32, 0),
		FailureThreshold:    o.get("failureThreshold").integer(0, math.MaxInt32, 0),
	}
	if role == readiness && !grace.absent() {
		grace.fail("cannot be set on a readiness probe, which never stops a container")
	}
	if seconds := grace.optionalInteger(1, maxLifetime); seconds != nil {
		p.TerminationGracePeriodSeconds = new(int64(*seconds))
	}
	if role != readiness && p.SuccessThreshold > 1 {
		successes.fail("must be 1 on a liveness or startup probe")
	}
	if role == startup && startupBudget(p) > maxWait {
		v.fail("may wait at most %d seconds: lower periodSeconds or failureThreshold", maxWait)
	}
	o.refuseUnknown()
	if delay.absent() {
		return p, judge.UnstatedProbeDelay
	}
	return p, p.InitialDelaySeconds
}

// startupBudget is how many seconds a probe may go on failing, with Kubernetes' defaults.
func startupBudget(p *corev1.Probe) int64 {
	return int64(cmp.Or(p.PeriodSeconds, 10)) * int64(cmp.Or(p.FailureThreshold, 3))
}

// defaultReadiness returns nil for an app that is no buildpack and has no PORT.
func defaultReadiness(buildpack bool, port appPort) *corev1.Probe {
	p := &corev1.Probe{TimeoutSeconds: 5, PeriodSeconds: 5, SuccessThreshold: 1, FailureThreshold: 1}
	switch {
	case buildpack:
		// The slug runner stays process 1 until it has fetched the slug and become the app.
		p.Exec = &corev1.ExecAction{Command: []string{"bash", "-c", `[[ "$(ps -p 1 -o args)" != *'bash /runner/init'* ]]`}}
		p.InitialDelaySeconds = 30
	case !port.env.absent():
		p.TCPSocket = &corev1.TCPSocketAction{Port: intstr.FromInt32(port.fromEnv())}
		p.InitialDelaySeconds = 5
	default:
		return nil
	}
	return p
}
