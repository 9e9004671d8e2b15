package jobs

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Cursor is a place in the list of jobs. The zero value is its start.
type Cursor struct{ before uint64 }

const cursorPrefix = "c"

// ParseCursor reads what Cursor.String wrote.
func ParseCursor(text string) (Cursor, error) {
	if text == "" {
		return Cursor{}, nil
	}
	before, err := strconv.ParseUint(strings.TrimPrefix(text, cursorPrefix), 36, 64)
	if cursor := (Cursor{before}); err == nil && cursor.String() == text {
		return cursor, nil
	}
	return Cursor{}, errors.New("must be the next_cursor of an earlier page")
}

// String returns the cursor as text that is safe in a URL; "" for the zero value.
func (c Cursor) String() string {
	if c.before == 0 {
		return ""
	}
	return cursorPrefix + strconv.FormatUint(c.before, 36)
}

// Filter selects jobs. A zero field selects all.
type Filter struct {
	Namespace, Target, Kind string
	Statuses                []Status
	Limit                   int
	Cursor                  Cursor
	// Visible says whether the caller may see a namespace's jobs. It is asked at
	// most once for each, and may block.
	Visible func(namespace string) bool
}

// Page is part of the list of jobs. Next is zero on the last page.
type Page struct {
	Items []*Record
	Next  Cursor
}

// List returns jobs without their logs and evidence, newest first. Jobs that
// come or go between two pages make no other job repeat or go missing.
func (s *Service) List(filter Filter) Page {
	records := s.index.where(filter.matches)
	slices.SortFunc(records, func(a, b *Record) int { return cmp.Compare(b.Order, a.Order) })

	var page Page
	visible := map[string]bool{}
	for _, record := range records {
		if _, asked := visible[record.Namespace]; !asked {
			visible[record.Namespace] = filter.Visible == nil || filter.Visible(record.Namespace)
		}
		if record = s.shown(record); !visible[record.Namespace] || !filter.hasStatus(record.Status) {
			continue
		}
		if filter.Limit > 0 && len(page.Items) == filter.Limit {
			page.Next = Cursor{page.Items[len(page.Items)-1].Order}
			break
		}
		page.Items = append(page.Items, record.withoutDetails())
	}
	return page
}

func (f Filter) hasStatus(status Status) bool {
	return len(f.Statuses) == 0 || slices.Contains(f.Statuses, status)
}

// matches lets in a queued job that may yet be shown as running.
func (f Filter) matches(r *Record) bool {
	return (f.Namespace == "" || f.Namespace == r.Namespace) &&
		(f.Target == "" || f.Target == r.Target) &&
		(f.Kind == "" || f.Kind == r.Kind) &&
		(f.hasStatus(r.Status) || r.Status == Queued && f.hasStatus(Running)) &&
		(f.Cursor.before == 0 || r.Order < f.Cursor.before)
}
