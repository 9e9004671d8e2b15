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

// tightLimits are within the noisy tenant's reach, and leave room for all that the other apps hold: about 600 jobs
// in the end, and up to 30 unfinished ones, which must fit in the reserve of a quarter.
var tightLimits = []string{"--max-unfinished-jobs=200", "--max-finished-jobs=750"}

// noise is what the noisy tenant has brought about.
type noise struct {
	accepted, refused int
	// first is the first of its jobs that end at once, and so the first to be removed.
	first client.Job
}

// makeNoise starts up to ten waits a second, from when begin is closed until stop is called.
// Three in four end at once and fill the finished jobs. The others fill the unfinished ones, and
// seldom end, since each disturbance moves their deadline.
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
			wait := client.PodWait{For: "terminated"}
			if rand.IntN(4) == 0 {
				wait = client.PodWait{For: "ready", Timeout: 30}
			}
			callCtx, end := context.WithTimeout(ctx, time.Second)
			status, job, _ := replicas[rand.IntN(len(replicas))].Send(callCtx, app.Name, post("wait", wait), "")
			end()
			switch status {
			case http.StatusTooManyRequests:
				made.refused++
			case http.StatusAccepted:
				made.accepted++
				if made.first.ID == "" && wait.For == "terminated" {
					made.first = job
				}
			}
		}
		done <- made
	}()
	return func() noise { cancel(); return <-done }
}
