package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/httpstream" //nolint:staticcheck // client-go's Upgrader has these types.
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
)

var (
	// ErrNotAttached means that an attach has not reached the container, so it may be tried again.
	ErrNotAttached = errors.New("cannot attach to the container")
	// ErrContainerEnded means that the container had ended before the streams were joined to it.
	ErrContainerEnded = errors.New("the container has ended")

	errNoStatus = errors.New("the node has closed the connection")
)

// containerEnded matches how containerd and CRI-O say that.
var containerEnded = regexp.MustCompile(`no running task found|container is in CONTAINER_EXITED state|container is not created or running`)

// AttachingClient is a clientset that can also attach to containers.
type AttachingClient struct {
	kubernetes.Interface
	// config lacks this package's transport. Any replica attaches, so the leader's fence does not
	// apply, and the answer comes from a node, whose clock is not the API server's.
	config *rest.Config
}

// Attach joins streams to a running container. It returns nil only if the node has reported that the attach is over.
//
// It speaks SPDY, since client-go gives a WebSocket up when a container leaves its input unread for a minute.
func (c *AttachingClient) Attach(ctx context.Context, namespace, pod, container string, streams remotecommand.StreamOptions) error {
	options := &corev1.PodAttachOptions{
		Container: container, Stdin: streams.Stdin != nil, Stdout: streams.Stdout != nil, Stderr: streams.Stderr != nil, TTY: streams.Tty,
	}
	url := c.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource("attach").
		VersionedParams(options, scheme.ParameterCodec).URL()
	transport, plain, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return err
	}
	upgrader := &strictUpgrader{Upgrader: plain}
	executor, err := remotecommand.NewSPDYExecutorRejectRedirects(transport, upgrader, http.MethodPost, url)
	if err != nil {
		return err
	}
	switch err := executor.StreamWithContext(ctx, streams); {
	case err != nil && containerEnded.MatchString(err.Error()):
		return ErrContainerEnded
	case err != nil && !upgrader.upgraded:
		return fmt.Errorf("%w: %w", ErrNotAttached, err)
	default:
		return err
	}
}

// strictUpgrader makes connections whose loss is an error. A node ends an attach with a status
// on the error stream, but client-go takes the end of that stream for a success even without one.
type strictUpgrader struct {
	spdy.Upgrader
	upgraded bool
}

func (u *strictUpgrader) NewConnection(response *http.Response) (httpstream.Connection, error) {
	connection, err := u.Upgrader.NewConnection(response)
	if err != nil {
		return nil, err
	}
	u.upgraded = true
	return strictConnection{connection}, nil
}

type strictConnection struct{ httpstream.Connection }

func (c strictConnection) CreateStream(headers http.Header) (httpstream.Stream, error) {
	stream, err := c.Connection.CreateStream(headers)
	if err == nil && headers.Get(corev1.StreamType) == corev1.StreamTypeError {
		return &statusStream{Stream: stream}, nil
	}
	return stream, err
}

// statusStream must not end empty.
type statusStream struct {
	httpstream.Stream
	size int
}

func (s *statusStream) Read(p []byte) (int, error) {
	n, err := s.Stream.Read(p)
	s.size += n
	if errors.Is(err, io.EOF) && s.size == 0 {
		return 0, errNoStatus
	}
	return n, err
}
