package jobs

import (
	"context"
	"fmt"
)

// reservation holds room under the Limits for one job that is not stored yet.
// Submissions with the same idempotency key share one.
type reservation struct {
	bytes   int64
	holders int
}

// admit reserves room for a job until the caller releases it. If the job would
// exceed Limits.Bytes, it removes the oldest finished jobs, provided that this frees enough.
func (s *Service) admit(ctx context.Context, draft *Record) (release func(), err error) {
	for {
		short, err := s.reserve(draft)
		if err != nil {
			return nil, err
		}
		if short == 0 {
			return func() { s.release(draft) }, nil
		}
		if err := s.makeRoom(ctx, short); err != nil {
			return nil, err
		}
	}
}

// reserve makes the reservation, or returns by how many bytes the room falls short.
func (s *Service) reserve(draft *Record) (short int64, err error) {
	s.reservationsMu.Lock()
	defer s.reservationsMu.Unlock()
	held, shared := s.reservations[draft.ID]
	if !shared {
		used := s.index.used(s.reservations)
		if used.unfinished >= s.Limits.Unfinished {
			return 0, fmt.Errorf("%w: %d are unfinished, which is the limit; retry when some have ended",
				ErrFull, s.Limits.Unfinished)
		}
		held.bytes = int64(len(draft.Input))
		if short := used.bytes + held.bytes - s.Limits.Bytes; short > 0 {
			return short, nil
		}
	}
	held.holders++
	s.reservations[draft.ID] = held
	return 0, nil
}

func (s *Service) release(draft *Record) {
	s.reservationsMu.Lock()
	defer s.reservationsMu.Unlock()
	held := s.reservations[draft.ID]
	held.holders--
	s.reservations[draft.ID] = held
	if held.holders == 0 {
		delete(s.reservations, draft.ID)
	}
}

// makeRoom removes the oldest finished jobs to free so many bytes. If all of them
// together are too small, it removes none and returns ErrFull.
func (s *Service) makeRoom(ctx context.Context, bytes int64) error {
	oldest := s.finished(func(*Record) bool { return true })
	count := 0
	for ; bytes > 0 && count < len(oldest); count++ {
		bytes -= oldest[count].bytes()
	}
	if bytes > 0 {
		return fmt.Errorf("%w: their records and output fill the %d bytes allowed; retry when some have ended",
			ErrFull, s.Limits.Bytes)
	}
	for _, record := range oldest[:count] {
		_, err := retryWhileUnavailable(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, s.remove(ctx, record) })
		if err != nil {
			return err
		}
	}
	return nil
}
