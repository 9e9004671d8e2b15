//go:build soak

package durable

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/podsvc/podsvc/test/rig"
)

// upgrade replaces the replicas' binary once it is due. The disturbances go on between the replicas.
type upgrade struct {
	binary string
	due    atomic.Bool
	// done is closed when all replicas run the binary.
	done     chan struct{}
	replaced int
}

func (u *upgrade) isDone() bool {
	select {
	case <-u.done:
		return true
	default:
		return false
	}
}

// step replaces the next replica, or returns at once if none is to be now.
func (u *upgrade) step(replicas []*rig.Podsvc) error {
	if !u.due.Load() || u.isDone() || rand.IntN(2) == 0 {
		return nil
	}
	next := replicas[u.replaced]
	next.Process.Terminate(rig.WaitLimit)
	err := next.RestartAs(u.binary)
	if u.replaced++; u.replaced == len(replicas) {
		close(u.done)
	}
	return err
}

// disturb kills, stops and pauses replicas and cuts them off from the API server,
// at random, until calm is called. That returns how often each was done.
func disturb(t *testing.T, replicas []*rig.Podsvc, proxy *rig.Proxy, usual rig.Intercept, upgrade *upgrade) (calm func() map[string]int) {
	ctx, stop := context.WithCancel(t.Context())
	pause := func(least, most time.Duration) {
		select {
		case <-ctx.Done():
		case <-time.After(least + rand.N(most-least)):
		}
	}
	// Times reach beyond the Lease's 15 s, so that the other replica takes over.
	disturbances := []struct {
		name string
		do   func(*rig.Podsvc) error
	}{
		{"kills", func(p *rig.Podsvc) error { return p.Restart() }},
		{"kills", func(p *rig.Podsvc) error { return p.Restart() }},
		{"kills with a late restart", func(p *rig.Podsvc) error { p.Process.Kill(); pause(0, 25*time.Second); return p.Restart() }},
		{"SIGTERMs", func(p *rig.Podsvc) error { p.Process.Terminate(rig.WaitLimit); return p.Restart() }},
		{"pauses", func(p *rig.Podsvc) error {
			_ = syscall.Kill(p.PID, syscall.SIGSTOP) // If it has ended, so will the next call fail.
			pause(0, 25*time.Second)
			return syscall.Kill(p.PID, syscall.SIGCONT)
		}},
		{"outages", func(*rig.Podsvc) error {
			proxy.Set(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
			proxy.Disconnect()
			pause(time.Second, 15*time.Second)
			proxy.Set(usual)
			return nil
		}},
	}

	proxy.Set(usual)
	done := make(chan map[string]int)
	go func() {
		counts := map[string]int{}
		for pause(time.Second, 8*time.Second); ctx.Err() == nil; pause(time.Second, 8*time.Second) {
			victim := replicas[rand.IntN(len(replicas))]
			if leader := slices.IndexFunc(replicas, (*rig.Podsvc).Leads); leader >= 0 && rand.IntN(3) > 0 {
				victim = replicas[leader]
			}
			d := disturbances[rand.IntN(len(disturbances))]
			if err := victim.Process.Err(); err != nil {
				t.Error(err)
			}
			if err := errors.Join(d.do(victim), upgrade.step(replicas)); err != nil {
				t.Error(err)
			}
			counts[d.name]++
		}
		proxy.Set(nil)
		done <- counts
	}()
	return func() map[string]int { stop(); return <-done }
}
