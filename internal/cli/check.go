package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/app/spec"
	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/internal/cli/display"
	"github.com/podsvc/podsvc/internal/judge"
)

type checkOptions struct {
	clusterOptions
	sys            system
	wait           bool
	timeout, watch time.Duration
	output         string
}

func newCheck(sys system) *cobra.Command {
	o := checkOptions{sys: sys}
	cmd := &cobra.Command{
		Use:   "check [KIND/NAME]",
		Short: "Say why any workload of a cluster is unwell, or wait for its rollout",
		Long: "Say how Deployments, StatefulSets, DaemonSets, Jobs and bare pods stand, whoever has made them.\n" +
			"It reads the cluster of your kubeconfig, and never writes. The exit code is 1 if one is degraded or down.",
		Example: `  podsvc check -n shop
  podsvc check sts/db
  helm upgrade shop ./chart && podsvc check deployment/shop --wait --watch 30s`,
		Args:              arguments(0, 2),
		ValidArgsFunction: o.complete,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	o.addFlags(cmd)
	flags.BoolVar(&o.wait, "wait", false, "wait for the verdict on a Deployment's current rollout")
	flags.DurationVar(&o.timeout, "timeout", 0, "with --wait, the most time that the rollout gets (default: 2m for each batch of pods, and what its probes need)")
	flags.DurationVar(&o.watch, "watch", 0, "with --wait, how long the pods must then stay up and ready")
	addOutputFlag(cmd, &o.output)
	for _, name := range []string{"namespace", "context", "timeout", "watch"} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	}
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, args []string) error {
	console, err := o.sys.newConsole(cmd, o.output)
	if err != nil {
		return err
	}
	target, err := check.ParseTarget(strings.Join(args, "/"))
	switch {
	case err != nil:
		return err
	case o.wait && (target.Kind != check.Deployment || target.Name == ""):
		return errors.New("--wait needs one Deployment, as in: podsvc check deployment/web --wait")
	case !o.wait && (o.timeout != 0 || o.watch != 0):
		return errors.New("--timeout and --watch need --wait")
	case o.timeout < 0 || o.watch < 0:
		return errors.New("--timeout and --watch must not be negative")
	case o.allNamespaces && target.Name != "":
		return errors.New("a name needs one namespace; pass -n in place of -A")
	}
	cluster, err := o.connect(o.sys, &target)
	if err != nil {
		return err
	}
	var report check.Report
	if o.wait {
		say := func(line string) { console.log.Say("%s %s", time.Now().Format(time.TimeOnly), line) }
		report, err = cluster.Wait(cmd.Context(), target, check.WaitOptions{Timeout: o.timeout, Watch: o.watch, Say: say})
	} else {
		report, err = cluster.Look(cmd.Context(), target)
	}
	if err != nil {
		return err
	}
	return o.show(console, target, report)
}

func (o *checkOptions) show(c *console, target check.Target, report check.Report) error {
	items := each(report.Items, func(item check.Item) display.Workload {
		return display.Workload{
			Namespace: item.Namespace, Kind: string(item.Kind), Name: item.Name,
			Health: client.Health(item.Health), Desired: item.Desired, Ready: item.Ready, Problem: asAnswer(item.Problem),
		}
	})
	err := c.answer(map[string]any{"items": items, "unseen": append([]string{}, report.Unseen...)}, func() {
		if len(items) > 0 {
			c.out.Workloads(items, o.allNamespaces)
		} else {
			c.log.Say("There are no such workloads in %s.", cmp.Or(target.Namespace, "any namespace"))
		}
		for _, unseen := range report.Unseen {
			c.log.Say("warning: %s", unseen)
		}
	})
	healths := each(items, func(item display.Workload) client.Health { return item.Health })
	return cmp.Or(err, failIfUnwell(healths...))
}

// asAnswer returns a failure, which may be nil, as podsvc would answer with it. Its JSON has the names of the API's fields.
func asAnswer(failure *judge.Failure) *client.Failure {
	answer := &client.Failure{Events: []client.Event{}}
	_ = json.Unmarshal(spec.Encode(failure), &answer) // What has just been encoded always decodes.
	return answer
}

// complete offers the kinds, and after one of them the names.
func (o *checkOptions) complete(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	kind, _, hasKind := strings.Cut(typed, "/")
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if !hasKind {
		return each(check.Kinds(), func(kind check.Kind) string { return strings.ToLower(string(kind)) + "/" }),
			cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	var report check.Report
	if target, err := check.ParseTarget(kind); err == nil {
		if cluster, err := o.connect(o.sys, &target); err == nil {
			report, _ = cluster.Look(ctx, target) // Without an answer there is nothing to offer.
		}
	}
	return each(report.Items, func(item check.Item) string { return kind + "/" + item.Name }), cobra.ShellCompDirectiveNoFileComp
}
