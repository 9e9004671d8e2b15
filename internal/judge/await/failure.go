package await

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

const (
	maxEvidenceEvents = 20
	// evidenceTimeout keeps an unreachable kubelet from holding up a verdict.
	evidenceTimeout = 5 * time.Second
)

// AddEvidence adds to the look's Failure the last events of the pod at fault and the end of its log, and follows
// an unbound claim to what its own events say. What cannot be had in a few seconds is left out.
func (l *Look) AddEvidence(ctx context.Context, reader Reader) {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	f := l.Failure
	for _, claim := range f.Claims {
		if explained := diagnose.ExplainClaim(f, claim, reader.ClaimEvents(ctx, claim)); explained != nil {
			explained.Pod = f.Pod
			*f = *explained
			break
		}
	}
	var shown []judge.Event
	if suspect := l.Suspect(); suspect != nil {
		events := l.liveEvents
		if l.liveEventsOf != suspect.UID {
			events, _ = reader.Events(ctx, &suspect.Meta)
		}
		for _, event := range events {
			shown = append(shown, diagnose.WithoutEnvValues(suspect.Object, event))
		}
		if f.Logs != judge.NoLogs && f.Container != "" {
			f.LogTail = readLogTail(ctx, reader, f.Pod, f)
		}
	}
	shown = append(shown, f.Events...)
	f.Events = shown[max(len(shown)-maxEvidenceEvents, 0):]
}

func readLogTail(ctx context.Context, reader Reader, pod string, failure *judge.Failure) string {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	return reader.LogTail(ctx, pod, failure.Container, failure.Logs)
}
