package workload

import (
	"slices"
	"testing"
	"testing/synctest"
)

func TestNoSecretIsRemovedWhileRunsAreMakingTheirPods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, podsMade := &Cluster{}, make(chan struct{})
		var order []string
		note := func(what string) func() error {
			return func() error {
				order = append(order, what)
				return nil
			}
		}
		shop, blog := cluster.Writer("shop", "", nil), cluster.Writer("blog", "", nil)
		start := func(work func()) {
			go work()
			synctest.Wait()
		}
		start(func() { _ = shop.whileBorrowing(t.Context(), func() error { <-podsMade; return note("slow run")() }) })
		start(func() { _ = shop.whileBorrowing(t.Context(), note("quick run")) })
		start(func() { _ = shop.whileRemoving(t.Context(), note("removal")) })
		start(func() { _ = blog.whileRemoving(t.Context(), note("another app's removal")) })
		close(podsMade)
		synctest.Wait()
		if !slices.Equal(order, []string{"quick run", "another app's removal", "slow run", "removal"}) || len(cluster.envLocks.locks) > 0 {
			t.Errorf("the order is %q, and %d locks are left", order, len(cluster.envLocks.locks))
		}
	})
}
