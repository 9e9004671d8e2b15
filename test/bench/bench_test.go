//go:build bench

// Package bench measures podsvc on a cluster of its own for each benchmark, and
// prints the figures of docs/performance.md. Run it with -benchtime 1x.
package bench

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// start returns a new cluster, so that no benchmark inherits another's objects.
func start(b testing.TB, node cluster.Node) *rig.Rig {
	r := rig.Must(rig.Start(b.Context(), node))(b)
	b.Cleanup(func() { _ = r.Stop() })
	return r
}

func say(format string, args ...any) { fmt.Printf("    "+format+"\n", args...) }

func must(b testing.TB, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// each calls do for 0 to n-1, from so many goroutines.
func each(b testing.TB, n, atOnce int, do func(i int) error) {
	b.Helper()
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	must(b, group.Wait())
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

func quantile[T cmp.Ordered](samples []T, q float64) T {
	return slices.Sorted(slices.Values(samples))[int(q*float64(len(samples)))]
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

const mib = 1 << 20
