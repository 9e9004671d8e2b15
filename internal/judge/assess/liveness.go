package assess

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// NewLiveness returns the value of Rollout.NewLiveness for the Deployment that a deploy has just written. objects are its process type's.
//
// A probe is not new if it is the same check as the readiness probe, with no less time to answer, or if pods
// of the replaced template, which may be nil, live with it.
func NewLiveness(written *appsv1.Deployment, replaced *corev1.PodTemplateSpec, objects snapshot.Snapshot, now time.Time) int32 {
	app := appOf(written)
	if app == nil || app.LivenessProbe == nil || snapshot.Replicas(written) == 0 {
		return 0
	}
	probe := app.LivenessProbe
	readiness := app.ReadinessProbe
	if readiness != nil && equality.Semantic.DeepEqual(probe.ProbeHandler, readiness.ProbeHandler) && probe.TimeoutSeconds >= readiness.TimeoutSeconds {
		return 0
	}
	if replaced != nil {
		earlier := diagnose.NamedOrOnlyContainer(&replaced.Spec, written.Name)
		if earlier != nil && equality.Semantic.DeepEqual(probe, earlier.LivenessProbe) && livesWithItsProbe(objects, snapshot.TemplateHash(replaced), now) {
			return 0
		}
	}
	return int32(diagnose.LivenessTime(probe) / time.Second)
}

// livesWithItsProbe reports whether a template has a ready pod that is not just between two kills by its liveness probe.
func livesWithItsProbe(objects snapshot.Snapshot, template string, now time.Time) bool {
	for _, pod := range objects.Pods {
		if rs, _ := objects.OwnerOf(pod); rs == nil || rs.Template != template || !diagnose.StatusOf(pod.Object).Ready {
			continue
		}
		for _, probe := range diagnose.LivenessProbes(pod.Object, nil, now) {
			if diagnose.Restarts(pod.Object) == 0 || !now.Before(probe.DecidedBy) {
				return true
			}
		}
	}
	return false
}

// outlastProbes returns when a window that would end at a time does so, for the sake of its pods' liveness probes.
//
// While the kubelet stops a container, the pod's status still shows it as running and ready, and only
// an event tells. Where that event may be missing, the window lasts until the status would tell too.
func (t *windowTimer) outlastProbes(s *State, windowEnds time.Time) time.Time {
	ends := windowEnds
	t.eachProbe(s, func(of *trial, probe diagnose.LivenessProbe, unheard bool) {
		switch isNew := of.rollout.NewLiveness > 0; {
		case unheard && (isNew || t.OutlastsLiveness):
			ends = diagnose.Latest(ends, probe.DecidedBy.Add(probe.StopTime))
		case t.OutlastsLiveness:
			ends = diagnose.Latest(ends, probe.DecidedBy)
		case isNew:
			ends = diagnose.Latest(ends, probe.TriedBy)
		}
		if probe.MayDropEvents && t.length() > 0 {
			ends = diagnose.Latest(ends, windowEnds.Add(probe.StopTime))
		}
	})

	// A probe that has failed is watched through. A later failure adds no more time, or one that fails now and then would never pass.
	through := ends
	t.eachProbe(s, func(_ *trial, probe diagnose.LivenessProbe, unheard bool) {
		if probe.FailedAt.IsZero() {
			return
		}
		decided := diagnose.Earliest(probe.FailedAt, ends).Add(probe.FailTime)
		if unheard || probe.FailedEnough {
			decided = decided.Add(probe.StopTime)
		}
		through = diagnose.Latest(through, decided)
	})
	return through
}

// eachProbe visits the liveness probes of all trials' pods. unheard means that events about the probe may have been lost.
func (t *windowTimer) eachProbe(s *State, visit func(of *trial, probe diagnose.LivenessProbe, unheard bool)) {
	for _, each := range t.trials {
		for _, pod := range each.current {
			for _, probe := range diagnose.LivenessProbes(pod.Object, pod.Events, s.Now) {
				// Every pod that starts gets an event about its image. In a long outage, a kubelet gives up on its events.
				visit(each, probe, probe.MayDropEvents || len(pod.Events) == 0 || s.Objects.OutageEnded.After(probe.Since))
			}
		}
	}
}
