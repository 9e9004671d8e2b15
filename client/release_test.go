package client

import (
	"encoding/json"
	"testing"
)

func TestAZeroThatTurnsSomethingOffIsSent(t *testing.T) {
	zero := new(int32(0))
	for want, request := range map[string]any{
		`{}`:                                Release{},
		`{"canary":{}}`:                     Release{Canary: &Canary{}},
		`{"canary":{"pods":0,"seconds":0}}`: Release{Canary: &Canary{Pods: zero, Seconds: zero}},
		`{"processes":{"web":{"drain_seconds":0}}}`: Release{Processes: map[string]Process{"web": {DrainSeconds: zero}}},
		`{"drain_seconds":0}`:                       Workload{DrainSeconds: zero},
	} {
		if got, err := json.Marshal(request); string(got) != want {
			t.Errorf("got %s, %v, want %s", got, err, want)
		}
	}
}
