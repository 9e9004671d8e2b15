package jobs

import (
	"context"
	"fmt"
	"slices"
)

// LeaderNote is what the leader tells the other replicas, with each renewal of its Lease.
type LeaderNote struct {
	// Formats are the record formats that it runs.
	Formats []int `json:"formats"`
	// StartedUpTo says that it has started each job up to this Order that has none ahead of it.
	// It moves only while the leader is behind with storing that, as after a burst.
	StartedUpTo uint64 `json:"started_up_to,omitempty"`
}

// OwnNote returns what this replica says as the leader.
func (s *Service) OwnNote() LeaderNote {
	var note LeaderNote
	for format := 1; format <= Format; format++ {
		note.Formats = append(note.Formats, format)
	}
	position, _ := s.index.feedPosition()
	if t := s.term.Load(); t != nil && t.progress.behind() {
		note.StartedUpTo = position
	} else if last := s.leader.Load(); last != nil && last.StartedUpTo <= position {
		note.StartedUpTo = last.StartedUpTo
	}
	return note
}

// HearLeader takes in the note of the Lease's holder. While no one holds the Lease, the note is
// nil, and this replica expects to lead or to be led by one like it.
func (s *Service) HearLeader(note *LeaderNote) {
	if note == nil {
		note = new(s.OwnNote())
	}
	if s.leader.Swap(note) == nil {
		close(s.heardLeader)
	}
}

// checkLeader returns ErrOldLeader if the leader could not read a record that this replica has written.
func (s *Service) checkLeader(ctx context.Context) error {
	select {
	case <-s.heardLeader:
	case <-ctx.Done():
		return fmt.Errorf("%w: the Lease cannot be read", ErrUnavailable)
	}
	if !slices.Contains(s.leader.Load().Formats, Format) {
		return fmt.Errorf("%w, and nothing was stored; try again once the upgrade of podsvc has finished", ErrOldLeader)
	}
	return nil
}
