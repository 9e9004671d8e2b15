package assess

import (
	"time"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// RecoveryTime is how long after an outage or a change of leader nothing counts as overdue, and how long
// kubelets get to report what happened in an outage. They retry a pod's status, and an event, every 10 s.
const RecoveryTime = 30 * time.Second

const whyAfterOutage = "the nodes may have yet to report what happened to the pods in an outage"

// RecoveringUntil returns until when nothing counts as overdue, because podsvc could
// not see the cluster or its kubelets could not report. It is zero if there was no such time.
func (s *State) RecoveringUntil() time.Time { return recoveredBy(s.Objects.Recovered) }

// reportedBy returns from when the lack of news of a pod means something again, or the zero time.
func (s *State) reportedBy() time.Time { return recoveredBy(s.Objects.OutageEnded) }

func recoveredBy(outageEnded time.Time) time.Time {
	if outageEnded.IsZero() {
		return time.Time{}
	}
	return outageEnded.Add(RecoveryTime)
}

// holdAfterOutage starts again the time for which a pod must stay ready, if an outage may have overlapped it.
func (s *State) holdAfterOutage(r *Result) {
	ended := s.Objects.OutageEnded
	until := diagnose.Latest(s.reportedBy(), ended.Add(s.Policy.MinReady))
	if !r.Met || !r.timed || !s.Now.Before(until) {
		return
	}
	for _, pod := range s.Pods {
		// A node that has reported its pod as ready since the outage is in touch again.
		ready := diagnose.ReadyChangedAt(pod.Object)
		if pod.Timed && !ready.After(ended) && ready.Add(s.Policy.MinReady+RecoveryTime).After(s.Policy.Began) {
			r.Met, r.Pending = false, r.Pending+", but not for long enough since an outage"
			r.WantsDeadline.NotBefore, r.WantsDeadline.Why = until.Add(time.Second), whyAfterOutage
			r.lookAgainAt(until)
			return
		}
	}
}
