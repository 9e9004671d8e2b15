package jobs

import (
	"cmp"
	"iter"
	"slices"
)

// ticket is a job's place in a queue.
type ticket struct {
	order uint64
	id    string
}

func byOrder(a, b ticket) int { return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.id, b.id)) }

// queues holds the tickets of jobs that have a lock: by namespace, then by the lock's name, oldest first.
type queues map[string]map[string][]ticket

// count adds a job's ticket (+1), or takes it out (-1).
func (q queues) count(record *Record, sign int64) {
	if q[record.Namespace] == nil {
		q[record.Namespace] = map[string][]ticket{}
	}
	byLock, name, own := q[record.Namespace], record.Lock.Name, ticket{record.Order, record.ID}
	at, found := slices.BinarySearchFunc(byLock[name], own, byOrder)
	if sign > 0 {
		byLock[name] = slices.Insert(byLock[name], at, own)
	} else if found {
		byLock[name] = slices.Delete(byLock[name], at, at+1)
	}
	if len(byLock[name]) == 0 {
		delete(byLock, name)
	}
	if len(byLock) == 0 {
		delete(q, record.Namespace)
	}
}

// around splits each queue whose lock conflicts with this one into its tickets before an order, and those after it.
func (q queues) around(namespace string, lock Lock, order uint64) iter.Seq2[[]ticket, []ticket] {
	return func(yield func(before, after []ticket) bool) {
		split := func(queue []ticket) bool {
			at, _ := slices.BinarySearchFunc(queue, ticket{order: order}, byOrder)
			after := queue[at:]
			for len(after) > 0 && after[0].order == order {
				after = after[1:]
			}
			return yield(queue[:at], after)
		}
		byLock := q[namespace]
		if lock.Name != "" {
			_ = split(byLock[lock.Name]) && split(byLock[""])
			return
		}
		for _, queue := range byLock {
			if !split(queue) {
				return
			}
		}
	}
}

// directlyAhead returns the id of the job directly ahead of record, or "" if it is record's turn.
func (q queues) directlyAhead(record *Record) string {
	if record.Lock == nil {
		return ""
	}
	var nearest ticket
	for before := range q.around(record.Namespace, *record.Lock, record.Order) {
		if len(before) > 0 && before[len(before)-1].order > nearest.order {
			nearest = before[len(before)-1]
		}
	}
	return nearest.id
}

// ahead returns the tickets of all jobs ahead of a place, nearest first.
func (q queues) ahead(namespace string, lock Lock, order uint64) (tickets []ticket) {
	for before := range q.around(namespace, lock, order) {
		tickets = append(tickets, before...)
	}
	slices.SortFunc(tickets, func(a, b ticket) int { return byOrder(b, a) })
	return tickets
}

// behind returns the tickets of all jobs behind record, nearest first.
func (q queues) behind(record *Record) (tickets []ticket) {
	if record.Lock == nil {
		return nil
	}
	for _, after := range q.around(record.Namespace, *record.Lock, record.Order) {
		tickets = append(tickets, after...)
	}
	slices.SortFunc(tickets, byOrder)
	return tickets
}
