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
	line, own := q[record.Namespace][record.Lock.Name], ticket{record.Order, record.ID}
	at, _ := slices.BinarySearchFunc(line, own, byOrder)
	q[record.Namespace][record.Lock.Name] = slices.Insert(line, at, own)
}

func (q queues) remove(record *Record) {
	lines, name := q[record.Namespace], record.Lock.Name
	lines[name] = slices.DeleteFunc(lines[name], func(t ticket) bool { return t.id == record.ID })
	if len(lines[name]) == 0 {
		delete(lines, name)
	}
	if len(lines) == 0 {
		delete(q, record.Namespace)
	}
}

// earlier calls visit with each run of tickets that are older than order and
// whose lock conflicts with this one.
func (q queues) earlier(namespace string, lock Lock, order uint64, visit func([]ticket)) {
	cut := func(line []ticket) {
		if at, _ := slices.BinarySearchFunc(line, ticket{order: order}, byOrder); at > 0 {
			visit(line[:at])
		}
	}
	lines := q[namespace]
	if lock.Name != "" {
		cut(lines[lock.Name])
		cut(lines[""])
		return
	}
	for _, line := range lines {
		cut(line)
	}
}

// next returns the id of the job directly ahead of record, or "" if it is record's turn.
func (q queues) next(record *Record) string {
	var nearest ticket
	if record.Lock != nil {
		q.earlier(record.Namespace, *record.Lock, record.Order, func(line []ticket) {
			if last := line[len(line)-1]; last.order > nearest.order {
				nearest = last
			}
		})
	}
	return nearest.id
}

// ahead returns the tickets of all jobs ahead of a place, nearest first.
func (q queues) ahead(namespace string, lock Lock, order uint64) []ticket {
	var tickets []ticket
	q.earlier(namespace, lock, order, func(line []ticket) { tickets = append(tickets, line...) })
	slices.SortFunc(tickets, func(a, b ticket) int { return byOrder(b, a) })
	return tickets
}
