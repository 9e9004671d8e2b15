package replay

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// steps puts the notes into the order in which things happened, from start on.
func (n *notes) steps(start time.Time) []Step {
	n.mu.Lock()
	defer n.mu.Unlock()
	var changes, others []note
	for _, seen := range n.seen {
		if seen.Change != nil {
			changes = append(changes, seen)
		} else if !seen.at.Before(start) {
			others = append(others, seen)
		}
	}
	// Each watch has its own delay, but all resourceVersions come from one etcd.
	slices.SortStableFunc(changes, func(a, b note) int { return cmp.Compare(a.Change.object.revision(), b.Change.object.revision()) })
	for i := len(changes) - 2; i >= 0; i-- {
		if changes[i].at.After(changes[i+1].at) {
			changes[i].at = changes[i+1].at
		}
	}

	all, printed := withoutOutdated(changes, start), map[LogLine]bool{}
	var unjoined []note
	for _, other := range others {
		switch {
		case other.Write != nil && joinItsChange(other, all):
		case other.Output != nil && printed[*other.Output]:
		default:
			unjoined = append(unjoined, other)
			if other.Output != nil {
				printed[*other.Output] = true
			}
		}
	}
	all = append(all, unjoined...)
	slices.SortStableFunc(all, func(a, b note) int { return a.at.Compare(b.at) })

	steps := make([]Step, len(all))
	for i, each := range all {
		steps[i] = each.Step
		steps[i].At = max(each.at.Sub(start).Milliseconds(), 0)
	}
	return steps
}

// withoutOutdated keeps, of the changes before start, only each object's last.
func withoutOutdated(changes []note, start time.Time) []note {
	last := map[objectKey]*Change{}
	for _, each := range changes {
		if each.at.Before(start) {
			last[each.Change.key()] = each.Change
		}
	}
	return slices.DeleteFunc(changes, func(each note) bool {
		return each.at.Before(start) && (last[each.Change.key()] != each.Change || each.Change.Deleted)
	})
}

// joinItsChange adds a write to the step of the change that it made, if it made one.
func joinItsChange(write note, changes []note) bool {
	if write.Write.Refused != 0 || write.Write.DryRun {
		return false
	}
	for i, each := range changes {
		if each.Change.key() != write.Write.key() {
			continue
		}
		made := each.Change.object.revision() == write.revision
		if write.Write.Method == http.MethodDelete {
			made = each.Change.Deleted || each.Change.object.DeletionTimestamp != nil
		}
		if !made {
			continue
		}
		// A write that finds its work already done changes nothing.
		if each.at.Before(write.at) || each.Write != nil {
			return false
		}
		changes[i].Write = write.Write
		return true
	}
	return false
}
