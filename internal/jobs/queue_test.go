package jobs

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestQueuesAgreeWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		records := make([]*Record, rapid.IntRange(1, 20).Draw(t, "count"))
		for i := range records {
			records[i] = &Record{
				ID: fmt.Sprint("job-", i), Order: uint64(i + 1),
				Namespace: rapid.SampledFrom([]string{"shop", "blog"}).Draw(t, "namespace"),
				Lock:      &Lock{Name: rapid.SampledFrom([]string{"web", "worker", ""}).Draw(t, "lock")},
			}
		}
		q, queued := queues{}, map[*Record]bool{}
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(records)-1)).Draw(t, "toggles") {
			if queued[records[i]] = !queued[records[i]]; queued[records[i]] {
				q.count(records[i], +1)
			} else {
				q.count(records[i], -1)
			}
		}

		for i, record := range records {
			var want []ticket
			clashes := func(other *Record) bool {
				sameLock := other.Lock.Name == record.Lock.Name || other.Lock.Name == "" || record.Lock.Name == ""
				return queued[other] && other.Namespace == record.Namespace && sameLock
			}
			var behind string
			if at := slices.IndexFunc(records[i+1:], clashes); at >= 0 {
				behind = records[i+1+at].ID
			}
			if got := append(q.behind(record), ticket{})[0].id; got != behind {
				t.Fatalf("behind %s is %q, want %q", record.ID, got, behind)
			}
			for _, other := range slices.Backward(records[:i]) {
				if clashes(other) {
					want = append(want, ticket{other.Order, other.ID})
				}
			}
			if got := q.ahead(record.Namespace, *record.Lock, record.Order); !slices.Equal(got, want) {
				t.Fatalf("ahead of %s are %v, want %v", record.ID, got, want)
			}
			if got, want := q.directlyAhead(record), append(want, ticket{})[0].id; got != want {
				t.Fatalf("%s waits for %q, want %q", record.ID, got, want)
			}
		}

		for record, is := range queued {
			if is {
				q.count(record, -1)
			}
		}
		if len(q) != 0 {
			t.Fatalf("empty queues hold %v", q)
		}
	})
}
