// Package check says how any workload of a cluster stands, whoever has made it, with no job and no podsvc server.
// It only reads objects and sorts them by owner. All judging is done by package judge and those below it.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/judge/await"
	"github.com/podsvc/podsvc/internal/kube"
)

// ErrUnreachable means that the API server has given no answer.
var ErrUnreachable = errors.New("cannot reach the cluster")

// Item is how one workload stands.
type Item struct {
	Kind            Kind
	Namespace, Name string
	await.Verdict
}

// Report is an answer. Unseen says what could not be read, and so may be missing from it.
type Report struct {
	Items  []Item
	Unseen []string
}

// Cluster is the cluster that is checked.
type Cluster struct {
	client kubernetes.Interface
	link   *kube.Link
	config *rest.Config
}

// Connect makes no call.
func Connect(config *rest.Config) (*Cluster, error) {
	clients, err := kube.Connect(config, func(string, string) {})
	if err != nil {
		return nil, err
	}
	return &Cluster{client: clients.Apps, link: clients.Link, config: config}, nil
}

// clientOf returns a client for the lists of any API group that client-go knows.
func (c *Cluster) clientOf(version schema.GroupVersion) (rest.Interface, error) {
	config := rest.CopyConfig(c.config)
	config.GroupVersion, config.APIPath = &version, dynamic.LegacyAPIPathResolverFunc(version.WithKind(""))
	config.NegotiatedSerializer, config.ContentType = scheme.Codecs.WithoutConversion(), runtime.ContentTypeProtobuf
	config.Timeout, config.QPS, config.WarningHandlerWithContext = time.Minute, -1, rest.NoWarnings{}
	return rest.RESTClientFor(config)
}

func newItem(kind Kind, namespace, name string, verdict await.Verdict) Item {
	if verdict.Problem != nil {
		verdict.Problem.Hint = cmp.Or(verdict.Problem.ManifestHint, verdict.Problem.Hint)
	}
	return Item{kind, namespace, name, verdict}
}

// readError says what a failed read of something, such as "pods", means to the user.
func readError(ctx context.Context, what string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case apierrors.IsUnauthorized(err):
		return errors.New("the cluster does not accept your kubeconfig's credentials; sign in again")
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; a check needs the right to read %s, which the role \"view\" has", err, what)
	case kube.IsTransient(err):
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	default:
		return err
	}
}

// notFound says that a target is missing, or that its whole namespace is. It returns nil for a target with no name, in a namespace that may exist.
func (c *Cluster) notFound(ctx context.Context, target Target) error {
	if target.Namespace != "" {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		if _, err := c.client.CoreV1().Namespaces().Get(ctx, target.Namespace, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s does not exist", target.Namespace)
		}
	}
	if target.Name == "" {
		return nil
	}
	return fmt.Errorf("there is no %s %s in namespace %s; \"podsvc check -n %[3]s\" lists what is there", target.Kind, target.Name, target.Namespace)
}
