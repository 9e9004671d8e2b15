package logs

import (
	"flag"
	"testing"

	"go.uber.org/goleak"
)

// TestMain fixes the property tests' seed. -rapid.seed=0 picks a random one.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	goleak.VerifyTestMain(m)
}
