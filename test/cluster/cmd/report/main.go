// Command report reads the output of "go test -json". It prints a line for each
// package, the output of each failure, and last the skipped tests with their
// reasons, which go test alone would hide. Under CI=true a skip is a failure.
package main

import (
	"fmt"
	"os"
)

func main() {
	if err := report(os.Stdin, os.Stdout, os.Getenv("CI") == "true"); err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
}
