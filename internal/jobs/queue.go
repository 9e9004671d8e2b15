package jobs

import (
	"cmp"
	"slices"
)

// ticket is a job's place in a queue.
type ticket struct {
	order uint64
	id    string
}

func byOrder(a, b ticket) int { return cmp.Compare(a.order, b.order) }

// queues holds the tickets of the unfinished jobs that have a lock: by
// namespace, then by the lock's name, oldest first.
type queues map[string]map[string][]ticket

func (q queues) add(record *Record) {
	if q[record.Namespace] == nil {
		q[record.Namespace] = map[string][]ticket{}
	}
	queue, own := q[record.Namespace][record.Lock.Name], ticket{record.Order, record.ID}
	at, _ := slices.BinarySearchFunc(queue, own, byOrder)
	q[record.Namespace][record.Lock.Name] = slices.Insert(queue, at, own)
}

func (q queues) remove(record *Record) {
	byLock, name := q[record.Namespace], record.Lock.Name
	byLock[name] = slices.DeleteFunc(byLock[name], func(t ticket) bool { return t.id == record.ID })
	if len(byLock[name]) == 0 {
		delete(byLock, name)
	}
	if len(byLock) == 0 {
		delete(q, record.Namespace)
	}
}

// visitAhead calls visit once for each queue whose lock conflicts with this one,
// with those of its tickets that are older than order. It skips a queue with none.
func (q queues) visitAhead(namespace string, lock Lock, order uint64, visit func([]ticket)) {
	visitOlder := func(queue []ticket) {
		if at, _ := slices.BinarySearchFunc(queue, ticket{order: order}, byOrder); at > 0 {
			visit(queue[:at])
		}
	}
	byLock := q[namespace]
	if lock.Name != "" {
		visitOlder(byLock[lock.Name])
		visitOlder(byLock[""])
		return
	}
	for _, queue := range byLock {
		visitOlder(queue)
	}
}

// directlyAhead returns the id of the job directly ahead of record, or "" if it is record's turn.
func (q queues) directlyAhead(record *Record) string {
	var nearest ticket
	if record.Lock != nil {
		q.visitAhead(record.Namespace, *record.Lock, record.Order, func(queue []ticket) {
			if last := queue[len(queue)-1]; last.order > nearest.order {
				nearest = last
			}
		})
	}
	return nearest.id
}

// ahead returns the tickets of all jobs ahead of a place, nearest first.
func (q queues) ahead(namespace string, lock Lock, order uint64) []ticket {
	var tickets []ticket
	q.visitAhead(namespace, lock, order, func(queue []ticket) { tickets = append(tickets, queue...) })
	slices.SortFunc(tickets, func(a, b ticket) int { return byOrder(b, a) })
	return tickets
}
