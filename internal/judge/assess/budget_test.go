package assess

import (
	"math"
	"testing"
	"time"
)

func TestAHugeBudgetDoesNotWrapAround(t *testing.T) {
	if total := (TimeBudget{Timeout: math.MaxInt32 * time.Second, StartupProbe: longestWait, Batches: 5000}).Total(); total < 24*time.Hour {
		t.Errorf("got %s", total)
	}
}
