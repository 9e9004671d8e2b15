package jobs

// directlyAhead returns the id of the job directly ahead of record, if any.
func (x *index) directlyAhead(record *Record) string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.unfinished.directlyAhead(record)
}

// ahead returns all jobs ahead of a place in a queue, nearest first.
func (x *index) ahead(namespace string, lock Lock, order uint64) []*Record {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var records []*Record
	for _, each := range x.unfinished.ahead(namespace, lock, order) {
		records = append(records, x.entries[each.id].Record)
	}
	return records
}

// supersedingBehind returns the later jobs on record's lock that are to cancel those ahead of them, nearest first.
func (x *index) supersedingBehind(record *Record) (records []*Record) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, each := range x.superseding.behind(record) {
		records = append(records, x.entries[each.id].Record)
	}
	return records
}

// hasUnfinishedBehind reports whether a job that was accepted behind this finished one is still unfinished.
func (x *index) hasUnfinishedBehind(finished *Record) bool {
	if finished.Lock == nil {
		return false
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, later := range x.unfinished.around(finished.Namespace, *finished.Lock, finished.Order) {
		if len(later) > 0 && later[0].order < finished.endRevision() {
			return true
		}
	}
	return false
}

// firstInQueues returns the first job of each queue whose lock conflicts with this one.
func (x *index) firstInQueues(namespace string, lock Lock) (records []*Record) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, queue := range x.unfinished.around(namespace, lock, 0) {
		if len(queue) > 0 {
			records = append(records, x.entries[queue[0].id].Record)
		}
	}
	return records
}
