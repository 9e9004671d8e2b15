package lease

import (
	"slices"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/podsvc/podsvc/internal/jobs"
)

// notes says that it runs formats 1 to 3, and passes on what it hears while someone listens.
type notes chan *jobs.LeaderNote

func (notes) OwnNote() jobs.LeaderNote { return jobs.LeaderNote{Formats: []int{1, 2, 3}} }

func (n notes) HearLeader(note *jobs.LeaderNote) {
	select {
	case n <- note:
	default:
	}
}

func TestANoteCountsOnlyWhileTheLeaseIsHeld(t *testing.T) {
	leases := notingLeases{candidate: Candidate{Notes: notes(nil)}}
	lease := leases.withNote(&coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: new("a")}})
	if note := noteOf(lease); note == nil || !slices.Equal(note.Formats, []int{1, 2, 3}) {
		t.Errorf("while it is held, the note is %+v", note)
	}
	lease.Spec.HolderIdentity = new("")
	if note := noteOf(lease); note != nil {
		t.Errorf("once it is given up, the note is %+v", note)
	}
}

func TestAFollowerHearsTheLeadersNote(t *testing.T) {
	e := newElection(t)
	await(t, "a's term", e.join("a").terms)
	if note := await(t, "a note", e.join("b").heard); note == nil || len(note.Formats) != 3 {
		t.Errorf("it heard %+v", note)
	}
}
