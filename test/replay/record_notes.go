package replay

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/kube"
)

// notes gathers the steps of a recording as they are seen, in no order.
type notes struct {
	// trim drops what is not kept of an object.
	trim func(*unstructured.Unstructured)

	mu    sync.Mutex
	seen  []note
	tails map[string]string
	err   error
}

type note struct {
	Step
	at time.Time
	// revision is that of the object which a write returned.
	revision uint64
}

func (n *notes) add(step Step, at time.Time) {
	n.locked(func() { n.seen = append(n.seen, note{Step: step, at: at}) })
}

func (n *notes) locked(do func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	do()
}

// watchAll notes every change in a namespace until ctx ends.
func (n *notes) watchAll(ctx context.Context, config *rest.Config, namespace string, kinds map[string]schema.GroupVersionKind) error {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	for resource, kind := range kinds {
		all := client.Resource(kind.GroupVersion().WithResource(resource))
		collection, options := all.Namespace(namespace), metav1.ListOptions{ResourceVersion: "0"}
		switch resource {
		case "namespaces":
			collection, options.FieldSelector = all, "metadata.name="+namespace
		case "ingressclasses", "storageclasses":
			collection = all
		}
		watcher, err := collection.Watch(ctx, options)
		if err != nil {
			return err
		}
		go func() {
			err := n.follow(resource, watcher)
			watcher.Stop()
			if ctx.Err() == nil {
				n.locked(func() { n.err = err })
			}
		}()
	}
	return nil
}

func (n *notes) follow(resource string, watcher watch.Interface) error {
	for event := range watcher.ResultChan() {
		changed, ok := event.Object.(*unstructured.Unstructured)
		if !ok || event.Type == watch.Error {
			break
		}
		n.trim(changed)
		data, err := changed.MarshalJSON()
		if err != nil {
			return err
		}
		change := &Change{Resource: resource, Name: changed.GetName(), Deleted: event.Type == watch.Deleted}
		if change.object, err = parseObject(data); err != nil {
			return err
		}
		n.add(Step{Change: change}, time.Now())
	}
	return errors.New("the watch of " + resource + " broke off")
}

// notingTransport notes podsvc's writes, and the logs that it reads.
type notingTransport struct {
	next  http.RoundTripper
	notes *notes
}

func (t notingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	c := callOf(request)
	if c.Method != http.MethodGet {
		return t.write(c)
	}
	response, err := t.next.RoundTrip(request)
	if err == nil && c.subresource == "log" && response.StatusCode == http.StatusOK {
		response.Body = &notedLog{ReadCloser: response.Body, call: c, notes: t.notes}
	}
	return response, err
}

func (t notingTransport) write(c call) (*http.Response, error) {
	write, err := c.write()
	if err != nil {
		return nil, err
	}
	sent := note{Step: Step{Write: write}, at: time.Now()}
	response, err := t.next.RoundTrip(c.Request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	if _ = response.Body.Close(); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if body, err = toJSON(body); err != nil {
		return nil, err
	}
	switch {
	case response.StatusCode == http.StatusConflict && !bytes.Contains(body, []byte("denied the request")):
		// It is a race with a controller, or says what a replay can tell for itself: that the object exists.
		return response, nil
	case response.StatusCode >= http.StatusBadRequest:
		write.Refused, write.Answer = response.StatusCode, body
	case write.DryRun:
		result := &unstructured.Unstructured{Object: decode(body)}
		result.SetManagedFields(nil)
		write.Answer, err = result.MarshalJSON()
	case c.Method != http.MethodDelete:
		sent.revision = kube.Revision((&unstructured.Unstructured{Object: decode(body)}).GetResourceVersion())
	}
	t.notes.locked(func() { t.notes.seen = append(t.notes.seen, sent) })
	return response, err
}

// notedLog notes what was read of a log, when it is closed.
type notedLog struct {
	io.ReadCloser
	call  call
	notes *notes
	text  strings.Builder
}

func (l *notedLog) Read(p []byte) (int, error) {
	n, err := l.ReadCloser.Read(p)
	l.text.Write(p[:n])
	return n, err
}

func (l *notedLog) Close() error {
	text := l.text.String()
	if l.call.query("timestamps") == "true" {
		for line := range strings.Lines(text) {
			if output := (&LogLine{Pod: l.call.name, Line: line}); !output.time().IsZero() {
				l.notes.add(Step{Output: output}, output.time())
			}
		}
	} else if text != "" && !strings.HasPrefix(text, "unable to retrieve") {
		l.notes.locked(func() { l.notes.tails[l.call.container()] = text })
	}
	return l.ReadCloser.Close()
}
