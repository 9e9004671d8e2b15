package jobs

// journalLength is how many changes a reader may fall behind before it has to search the index instead.
const journalLength = 1024

// journal keeps the feed's latest changes of a job's status or stage, for all readers together. A
// reader holds only a count, so one that stalls costs nothing. The index's lock guards the journal.
type journal struct {
	ring [journalLength]*Record
	// count is how many changes there have been. Those before oldest are no longer in the ring.
	count, oldest uint64
	// position is the highest revision of a record that the feed has given.
	position uint64
	// noted holds what was last noted of each unfinished job.
	noted map[string]statusAndStage
	// grown is closed, and replaced, at the next change.
	grown chan struct{}
}

type statusAndStage struct {
	status Status
	stage  string
}

// note takes in a record from the feed.
func (j *journal) note(record *Record) {
	j.position = max(j.position, record.Revision)
	now := statusAndStage{record.Status, record.Stage}
	if record.Damage != "" || record.Trimmed != nil || j.noted[record.ID] == now {
		return
	}
	j.noted[record.ID] = now
	if record.Status.Finished() {
		delete(j.noted, record.ID)
	}
	j.ring[j.count%journalLength] = record.withoutDetails()
	j.count++
	j.oldest = max(j.oldest, j.count-min(j.count, journalLength))
	j.wake()
}

// restart takes in a list. What has changed since the last one is not known, so every reader has to search the index.
func (j *journal) restart(records []*Record) {
	clear(j.noted)
	j.position = 0
	for _, record := range records {
		j.position = max(j.position, record.Revision)
		if record.runnable() {
			j.noted[record.ID] = statusAndStage{record.Status, record.Stage}
		}
	}
	j.count++
	j.oldest = j.count
	j.wake()
}

func (j *journal) wake() {
	close(j.grown)
	j.grown = make(chan struct{})
}
