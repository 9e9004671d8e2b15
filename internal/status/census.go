package status

import (
	"context"
	"time"

	"github.com/podsvc/podsvc/internal/judge/assess"
)

// Census is how the processes of all apps stand.
type Census struct {
	// Counts says how many have each health.
	Counts map[assess.Health]int
	// Unwell holds those that have a problem, by their namespace.
	Unwell map[string][]Process
}

// Census judges, from the cache alone, the processes in the namespaces that serves picks. Anyone may ask
// for the metrics, so a census is shared for a second, and must not be changed. serves must always be the same.
func (r *Reader) Census(ctx context.Context, serves func(namespace string) bool) Census {
	return share(ctx, &r.counts, struct{}{}, time.Second, func(ctx context.Context) Census {
		census := Census{map[assess.Health]int{}, map[string][]Process{}}
		for app := range r.Apps(ctx, "") {
			if !serves(app.Namespace) {
				continue
			}
			for _, process := range app.Processes {
				census.Counts[process.Health]++
				if process.Problem != nil {
					census.Unwell[app.Namespace] = append(census.Unwell[app.Namespace], process)
				}
			}
		}
		return census
	})
}
