package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/podsvc/podsvc/internal/check"
)

// cluster judges objects. *check.Cluster is one.
type cluster interface {
	Look(context.Context, check.Target) (check.Report, error)
	Names(context.Context, check.Target) ([]string, error)
	Wait(context.Context, check.Target, check.WaitOptions) (check.Report, error)
}

func connectCluster(config *rest.Config) (cluster, error) {
	klog.SetLogger(logr.Discard()) // What matters of client-go's errors is in the report.
	return check.Connect(config)
}

// clusterOptions are kubectl's flags for finding a cluster and a namespace. They are not cli-runtime's
// ConfigFlags, which with no kubeconfig call localhost:8080, where podsvc itself listens by default.
type clusterOptions struct {
	kubeconfig, context, namespace string
	allNamespaces                  bool
}

func (o *clusterOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, then in-cluster)")
	flags.StringVar(&o.context, "context", "", "kubeconfig context (default: the current one)")
	flags.StringVarP(&o.namespace, "namespace", "n", "", "the namespace (default: $PODSVC_NAMESPACE, then the context's)")
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "look in all namespaces")
}

// connect finds the cluster as kubectl does, and sets the target's namespace.
func (o *clusterOptions) connect(sys system, target *check.Target) (cluster, error) {
	namespace := cmp.Or(o.namespace, strings.TrimSpace(sys.getenv("PODSVC_NAMESPACE")))
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return nil, fmt.Errorf("%q is not the name of a namespace; check --namespace and PODSVC_NAMESPACE", namespace)
	}
	rules, overrides := clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{CurrentContext: o.context}
	rules.ExplicitPath, overrides.Context.Namespace = o.kubeconfig, namespace
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides)
	config, err := kubeconfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: pass --kubeconfig, set KUBECONFIG, or run in a pod")
	}
	if target.AllNamespaces = o.allNamespaces; err == nil && !o.allNamespaces {
		target.Namespace, _, err = kubeconfig.Namespace()
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return sys.connectCluster(config)
}
