package jobs

import (
	"slices"

	"github.com/podsvc/podsvc/internal/fair"
)

// overCount returns the finished jobs that Limits.Finished has no room for.
func (s *Service) overCount() []*Record {
	return s.surplus(&s.index.usage.finished, int64(s.Limits.Finished), func(*Record) int64 { return 1 })
}

// overSize returns the finished jobs that Limits.Bytes has no room for.
func (s *Service) overSize() []*Record {
	return s.surplus(&s.index.usage.bytes, s.Limits.Bytes, (*Record).bytes)
}

// surplus chooses the finished jobs to remove, so that one of the index's holdings fits a limit.
//
// It takes the oldest job of the namespace that holds most. If that one has little to give,
// because its jobs are unfinished or because every namespace holds little, the excess stays
// for as long as all other namespaces fit the limit together. So no namespace loses a job
// to the one that holds most, and the total stays under the limit plus that one's share.
func (s *Service) surplus(holdings *fair.Holdings, limit int64, size func(*Record) int64) (chosen []*Record) {
	var held fair.Holdings
	s.index.mu.RLock()
	if holdings.Total() > limit {
		held = holdings.Clone()
	}
	s.index.mu.RUnlock()
	if held.Total() == 0 {
		return nil
	}

	finished := s.index.where(func(r *Record) bool { return r.Status.Finished() })
	slices.SortFunc(finished, func(a, b *Record) int { return a.FinishedAt.Compare(b.FinishedAt) })
	var removable fair.Holdings
	oldestFirst := map[string][]*Record{}
	for _, record := range finished {
		removable.Add(record.Namespace, size(record))
		oldestFirst[record.Namespace] = append(oldestFirst[record.Namespace], record)
	}

	for held.Total() > limit {
		record, most := oldestOfLargest(oldestFirst, &held), held.Most()
		if record == nil {
			break
		}
		namespace := record.Namespace
		spared := held.Of(namespace) < most || fair.IsLittle(removable.Of(namespace), limit)
		if spared && held.Total()-most <= limit {
			break
		}
		chosen, oldestFirst[namespace] = append(chosen, record), oldestFirst[namespace][1:]
		held.Add(namespace, -size(record))
		removable.Add(namespace, -size(record))
	}
	return chosen
}

// oldestOfLargest returns the oldest job of the namespace that holds most, among those that have any left.
func oldestOfLargest(oldestFirst map[string][]*Record, held *fair.Holdings) (chosen *Record) {
	var most int64
	for namespace, records := range oldestFirst {
		if len(records) == 0 {
			continue
		}
		if own := held.Of(namespace); chosen == nil || own > most || own == most && records[0].FinishedAt.Before(chosen.FinishedAt) {
			chosen, most = records[0], own
		}
	}
	return chosen
}
