// Command tool prints the path of each program named, such as kubectl, helm or
// golangci-lint. It fetches a pinned version of any that is not on PATH.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/podsvc/podsvc/test/cluster/internal/tools"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "tool:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	if len(names) == 0 {
		return errors.New("name one or more programs, such as kubectl, helm or golangci-lint")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	finder, err := tools.New(os.Stderr)
	if err != nil {
		return err
	}
	for _, name := range names {
		path, err := finder.Find(ctx, name)
		if err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}
