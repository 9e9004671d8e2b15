package jobs

import (
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/fair"
)

// readingTime is how long a finished job is safe from early removal, so that a caller who polls gets its verdict.
const readingTime = 5 * time.Second

// measure says how much of a limit a finished job takes, and how much of that trimming it would free.
type measure func(*Record) (whole, trimmable int64)

// cut is one way to free space: to trim a job, or to remove it.
type cut struct {
	record  *Record
	removes bool
	frees   int64
}

// overCount returns the cuts that make the finished jobs fit Limits.Finished.
func (s *Service) overCount() []cut {
	return s.surplus(&s.index.usage.finished, int64(s.Limits.Finished), func(*Record) (int64, int64) { return 1, 0 })
}

// overSize returns the cuts that make the store fit Limits.Bytes.
func (s *Service) overSize() []cut {
	return s.surplus(&s.index.usage.bytes, s.Limits.Bytes, func(r *Record) (int64, int64) { return r.bytes(), r.trimmableBytes() })
}

// surplus chooses cuts, so that one of the index's holdings fits a limit.
//
// It takes the next cut of the namespace that holds most. If that one has little to give, because
// its jobs are unfinished or have keys or because every namespace holds little, the excess stays
// for as long as all other namespaces fit the limit together. So no namespace loses anything
// to the one that holds most, and the total stays under the limit plus that one's share.
func (s *Service) surplus(holdings *fair.Holdings, limit int64, size measure) (chosen []cut) {
	var held fair.Holdings
	s.index.mu.RLock()
	if holdings.Total() > limit {
		held = holdings.Clone()
	}
	s.index.mu.RUnlock()
	if held.Total() == 0 {
		return nil
	}

	cuts, finished := s.possibleCuts(size)
	for held.Total() > limit {
		namespace, found := largestWithCuts(cuts, &held)
		if !found {
			break
		}
		most := held.Most()
		spared := held.Of(namespace) < most || fair.IsLittle(finished.Of(namespace), limit)
		if spared && held.Total()-most <= limit {
			break
		}
		next := cuts[namespace][0]
		chosen, cuts[namespace] = append(chosen, next), cuts[namespace][1:]
		held.Add(namespace, -next.frees)
		finished.Add(namespace, -next.frees)
	}
	return chosen
}

// possibleCuts returns each namespace's cuts in the order in which they are made, and what its finished jobs hold.
// All its jobs are trimmed, oldest first, before any is removed.
func (s *Service) possibleCuts(size measure) (cuts map[string][]cut, held fair.Holdings) {
	finished := s.index.where(func(r *Record) bool { return r.Status.Finished() })
	slices.SortFunc(finished, func(a, b *Record) int { return a.FinishedAt.Compare(b.FinishedAt) })
	cuts = map[string][]cut{}
	for _, record := range finished {
		whole, trimmable := size(record)
		held.Add(record.Namespace, whole)
		if trimmable > 0 {
			cuts[record.Namespace] = append(cuts[record.Namespace], cut{record: record, frees: trimmable})
		}
	}
	for _, record := range finished {
		if s.mayGoEarly(record) {
			whole, trimmable := size(record)
			cuts[record.Namespace] = append(cuts[record.Namespace], cut{record: record, removes: true, frees: whole - trimmable})
		}
	}
	return cuts, held
}

// mayGoEarly reports whether a finished job may be removed before its TTL is over.
func (s *Service) mayGoEarly(record *Record) bool {
	if record.hasKey() || time.Since(record.FinishedAt) < readingTime {
		return false
	}
	// A job that had to wait for this one to run may yet ask about it, through Job.AcceptedBehind.
	return record.StartedAt.IsZero() || !s.index.hasUnfinishedBehind(record)
}

// largestWithCuts returns the namespace that holds most, among those that have any cut left. Of two that hold the same, it is the one with the older job.
func largestWithCuts(cuts map[string][]cut, held *fair.Holdings) (chosen string, found bool) {
	for namespace, own := range cuts {
		if len(own) == 0 {
			continue
		}
		lead := held.Of(namespace) - held.Of(chosen)
		if !found || lead > 0 || lead == 0 && own[0].record.FinishedAt.Before(cuts[chosen][0].record.FinishedAt) {
			chosen, found = namespace, true
		}
	}
	return chosen, found
}
