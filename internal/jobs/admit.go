package jobs

import "fmt"

// admit reserves room under the Limits for a job that is about to be stored, until the caller
// releases it. Only unfinished jobs can be in its way: finished ones are removed to make room.
func (s *Service) admit(draft *Record) (release func(), err error) {
	x := s.index
	x.mu.Lock()
	defer x.mu.Unlock()
	held := x.usage.reservations[draft.ID]
	if held == nil {
		held = &reservation{namespace: draft.Namespace, bytes: int64(len(draft.Input))}
		if err := s.Limits.check(&x.usage, held); err != nil {
			return nil, err
		}
		x.usage.reservations[draft.ID] = held
		x.usage.countUnfinished(held.namespace, held.bytes, +1)
	}
	held.holders++

	return func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		if held.holders--; held.holders == 0 {
			x.usage.stopCounting(held)
			delete(x.usage.reservations, draft.ID)
		}
	}, nil
}

// check returns ErrFull if there is no room for one more job. It tells a namespace nothing about the others.
func (l Limits) check(used *usage, wanted *reservation) error {
	namespace := wanted.namespace
	if !used.unfinished.Admits(namespace, 1, int64(l.Unfinished)) {
		return fmt.Errorf("%w: the limit of %d unfinished jobs is reached, and namespace %s has %d of them; retry when some have ended",
			ErrFull, l.Unfinished, namespace, used.unfinished.Of(namespace))
	}
	if !used.unfinishedBytes.Admits(namespace, wanted.bytes, l.Bytes) {
		return fmt.Errorf("%w: unfinished jobs fill the %d bytes allowed, and those of namespace %s take %d; retry when some have ended",
			ErrFull, l.Bytes, namespace, used.unfinishedBytes.Of(namespace))
	}
	return nil
}
