//go:build soak

package durable

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// tightLimits are within the noisy tenant's reach, and leave room for all that the other apps hold.
var tightLimits = []string{"--max-unfinished-jobs=100", "--max-finished-jobs=800"}

// noise is what the noisy tenant has brought about.
type noise struct {
	accepted, refused int
	first             client.Job
}

// makeNoise starts up to ten waits a second, from when begin is closed until stop is called.
// Half of them end at once and fill the finished jobs; the others last and fill the unfinished ones.
func makeNoise(app *rig.App, replicas []*rig.Podsvc, begin <-chan struct{}) (stop func() noise) {
	ctx, cancel := context.WithCancel(app.T.Context())
	done := make(chan noise)
	go func() {
		var made noise
		select {
		case <-begin:
		case <-ctx.Done():
		}
		for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
			wait := []client.PodWait{{For: "terminated"}, {For: "ready", Timeout: 30}}[rand.IntN(2)]
			callCtx, end := context.WithTimeout(ctx, time.Second)
			status, job, _ := replicas[rand.IntN(len(replicas))].Send(callCtx, app.Name, post("wait", wait), "")
			end()
			switch status {
			case http.StatusTooManyRequests:
				made.refused++
			case http.StatusAccepted:
				if made.accepted++; made.first.ID == "" {
					made.first = job
				}
			}
		}
		done <- made
	}()
	return func() noise { cancel(); return <-done }
}
