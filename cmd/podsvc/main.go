// Command podsvc deploys, scales, runs and terminates an app's pods over REST, and is its own command-line client.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/internal/cli"
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // It is under nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// After the first signal, a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	switch cmd, err := newRoot().ExecuteContextC(ctx); {
	case err == nil:
	case cmd.Name() == "serve" || cmd.Name() == "version":
		fmt.Fprintln(os.Stderr, "podsvc:", err)
		os.Exit(1)
	default:
		os.Exit(cli.Report(os.Stderr, err))
	}
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "podsvc",
		Short:         "Release, scale, run and terminate an app's pods, with a verdict that names the cause",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newServe(), newVersion())
	cli.AddVerbs(root)
	return root
}
