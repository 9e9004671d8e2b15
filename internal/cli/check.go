package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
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
	sys              system
	files            []string
	wait             bool
	timeout, watch   time.Duration
	selector, output string
}

func newCheck(sys system) *cobra.Command {
	o := checkOptions{sys: sys}
	cmd := &cobra.Command{
		Use:   "check [KIND[/NAME] ...]",
		Short: "Say whether what helm or kubectl has applied works, and if not, why",
		Long: "Say how objects of any kind stand, whoever has made them. With nothing named, it is the whole namespace.\n" +
			"It reads the cluster of your kubeconfig, and never writes. The exit code is 0 if all are well and have settled,\n" +
			"1 if one is degraded or down, and 4 if none is but one is still rolling or running.",
		Example: `  podsvc check -n shop
  podsvc check sts/db svc/db
  kubectl apply -f manifests && podsvc check -f manifests --wait
  helm upgrade shop ./chart && helm get manifest shop | podsvc check -f - --wait --watch 30s`,
		ValidArgsFunction: o.complete,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	o.addFlags(cmd)
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "check the objects in this file or folder of manifests, or - for standard input; may be repeated")
	flags.StringVarP(&o.selector, "selector", "l", "", "check only the objects with these labels, as in app=shop")
	flags.BoolVar(&o.wait, "wait", false, "wait until all have settled, or one has failed")
	flags.DurationVar(&o.timeout, "timeout", 0, "with --wait, the most time that they get (default: 2m for each batch of pods and what its probes need; 20m for a Job)")
	flags.DurationVar(&o.watch, "watch", 0, "with --wait, how long the pods must then stay up and ready")
	addOutputFlag(cmd, &o.output)
	for _, name := range []string{"namespace", "context", "selector", "timeout", "watch"} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	}
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, args []string) error {
	console, err := o.sys.newConsole(cmd, o.output)
	if err != nil {
		return err
	}
	named, err := check.ParseArguments(args)
	switch {
	case err != nil:
		return err
	case !o.wait && (o.timeout != 0 || o.watch != 0):
		return errors.New("--timeout and --watch need --wait")
	case o.timeout < 0 || o.watch < 0:
		return errors.New("--timeout and --watch must not be negative")
	}
	inFiles, err := console.readManifests(cmd.Context(), o.files)
	if err != nil {
		return err
	}
	target := check.Target{Refs: append(named, inFiles...), Selector: o.selector}
	cluster, err := o.connect(o.sys, &target)
	if err != nil {
		return err
	}
	var report check.Report
	if o.wait {
		report, err = o.waitFor(cmd.Context(), cluster, target, console.log.CheckProgress(o.allNamespaces))
	} else {
		report, err = cluster.Look(cmd.Context(), target)
	}
	if err != nil {
		return err
	}
	return o.show(console, target, report)
}

func (o *checkOptions) waitFor(ctx context.Context, cluster cluster, target check.Target, progress *display.CheckProgress) (check.Report, error) {
	defer progress.Close()
	return cluster.Wait(ctx, target, check.WaitOptions{
		Timeout: o.timeout, Watch: o.watch,
		Say:  func(about check.Item, line string) { progress.Say(shownItem(about), line) },
		Show: func(items []check.Item) { progress.Show(each(items, shownItem)) },
	})
}

func shownItem(item check.Item) display.Item {
	return display.Item{
		Namespace: item.Namespace, Kind: item.Kind, Name: item.Name, Health: string(item.Health), Desired: item.Desired, Ready: item.Ready,
		Problem: asAnswer(item.Problem), WaitingFor: item.WaitingFor,
		Warnings: each(item.Warnings, func(w judge.Warning) display.Warning { return display.Warning{Reason: w.Reason, Message: w.Message} }),
	}
}

func (o *checkOptions) show(c *console, target check.Target, report check.Report) error {
	items := each(report.Items, shownItem)
	err := c.answer(map[string]any{"items": items, "unseen": append([]string{}, report.Unseen...)}, func() {
		if len(items) > 0 {
			c.out.Items(items, o.allNamespaces)
		} else if len(report.Unseen) == 0 {
			c.log.Say("There are no such workloads in %s.", cmp.Or(target.Namespace, "any namespace"))
		}
		for _, unseen := range report.Unseen {
			c.log.Say("warning: %s", unseen)
		}
	})
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(report.Items, check.Item.Unwell):
		return exitCode(exitFailed)
	case slices.ContainsFunc(report.Items, check.Item.Unsettled):
		return exitCode(exitUnsettled)
	default:
		return nil
	}
}

// asAnswer returns a failure, which may be nil, as podsvc would answer with it. Its JSON has the names of the API's fields.
func asAnswer(failure *judge.Failure) *client.Failure {
	answer := &client.Failure{Events: []client.Event{}}
	_ = json.Unmarshal(spec.Encode(failure), &answer) // What has just been encoded always decodes.
	return answer
}

// complete offers the kinds, and after one of them the names.
func (o *checkOptions) complete(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	kind, _, hasKind := strings.Cut(typed, "/")
	if !hasKind {
		return each(check.KindNames(), func(kind string) string { return kind + "/" }), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	var names []string
	target := check.Target{Refs: []check.Ref{{Kind: kind}}}
	if cluster, err := o.connect(o.sys, &target); err == nil {
		names, _ = cluster.Names(ctx, target) // Without an answer there is nothing to offer.
	}
	return each(names, func(name string) string { return kind + "/" + name }), cobra.ShellCompDirectiveNoFileComp
}
