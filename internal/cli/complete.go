package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
)

// completionTimeout keeps the shell from hanging on a podsvc that is not there.
const completionTimeout = 2 * time.Second

// choices asks podsvc for the words that may stand at some place of a command line.
type choices func(context.Context, *session) ([]string, error)

// complete offers a flag's choices.
func (c *connection) complete(list choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (words []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		if s, err := c.open(cmd); err == nil {
			s.podsvc.RetryFor, s.podsvc.FirstRetryFor = 0, 0
			words, _ = list(ctx, s) // Without an answer there is nothing to offer.
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeArgument offers the choices for a verb's only argument.
func (c *connection) completeArgument(list choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return c.complete(list)(cmd, args, typed)
	}
}

func (c *connection) completeTypeAndCount(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	types, directive := c.complete(processTypes)(cmd, args, typed)
	return each(types, func(name string) string { return name + "=" }), directive | cobra.ShellCompDirectiveNoSpace
}

func appNames(ctx context.Context, s *session) ([]string, error) {
	apps, err := s.apps(ctx)
	return each(apps, func(app verbatim[client.AppStatus]) string { return app.Value.Namespace }), err
}

func processTypes(ctx context.Context, s *session) ([]string, error) {
	app, err := s.status(ctx)
	return each(app.Value.Processes, func(process client.ProcessStatus) string { return process.AppType }), err
}

func releaseVersions(ctx context.Context, s *session) ([]string, error) {
	list, err := s.releases(ctx)
	return each(list.Value.Items, func(release client.PastRelease) string { return release.Version }), err
}

func variableNames(ctx context.Context, s *session) ([]string, error) {
	config, err := s.config(ctx)
	return each(config.Value.Items, func(variable client.Variable) string { return variable.Name }), err
}

func jobIDs(statuses ...client.JobStatus) choices {
	return func(ctx context.Context, s *session) ([]string, error) {
		list, err := s.jobs(ctx, client.ListJobsParams{Namespace: s.app, Status: statuses, Limit: 20})
		return each(list.Value.Items, func(job client.Job) string {
			return cobra.CompletionWithDesc(job.ID, job.Kind+" "+job.Namespace+", "+string(job.Status))
		}), err
	}
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
