package jobs

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func listOf(records ...*Record) *Service {
	s := &Service{index: newIndex(func(string) {}, func(*Record, int) {})}
	for i, record := range records {
		record.Order, record.Revision = uint64(i+1), uint64(i+1)
		s.index.Put(record)
	}
	return s
}

func idsOf(page Page) (ids []string) {
	for _, record := range page.Items {
		ids = append(ids, record.ID)
	}
	return ids
}

func TestListFilters(t *testing.T) {
	s := listOf(
		&Record{ID: "a", Namespace: "shop", Target: "web", Kind: "deploy", Status: Failed},
		&Record{ID: "b", Namespace: "blog", Target: "web", Kind: "scale", Status: Succeeded},
		&Record{ID: "c", Namespace: "shop", Target: "cron", Kind: "deploy", Status: Running, Log: []Line{{}}, Input: []byte("1")},
	)
	for want, filter := range map[string]Filter{
		"[c b a]": {},
		"[c a]":   {Namespace: "shop"},
		"[b a]":   {Target: "web"},
		"[b]":     {Kind: "scale"},
		"[c b]":   {Statuses: []Status{Running, Succeeded}},
		"[a]":     {Kind: "deploy", Target: "web", Limit: 1},
	} {
		if page := s.List(filter); fmt.Sprint(idsOf(page)) != want || page.Next != (Cursor{}) {
			t.Errorf("%+v gave %v and cursor %q, want %s", filter, idsOf(page), page.Next, want)
		}
	}
	if item := s.List(Filter{}).Items[0]; item.Log != nil || item.Input != nil {
		t.Errorf("an item has its log or input: %+v", item)
	}

	asked := map[string]int{}
	page := s.List(Filter{Limit: 1, Visible: func(namespace string) bool { asked[namespace]++; return namespace == "blog" }})
	if fmt.Sprint(idsOf(page)) != "[b]" || page.Next != (Cursor{}) || !maps.Equal(asked, map[string]int{"shop": 1, "blog": 1}) {
		t.Errorf("got %v and cursor %q after asking %v", idsOf(page), page.Next, asked)
	}
}

func TestPagesShowEachLastingJobOnceWhileOthersComeAndGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := make([]*Record, rapid.IntRange(1, 40).Draw(t, "count"))
		for i := range records {
			records[i] = &Record{ID: fmt.Sprintf("%03d", i), Status: Running}
		}
		s, revision := listOf(records...), uint64(len(records))
		filter := Filter{Limit: rapid.IntRange(1, 7).Draw(t, "limit")}

		var seen []string
		dropped := map[string]bool{}
		for {
			page := s.List(filter)
			seen = append(seen, idsOf(page)...)
			if page.Next == (Cursor{}) {
				break
			}
			var err error
			if filter.Cursor, err = ParseCursor(page.Next.String()); err != nil || len(page.Items) != filter.Limit {
				t.Fatalf("a page of %d has cursor %q: %v", len(page.Items), page.Next, err)
			}

			revision++
			other := *rapid.SampledFrom(records).Draw(t, "other")
			other.Revision, other.Status = revision, Succeeded
			switch rapid.SampledFrom([]string{"finish", "drop", "add"}).Draw(t, "change") {
			case "finish":
				s.index.Put(&other)
			case "drop":
				dropped[other.ID] = true
				s.index.Drop(&other)
			case "add":
				s.index.Put(&Record{ID: fmt.Sprintf("%03d", revision), Order: revision, Revision: revision, Status: Queued})
			}
		}

		for i := 1; i < len(seen); i++ {
			if seen[i] >= seen[i-1] {
				t.Fatalf("a job repeats, or is out of order: %v", seen)
			}
		}
		for _, record := range records {
			if !dropped[record.ID] && !slices.Contains(seen, record.ID) {
				t.Fatalf("%s is missing from %v", record.ID, seen)
			}
		}
	})
}

func TestCursorSurvivesAURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cursor := Cursor{rapid.Uint64().Draw(t, "order")}
		if got, err := ParseCursor(url.QueryEscape(cursor.String())); got != cursor || err != nil {
			t.Fatalf("%q came back as %q, %v", cursor, got, err)
		}
	})
}

func FuzzParseCursor(f *testing.F) {
	for _, seed := range []string{"", "c", "c0", "c1", "c01", "cA", "1", "c-1", "c+1", "cc", "c3w5e11264sgsf", "c3w5e11264sgsg", "c1\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cursor, err := ParseCursor(text)
		if err == nil && cursor.String() != text || err != nil && cursor != (Cursor{}) {
			t.Fatalf("%q gave %q, %v", text, cursor, err)
		}
	})
}
