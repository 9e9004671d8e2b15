package check

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/podsvc/podsvc/internal/judge/podless"
)

// pass is how all objects of a wait stand at one moment.
type pass struct {
	subjects []subject
	items    []Item
	// decided are the items that the wait has found to have failed, and those of workloads that have done their work.
	decided         map[key]Item
	settled, failed bool
}

// makePass judges all objects. If one with no follower fails, or all have settled but an owner is missing, it does so again after a live read.
func (w *wait) makePass(ctx context.Context) (*pass, error) {
	p, unconfirmed, err := w.judgeAll(ctx)
	if err != nil || unconfirmed == nil {
		return p, err
	}
	if err := w.RefreshAll(ctx, unconfirmed.namespace); err != nil {
		return nil, readError(ctx, "what it has read before", err)
	}
	p, _, err = w.judgeAll(ctx)
	return p, err
}

// judgeAll also returns the first object that calls for that read, or nil.
func (w *wait) judgeAll(ctx context.Context) (p *pass, unconfirmed *key, err error) {
	p = &pass{subjects: w.withFollowers(ctx, w.pick(ctx)), decided: map[key]Item{}, settled: true}
	found, othersAreBusy, err := w.findAll(ctx, p.subjects)
	if err != nil {
		return nil, nil, err
	}
	allPassed := true
	for _, s := range p.subjects {
		var item Item
		finding, isPodless := found[s.key]
		switch f := w.followers[s.key]; {
		case f != nil:
			standing := f.standing()
			if standing.err != nil {
				return nil, nil, standing.err
			}
			hasPassed := standing.passed && (standing.watched || standing.done || !w.isWatching())
			item, allPassed, p.settled = standing.item, allPassed && hasPassed, p.settled && hasPassed
			if standing.done {
				p.decided[s.key] = item
			}
		case isPodless:
			isOverdue := !w.time.Deadline.IsZero() && !time.Now().Before(w.time.Deadline)
			item = s.itemOf(finding, !time.Now().Before(finding.DecidedAt(w.time)) && (isOverdue || !finding.MayBeComing || !othersAreBusy))
			if item.WaitingFor != "" && item.WaitingFor != w.said[s.key] {
				w.said[s.key] = item.WaitingFor
				w.say(s, item.WaitingFor)
			}
		default:
			item = w.lookAtWorkload(ctx, s, w.time.Began)
		}

		if item.Unwell() {
			p.failed, p.decided[s.key] = true, item
			if w.followers[s.key] == nil && unconfirmed == nil {
				unconfirmed = &s.key
			}
		}
		p.settled = p.settled && !item.Unsettled()
		if s.isListed(item) {
			p.items = append(p.items, item)
		}
	}
	if p.settled && unconfirmed == nil {
		unconfirmed = w.firstWithoutOwner(ctx)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if allPassed && w.allPassedAt.IsZero() {
		w.allPassedAt = time.Now()
	}
	return p, unconfirmed, nil
}

// withFollowers starts a follower for each workload that lacks one, and adds the subjects of those whose workloads are gone.
func (w *wait) withFollowers(ctx context.Context, subjects []subject) []subject {
	unpicked := map[key]subject{}
	for at, f := range w.followers {
		if unpicked[at] = f.subject; f.standing().forgotten {
			delete(w.followers, at)
			delete(unpicked, at)
		}
	}
	for _, s := range subjects {
		delete(unpicked, s.key)
		if workload, is := s.workload(); is && !workload.Scheduled && w.followers[s.key] == nil {
			w.followers[s.key] = w.follow(ctx, s)
		}
	}
	if len(unpicked) == 0 {
		return subjects
	}
	for _, s := range unpicked {
		subjects = append(subjects, s)
	}
	slices.SortFunc(subjects, func(a, b subject) int { return w.inOrder(a.key, b.key) })
	return subjects
}

// findAll returns the findings of the subjects that are missing or have no pods. othersAreBusy
// means that the controller of one is still at work, and may yet make what another lacks.
func (w *wait) findAll(ctx context.Context, subjects []subject) (found map[key]podless.Finding, othersAreBusy bool, err error) {
	found, findings := map[key]podless.Finding{}, w.findings()
	for _, s := range subjects {
		if _, isWorkload := s.workload(); isWorkload || w.followers[s.key] != nil {
			continue
		}
		finding, err := findings.of(ctx, s)
		if err != nil {
			return nil, false, err
		}
		found[s.key] = finding
		othersAreBusy = othersAreBusy || finding.Slow && !finding.MayBeComing
	}
	return found, othersAreBusy, nil
}

// itemsAfterFailure gives each object that the wait has not decided what one look finds, so that no other problem is left out.
func (w *wait) itemsAfterFailure(ctx context.Context, last *pass) ([]Item, error) {
	undecided := slices.DeleteFunc(w.pick(ctx), func(s subject) bool { _, is := last.decided[s.key]; return is })
	looks, err := w.look(ctx, undecided, w.time.Began)
	if err != nil {
		return nil, err
	}
	maps.Copy(looks, last.decided)
	return w.sorted(looks), nil
}
