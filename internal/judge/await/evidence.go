package await

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/assess"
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
	var shown []judge.Event
	if suspect := l.Suspect(); suspect != nil {
		for _, claim := range f.Claims {
			if diagnose.ExplainClaim(f, claim, reader.ClaimEvents(ctx, suspect.Namespace, claim)) {
				break
			}
		}
		if l.liveEventsOf != suspect.UID {
			_ = l.readSuspectsEvents(ctx, reader) // Without them, the failure only says less.
		}
		for _, event := range l.liveEvents {
			shown = append(shown, diagnose.WithoutEnvValues(suspect.Object, event))
		}
		if f.Logs != judge.NoLogs && f.Container != "" {
			f.LogTail = readLogTail(ctx, reader, suspect, f)
		}
	}
	shown = append(shown, f.Events...)
	f.Events = shown[max(len(shown)-maxEvidenceEvents, 0):]
}

// readSuspectsEvents reads the events of the pod at fault, if there is one, and keeps them as evidence.
func (l *Look) readSuspectsEvents(ctx context.Context, reader Reader) (err error) {
	l.liveEventsOf = ""
	if suspect := l.Suspect(); suspect != nil {
		l.liveEventsOf = suspect.UID
		l.liveEvents, err = reader.Events(ctx, &suspect.Meta)
	}
	return err
}

func readLogTail(ctx context.Context, reader Reader, pod *assess.Pod, failure *judge.Failure) string {
	if judge.IsConsole(pod.Object) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	return reader.LogTail(ctx, pod.Namespace, pod.Name, failure.Container, failure.Logs)
}
