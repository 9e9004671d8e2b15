package diagnose

import (
	"flag"
	"os"
	"testing"
)

// TestMain fixes the property tests' seed. -rapid.seed=0 picks a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}
