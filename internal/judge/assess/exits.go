package assess

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podsvc/podsvc/internal/judge/diagnose"
)

// Exits is what a job remembers of its new pods' exits, since a pod that is ready again does not
// show whether it had been ready before. Its JSON is part of the record format.
type Exits struct {
	// Seen is how often each pod had exited at the last look, unless never.
	Seen map[types.UID]int32 `json:"restarts_when_ready,omitempty"`
	// Crashed lists the pods that have exited after they had counted as ready.
	Crashed []types.UID `json:"crashed,omitempty"`
	// NeedQuiet means that a pod which was or may have been ready has exited, so that success takes a quiet window.
	NeedQuiet bool `json:"need_quiet,omitempty"`
}

func (e Exits) clone() Exits { return Exits{maps.Clone(e.Seen), slices.Clone(e.Crashed), e.NeedQuiet} }

// exitLog follows the exits and the readiness of one rollout's own pods, from look to look.
type exitLog struct {
	Exits
	pods map[types.UID]podHistory
	// complete means that the rollout was complete before the first look, so that its pods had counted as ready.
	complete bool
}

// podHistory is what one wait remembers of a pod.
type podHistory struct {
	// counted means that the pod has counted as ready, and readyAt is when its readiness last changed.
	counted bool
	readyAt time.Time
}

func newExitLog(earlier Exits) exitLog {
	log := exitLog{Exits: earlier.clone(), pods: map[types.UID]podHistory{}}
	if log.Seen == nil {
		log.Seen = map[types.UID]int32{}
	}
	return log
}

// markComplete is for a rollout that was complete before the first look. Its exits so far have had their quiet window.
func (l *exitLog) markComplete() { l.complete, l.NeedQuiet = true, false }

// note takes in the pods, and reports whether one has exited or lost its readiness since the last look.
func (l *exitLog) note(r *Result, s *State, pods []*Pod) (disturbed bool) {
	var anyExit bool
	for _, pod := range pods {
		history, known := l.pods[pod.UID]
		if !known {
			history = podHistory{l.hadCounted(s, pod), diagnose.ReadyChangedAt(pod.Object)}
		}
		if pod.Exits > l.Seen[pod.UID] {
			anyExit = true
			l.noteExit(s, pod, history.counted, known)
		}
		disturbed = disturbed || !diagnose.ReadyChangedAt(pod.Object).Equal(history.readyAt)
		l.pods[pod.UID] = podHistory{history.counted || pod.Available, diagnose.ReadyChangedAt(pod.Object)}
	}
	if anyExit {
		r.Exits = new(l.clone())
	}
	return disturbed || anyExit
}

func (l *exitLog) noteExit(s *State, pod *Pod, counted, known bool) {
	l.Seen[pod.UID] = pod.Exits
	if counted && !endedTooSoonToCount(s, pod) && !slices.Contains(l.Crashed, pod.UID) {
		l.Crashed = append(l.Crashed, pod.UID)
	}
	l.NeedQuiet = l.NeedQuiet || counted || diagnose.HasBeenReady(pod.Object) && (known || !wasQuietBeforeTheJob(s, pod))
}

// hadCounted reports whether a pod that is seen for the first time is sure to have counted as ready before its last exit.
// A pod that is ready now leaves that open: the run before may never have got so far.
func (l *exitLog) hadCounted(s *State, pod *Pod) bool {
	if !diagnose.HasBeenReady(pod.Object) {
		return false
	}
	exit := diagnose.LastExit(pod.Object)
	return l.complete || !pod.Ready && exit != nil && exit.FinishedAt.After(s.Policy.Began) &&
		exit.StartedAt.Unix() > 0 && exit.FinishedAt.Sub(exit.StartedAt.Time) > s.Policy.MinReady
}

// wasQuietBeforeTheJob reports whether a pod that is older than the job had been up for a whole quiet window when that began.
func wasQuietBeforeTheJob(s *State, pod *Pod) bool {
	exit, since := diagnose.LastExit(pod.Object), s.Policy.Began.Add(-quietAfterExit)
	return pod.Ready && pod.Object.CreationTimestamp.Time.Before(since) && diagnose.ReadyChangedAt(pod.Object).Before(since) && (exit == nil || exit.FinishedAt.Time.Before(since))
}

// endedTooSoonToCount reports whether a pod's last run was too short for it to count as ready. It can
// have seemed to all the same, if its node was late to report the exit.
func endedTooSoonToCount(s *State, pod *Pod) bool {
	exit := diagnose.LastExit(pod.Object)
	return exit != nil && exit.StartedAt.Unix() > 0 && exit.FinishedAt.Sub(exit.StartedAt.Time) < s.Policy.MinReady
}

// failIfMostCrashed fails r if most of the pods that have been ready, and at least two, have exited since.
func (l *exitLog) failIfMostCrashed(r *Result, pods []*Pod) {
	if len(l.Crashed) < 2 || r.Fatal {
		return
	}
	var crashed, wereReady int
	var example *Pod
	for _, pod := range pods {
		switch {
		case slices.Contains(l.Crashed, pod.UID):
			crashed, wereReady = crashed+1, wereReady+1
			if pod.Cause != nil && pod.Cause.Exits > 0 && (example == nil || pod.Name < example.Name) {
				example = pod
			}
		case l.pods[pod.UID].counted || diagnose.HasBeenReady(pod.Object):
			wereReady++
		}
	}
	if crashed >= 2 && 2*crashed > wereReady && example != nil {
		cause := *example.Cause
		cause.Message = fmt.Sprintf("%d of %d new pods have exited: %s", crashed, wereReady, cause.Message)
		r.fail(&cause, example)
	}
}
