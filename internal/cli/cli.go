// Package cli holds the verbs of the command line. A verb binds its flags to a struct of options, whose run
// method calls podsvc through the Go client, or the cluster through package check, and shows the answer.
package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/cli/remote"
)

// system is what the verbs need of the world, beside their command's standard streams.
type system struct {
	getenv         func(string) string
	connectPodsvc  func(remote.Config) (*client.Retrier, error)
	connectCluster func(*rest.Config) (cluster, error)
}

// AddVerbs adds all verbs to the root command. Give their errors to Report.
// Add any other verb first, so that the rule for repeated flags holds for it too.
func AddVerbs(root *cobra.Command) {
	addVerbs(root, system{getenv: os.Getenv, connectPodsvc: remote.Connect, connectCluster: connectCluster})
}

func addVerbs(root *cobra.Command, sys system) {
	group := func(id, title string, verbs ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, verb := range verbs {
			verb.GroupID = id
			root.AddCommand(verb)
		}
	}
	group("change", "Change an app:", newRelease(sys), newConfig(sys), newRollback(sys), newScale(sys), newRestart(sys), newRun(sys), newTerminate(sys))
	group("look", "Look at apps and jobs:", newStatus(sys), newPods(sys), newLogs(sys), newReleases(sys), newDiff(sys), newJobs(sys), newJob(sys), newCancel(sys))
	group("check", "With no podsvc server:", newCheck(sys))
	refuseRepeatedFlags(root)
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
