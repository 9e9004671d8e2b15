package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/internal/check"
	"github.com/podsvc/podsvc/internal/cli/display"
	"github.com/podsvc/podsvc/internal/judge"
)

// checkFlags are those of podsvc check.
type checkFlags struct {
	kubeconfig, context, namespace string
	allNamespaces, wait            bool
	timeout, watch                 time.Duration
	output                         string
	sys                            system
}

func newCheck(sys system) *cobra.Command {
	f := checkFlags{sys: sys}
	cmd := &cobra.Command{
		Use:   "check [KIND/NAME]",
		Short: "Say why any workload of a cluster is unwell, or wait for its rollout",
		Long: "Say how Deployments, StatefulSets, DaemonSets, Jobs and bare pods stand, whoever has made them.\n" +
			"It reads the cluster of your kubeconfig, and never writes. The exit code is 1 if one is degraded or down.",
		Example: `  podsvc check -n shop
  podsvc check sts/db
  helm upgrade shop ./chart && podsvc check deployment/shop --wait --watch 30s`,
		Args: arguments(0, 2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return f.complete(cmd.Context(), args, typed)
		},
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, then in-cluster)")
	flags.StringVar(&f.context, "context", "", "kubeconfig context (default: the current one)")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "the namespace (default: $PODSVC_NAMESPACE, then the context's)")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in all namespaces")
	flags.BoolVar(&f.wait, "wait", false, "wait for the verdict on a Deployment's current rollout")
	flags.DurationVar(&f.timeout, "timeout", 0, "with --wait, the most time that the rollout gets (default: 2m for each batch of pods, and what its probes need)")
	flags.DurationVar(&f.watch, "watch", 0, "with --wait, how long the pods must then stay up and ready")
	addOutputFlag(cmd, &f.output)
	for _, name := range []string{"namespace", "context", "timeout", "watch"} {
		_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	}
	return cmd
}

func (f *checkFlags) run(cmd *cobra.Command, args []string) error {
	console, err := f.sys.newConsole(cmd, f.output)
	if err != nil {
		return err
	}
	target, err := check.ParseTarget(strings.Join(args, "/"))
	switch {
	case err != nil:
		return err
	case f.wait && (target.Kind != check.Deployment || target.Name == ""):
		return errors.New("--wait needs one Deployment, as in: podsvc check deployment/web --wait")
	case !f.wait && (f.timeout != 0 || f.watch != 0):
		return errors.New("--timeout and --watch need --wait")
	case f.timeout < 0 || f.watch < 0:
		return errors.New("--timeout and --watch must not be negative")
	case f.allNamespaces && target.Name != "":
		return errors.New("a name needs one namespace; pass -n in place of -A")
	}
	cluster, err := f.connect(&target)
	if err != nil {
		return err
	}
	var report check.Report
	if f.wait {
		say := func(line string) { console.log.Say("%s %s", time.Now().Format(time.TimeOnly), line) }
		report, err = cluster.Wait(cmd.Context(), target, check.WaitOptions{Timeout: f.timeout, Watch: f.watch, Say: say})
	} else {
		report, err = cluster.Look(cmd.Context(), target)
	}
	if err != nil {
		return err
	}
	return f.show(console, target, report)
}

// connect finds the cluster as kubectl does, and sets the target's namespace.
func (f *checkFlags) connect(target *check.Target) (*check.Cluster, error) {
	klog.SetLogger(logr.Discard()) // What matters of client-go's errors is in the report.
	namespace := cmp.Or(f.namespace, strings.TrimSpace(os.Getenv("PODSVC_NAMESPACE")))
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, fmt.Errorf("%q is not the name of a namespace; check --namespace and PODSVC_NAMESPACE", namespace)
	}
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{CurrentContext: f.context}
	rules.ExplicitPath, overrides.Context.Namespace = f.kubeconfig, namespace
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if err == nil && !f.allNamespaces {
		target.Namespace, _, err = kubeconfig.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return check.Connect(config)
}

func (f *checkFlags) show(c *console, target check.Target, report check.Report) error {
	items := each(report.Items, func(item check.Item) display.Workload {
		return display.Workload{
			Namespace: item.Namespace, Kind: string(item.Kind), Name: item.Name,
			Health: client.Health(item.Health), Desired: item.Desired, Ready: item.Ready, Problem: clientFailure(item.Problem),
		}
	})
	err := c.answer(map[string]any{"items": items, "unseen": append([]string{}, report.Unseen...)}, func() {
		if len(items) > 0 {
			c.out.Workloads(items, f.allNamespaces)
		} else {
			c.log.Say("There are no such workloads in %s.", cmp.Or(target.Namespace, "any namespace"))
		}
		for _, unseen := range report.Unseen {
			c.log.Say("warning: %s", unseen)
		}
	})
	if err == nil && slices.ContainsFunc(items, func(item display.Workload) bool { return isUnwell(item.Health) }) {
		return exitCode(exitFailed)
	}
	return err
}

func clientFailure(f *judge.Failure) *client.Failure {
	if f == nil {
		return nil
	}
	return &client.Failure{
		Reason: f.Reason, Message: f.Message, Hint: f.Hint, Pod: f.Pod, Container: f.Container, ExitCode: f.ExitCode, LogTail: f.LogTail,
		Events: each(f.Events, func(e judge.Event) client.Event {
			return client.Event{Time: e.Time, Type: e.Type, Reason: e.Reason, Message: e.Message, Count: e.Count}
		}),
	}
}

// complete offers the kinds, and after one of them the names.
func (f *checkFlags) complete(ctx context.Context, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	kind, _, hasKind := strings.Cut(typed, "/")
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if !hasKind {
		return each(check.Kinds(), func(kind check.Kind) string { return strings.ToLower(string(kind)) + "/" }),
			cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	var report check.Report
	if target, err := check.ParseTarget(kind); err == nil {
		if cluster, err := f.connect(&target); err == nil {
			report, _ = cluster.Look(ctx, target) // Without an answer there is nothing to offer.
		}
	}
	return each(report.Items, func(item check.Item) string { return kind + "/" + item.Name }), cobra.ShellCompDirectiveNoFileComp
}
