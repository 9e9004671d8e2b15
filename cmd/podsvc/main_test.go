package main

import (
	"strings"
	"testing"
)

func TestServeRefusesAFlagThatIsRepeatedWithAnotherValue(t *testing.T) {
	root := newRoot()
	root.SetArgs([]string{"serve", "--listen", "no port", "--job-ttl", "1h", "--job-ttl", "2h"})
	if err := root.Execute(); err == nil || !strings.Contains(err.Error(), "--job-ttl is given more than once") {
		t.Errorf("got %v", err)
	}
}
