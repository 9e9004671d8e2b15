package scheduler

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/scheduler/diagnose"
)

// outlook is how a job stands at one look.
type outlook struct {
	met bool
	// byAbsence means that met rests on objects not being there, or on there
	// being no bad news among the events of witness.
	byAbsence bool
	witness   *member

	// Verdict is the gravest cause, and blamed the pod that has it, if one does.
	diagnose.Verdict
	blamed *member
	// slowest is the pod that is furthest from the goal.
	slowest *member
	// slowPull is a pod whose image is taking long.
	slowPull *member

	stage    string
	progress jobs.Progress
	// pending says what is still awaited, for a time-out that has no better cause.
	pending string
	// inquire, if set, reads something live that the next look needs.
	inquire func(ctx context.Context) error
}

// count takes in a pod that is meant to become ready.
func (o *outlook) count(each *member) {
	if each.Available || each.Completed && each.Cause == nil {
		o.progress.Ready++
		if each.Doubtful {
			o.byAbsence, o.witness = true, each
		}
		return
	}
	if o.slowest == nil || each.Stage < o.slowest.Stage || each.Stage == o.slowest.Stage && each.Name < o.slowest.Name {
		o.slowest = each
	}
	if each.SlowPull {
		o.slowPull = each
	}
	o.blame(each.Verdict, each)
}

// blame keeps the graver of two causes. Among equals the choice does not depend
// on the order of the pods, so that it holds still from look to look.
func (o *outlook) blame(verdict diagnose.Verdict, pod *member) {
	if verdict.Cause == nil {
		return
	}
	better := verdict.Worse(o.Verdict)
	if !better && !o.Worse(verdict) && pod != nil && o.blamed != nil {
		better = verdict.Cause.Exits > o.Cause.Exits || verdict.Cause.Exits == o.Cause.Exits && pod.Name < o.blamed.Name
	}
	if better {
		o.Cause, o.Fatal, o.blamed = verdict.Cause, verdict.Fatal, pod
	}
}

// fail gives the outlook a cause that has no patience.
func (o *outlook) fail(cause *diagnose.Cause, pod *member) {
	o.blame(diagnose.Verdict{Cause: cause, Fatal: true}, pod)
}

func (o *outlook) wakeAt(at time.Time) { o.LookAgain = diagnose.Earliest(o.LookAgain, at) }

// startingStage is the stage of a job that waits for pods to be ready.
func (o *outlook) startingStage() string {
	switch {
	case o.slowest != nil && !o.met:
		return o.slowest.Stage.String()
	case o.progress.Ready < o.progress.Desired:
		return diagnose.StageScheduling.String()
	default:
		return diagnose.StageRunning.String()
	}
}

// suspect returns the pod whose events may change the verdict or explain it, or nil.
func (o *outlook) suspect() *member {
	switch {
	case o.met:
		return o.witness
	case o.Cause != nil:
		return o.blamed
	default:
		return o.slowest
	}
}

// publish puts an outlook into the job's record and log.
func (m *monitor) publish(o outlook) {
	m.narrator.tell(len(m.members))
	if m.settling {
		return
	}
	if o.slowPull != nil && !m.state.SlowPull {
		m.state.SlowPull = true
		m.extend(slowPullExtension, "pod "+o.slowPull.Name+" has been pulling its image for over "+spell(diagnose.SlowPullAfter))
		m.remember()
	}
	if o.stage != "" {
		m.job.SetStage(o.stage)
	}
	if !m.awaitsEnd && !o.met {
		m.narrator.ready(m.job.Record().Progress.Ready, o.progress)
	}
	cause := o.Cause
	if o.met || o.Fatal {
		cause = nil
	}
	m.report(o.progress, cause, m.policy.Patience)
}
