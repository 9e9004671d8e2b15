package jobs

import "fmt"

// The reserve of a kind of urgent job takes a twentieth of the jobs that the store is meant for, and at least smallestReserve.
const (
	reserveDivisor  = 20
	smallestReserve = 10
	typicalJobBytes = 2 << 10
)

// admit holds space under the Limits for a job that is about to be stored, until the caller calls free. Only unfinished
// jobs and those with a key can be in its way, since the rest is removed to free space. It sets the draft's InReserve.
func (s *Service) admit(draft *Record, urgent bool) (free func(), err error) {
	x := s.index
	x.mu.Lock()
	defer x.mu.Unlock()
	held := x.usage.admissions[draft.ID]
	if held == nil {
		held = &admission{draft: *draft}
		held.draft.Size = len(draft.Input)
		if held.draft.InReserve, err = s.Limits.findSpace(&x.usage, &held.draft, urgent); err != nil {
			return nil, err
		}
		x.usage.admissions[draft.ID] = held
		x.usage.countLasting(&held.draft, +1)
	}
	held.holders++
	draft.InReserve = held.draft.InReserve

	return func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		if held.holders--; held.holders == 0 {
			x.usage.stopCounting(held)
			delete(x.usage.admissions, draft.ID)
		}
	}, nil
}

// findSpace returns ErrFull if there is no space for one more job, and otherwise
// whether the job needs the reserve. Its errors tell a namespace nothing about the others.
func (l Limits) findSpace(used *usage, draft *Record, urgent bool) (inReserve bool, err error) {
	namespace := draft.Namespace
	if !used.unfinished.Admits(namespace, 1, int64(l.Unfinished)) {
		return false, fmt.Errorf("%w: the limit of %d unfinished jobs is reached, and namespace %s has %d of them; retry when some have ended",
			ErrFull, l.Unfinished, namespace, used.unfinished.Of(namespace))
	}
	full := l.checkStore(used, namespace, draft.bytes())
	if full != nil && urgent && used.reserveOf(draft.Kind).AdmitsBesideLargest(namespace, 1, l.reserveSize()) {
		return true, nil
	}
	return false, full
}

// checkStore returns ErrFull if the store cannot keep one more job of a namespace.
func (l Limits) checkStore(used *usage, namespace string, bytes int64) error {
	const advice = "retry when some have expired, or have podsvc's operator raise"
	switch {
	case !used.unfinishedBytes.Admits(namespace, bytes, l.Bytes):
		return fmt.Errorf("%w: unfinished jobs fill the %d bytes allowed, and those of namespace %s take %d; retry when some have ended",
			ErrFull, l.Bytes, namespace, used.unfinishedBytes.Of(namespace))
	case !used.lastingBytes.AdmitsBesideLargest(namespace, bytes, l.Bytes):
		return fmt.Errorf("%w: jobs that are unfinished or kept for their Idempotency-Key fill the %d bytes allowed, and those of namespace %s take %d; %s --max-store-size",
			ErrFull, l.Bytes, namespace, used.lastingBytes.Of(namespace), advice)
	case !used.keyed.AdmitsBesideLargest(namespace, 1, int64(l.Finished)):
		return fmt.Errorf("%w: the limit of %d jobs that are kept for their Idempotency-Key is reached, and namespace %s has %d of them; %s --max-finished-jobs",
			ErrFull, l.Finished, namespace, used.keyed.Of(namespace), advice)
	default:
		return nil
	}
}

// reserveSize is how many jobs of one kind the reserve takes.
func (l Limits) reserveSize() int64 {
	return max(min(int64(l.Finished), l.Bytes/typicalJobBytes)/reserveDivisor, smallestReserve)
}
