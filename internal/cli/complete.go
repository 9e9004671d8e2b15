package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
)

// completionTimeout keeps the shell from hanging on a podsvc that is not there.
const completionTimeout = 2 * time.Second

// choices asks podsvc for the words that may stand at some place of a command line.
type choices func(context.Context, *session) ([]string, error)

func completing(list choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (words []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		cmd.SetErr(io.Discard)
		_ = cmd.Flags().Set("retry-for", "0")
		if s, err := newSession(cmd, 0); err == nil {
			words, _ = list(ctx, s) // Without an answer there is nothing to offer.
		}
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// completingOne is completing for a verb's only argument.
func completingOne(list choices) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completing(list)(cmd, args, typed)
	}
}

func completingTypeAndCount(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	types, directive := completingOne(processTypes)(cmd, args, typed)
	return each(types, func(name string) string { return name + "=" }), directive | cobra.ShellCompDirectiveNoSpace
}

func appNames(ctx context.Context, s *session) ([]string, error) {
	apps, _, err := s.apps(ctx)
	return each(apps, func(app client.AppStatus) string { return app.Namespace }), err
}

func processTypes(ctx context.Context, s *session) ([]string, error) {
	app, err := s.status(ctx)
	return each(app.Value.Processes, func(process client.ProcessStatus) string { return process.AppType }), err
}

func releaseVersions(ctx context.Context, s *session) ([]string, error) {
	list, err := s.releases(ctx)
	return each(list.Value.Items, func(release client.PastRelease) string { return release.Version }), err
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
