package await

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/scheduler/assess"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

const (
	maxEvidenceEvents = 20
	// evidenceTimeout keeps an unreachable kubelet from holding up a verdict.
	evidenceTimeout = 5 * time.Second
)

// Failure is the error of a goal that has failed or timed out. It wraps its Cause.
type Failure struct {
	Cause *diagnose.Cause
	// Pod names the pod at fault, if one is.
	Pod string
	// Events and LogTail are that pod's, once AddEvidence has been called. Events has the Cause's too.
	Events  []diagnose.Event
	LogTail string

	suspect *assess.Pod
	read    podEvents
}

// podEvents are one pod's events, as they were read live.
type podEvents struct {
	pod    types.UID
	events []diagnose.Event
}

func newFailure(result *assess.Result, read podEvents) *Failure {
	f := &Failure{Cause: result.FailureCause(), suspect: result.Suspect(), read: read}
	if f.suspect != nil {
		f.Pod = f.suspect.Name
	}
	return f
}

func (f *Failure) Error() string { return f.Cause.Error() }
func (f *Failure) Unwrap() error { return f.Cause }

// AddEvidence adds the last events of the pod at fault and the end of its log, and follows an
// unbound claim to what its own events say. What cannot be had in a few seconds is left out.
func (f *Failure) AddEvidence(ctx context.Context, source Reader) {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	for _, claim := range f.Cause.Claims {
		if explained := f.Cause.ExplainClaim(claim, source.ClaimEvents(ctx, claim)); explained != nil {
			f.Cause = explained
			break
		}
	}
	if f.suspect != nil {
		events := f.read.events
		if f.read.pod != f.suspect.UID {
			events, _ = source.Events(ctx, &f.suspect.Meta)
		}
		for _, event := range events {
			f.Events = append(f.Events, diagnose.Shown(f.suspect.Object, event))
		}
		if f.Cause.Logs != diagnose.NoLogs && f.Cause.Container != "" {
			f.LogTail = readLogTail(ctx, source, f.Pod, f.Cause)
		}
	}
	f.Events = append(f.Events, f.Cause.Events...)
	f.Events = f.Events[max(len(f.Events)-maxEvidenceEvents, 0):]
}

func readLogTail(ctx context.Context, source Reader, pod string, cause *diagnose.Cause) string {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	return source.LogTail(ctx, pod, cause.Container, cause.Logs)
}
