// Command podsvc deploys, scales, runs and terminates an app's pods over REST, and is its own command-line client.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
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
	// Under this name, kubectl finds it as a plugin.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-podsvc") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl podsvc"}
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newServe(), newVersion())
	cli.AddVerbs(root)
	return root
}

// version is set by the linker in the builds that are published.
var version string

// buildVersion falls back on what the go command recorded: a module's version,
// or one made from the commit.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "podsvc %s (%s, %s/%s)\n", buildVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
