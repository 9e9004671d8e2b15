// Package cli holds the verbs of the command line. A verb reads its flags, calls podsvc
// through package remote or the cluster through package check, and shows the answer.
package cli

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/podsvc/podsvc/internal/cli/display"
)

// AddVerbs adds all verbs to the root command. Give their errors to Report.
// Add any other verb first, so that the rule for repeated flags holds for it too.
func AddVerbs(root *cobra.Command) {
	group := func(id, title string, verbs ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, verb := range verbs {
			verb.GroupID = id
			root.AddCommand(verb)
		}
	}
	group("change", "Change an app:", newRelease(), newRollback(), newScale(), newRestart(), newRun())
	group("look", "Look at apps and jobs:", newStatus(), newLogs(), newReleases(), newJobs(), newJob(), newCancel())
	group("check", "With no podsvc server:", newCheck())
	refuseRepeatedFlags(root)
}

// console is where a verb writes: its answer to out, and progress and errors to log.
type console struct {
	stdout   io.Writer
	out, log *display.Screen
	json     bool
}

func addOutputFlag(cmd *cobra.Command) {
	cmd.Flags().StringP("output", "o", "text", "text or json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
}

func newConsole(cmd *cobra.Command) (*console, error) {
	format, _ := cmd.Flags().GetString("output")
	if format != "text" && format != "json" {
		return nil, errors.New("--output must be text or json")
	}
	c := &console{stdout: cmd.OutOrStdout(), json: format == "json"}
	progress := cmd.ErrOrStderr()
	if c.json {
		progress = io.Discard
	}
	c.out, c.log = display.NewScreen(c.stdout, os.Getenv), display.NewScreen(progress, os.Getenv)
	return c, nil
}

// answer writes value as JSON, or else calls show.
func (c *console) answer(value any, show func()) error {
	if c.json {
		return display.JSON(c.stdout, value, "  ")
	}
	show()
	return nil
}

// arguments is a cobra.PositionalArgs that takes from least to most arguments, or any more if most is negative.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most || len(args) > 0 && args[0] == "" {
			return errors.New("the arguments are wrong; usage: " + cmd.UseLine())
		}
		return nil
	}
}

// isSet reports whether a flag has been passed.
func isSet(flags *pflag.FlagSet, name string) bool { return flags.Lookup(name).Changed }
