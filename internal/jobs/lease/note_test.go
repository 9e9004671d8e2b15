package lease

import (
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

func TestANoteCountsOnlyForTheHolderAndRenewalThatWroteIt(t *testing.T) {
	for name, each := range map[string]struct {
		change func(*coordinationv1.LeaseSpec)
		want   []int
	}{
		"as written":                        {func(*coordinationv1.LeaseSpec) {}, []int{1, 2, 3}},
		"an old leader has taken over":      {func(s *coordinationv1.LeaseSpec) { s.HolderIdentity = new("b") }, []int{1}},
		"an old leader has its name":        {func(s *coordinationv1.LeaseSpec) { s.RenewTime.Time = s.RenewTime.Add(time.Second) }, []int{1}},
		"the leader has given the Lease up": {func(s *coordinationv1.LeaseSpec) { s.HolderIdentity = new("") }, nil},
	} {
		leases := notingLeases{candidate: Candidate{Identity: "a", Notes: notes(nil)}}
		lease := leases.withNote(&coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: new("a"), RenewTime: new(metav1.NowMicro())}})
		each.change(&lease.Spec)
		if note := noteOf(lease); (note == nil) != (each.want == nil) || note != nil && !slices.Equal(note.Formats, each.want) {
			t.Errorf("%s: got %+v", name, note)
		}
	}
}

func TestAFollowerHearsTheLeadersNote(t *testing.T) {
	e := newElection(t)
	await(t, "a's term", e.join("a").terms)
	if note := await(t, "a note", e.join("b").heard); note == nil || len(note.Formats) != 3 {
		t.Errorf("it heard %+v", note)
	}
}
