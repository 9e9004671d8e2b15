package replay

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podsvc/podsvc/internal/kube"
)

// server stands in for the API server, as the transport of a clientset. It answers
// from the part of a timeline that has been played.
type server struct {
	timeline  *Timeline
	variation Variation
	streams   sync.WaitGroup

	mu       sync.Mutex
	changed  signal
	played   []playedChange
	objects  map[objectKey]*object
	revision uint64
	output   []*LogLine
	writes   writeState
	// calls names each call so far, except the watches.
	calls []string
}

type playedChange struct {
	*Change
	// watchedAt is when watches get the change; zero for never.
	watchedAt time.Time
}

// RoundTrip implements http.RoundTripper.
func (s *server) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	c := callOf(request)
	if c.Method != http.MethodGet {
		return s.write(c)
	}
	if c.URL.Path == "/api" || c.URL.Path == "/apis" {
		return discovery(c.URL.Path == "/api")
	}
	if c.query("watch") == "true" {
		return s.watch(c)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, strings.TrimRight("GET "+c.resource+"/"+c.name+"/"+c.subresource, "/"))
	found := s.objects[objectKey{c.resource, c.name}]
	switch {
	case c.name == "":
		return s.list(c)
	case found == nil:
		return refuse(apierrors.NewNotFound(schema.GroupResource{Resource: c.resource}, c.name))
	case c.subresource == "log":
		return s.log(c)
	default:
		return answer(http.StatusOK, found.json)
	}
}

// apply makes a change the present state. Watches get it after lag. The caller holds the lock.
func (s *server) apply(change *Change, lag time.Duration) {
	watchedAt := time.Now().Add(lag + s.variation.Delays[change.Resource])
	if change.Resource == "events" && s.variation.Drop != nil && s.variation.Drop() {
		if !s.variation.StillListed {
			return
		}
		watchedAt = time.Time{}
	}
	s.objects[change.key()] = change.object
	if change.Deleted {
		delete(s.objects, change.key())
	}
	s.revision = max(s.revision, change.object.revision())
	s.played = append(s.played, playedChange{change, watchedAt})
	s.changed.fire()
}

func (c call) selector() (func(resource string, o *object) bool, error) {
	byLabel, err := labels.Parse(c.query("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fields.ParseSelector(c.query("fieldSelector"))
	return func(resource string, o *object) bool {
		return resource == c.resource && byLabel.Matches(labels.Set(o.Labels)) && byField.Matches(o.fields())
	}, err
}

func (s *server) list(c call) (*http.Response, error) {
	selects, err := c.selector()
	if err != nil {
		return nil, err
	}
	var found []*object
	for key, o := range s.objects {
		if selects(key.resource, o) {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int { return strings.Compare(a.Name, b.Name) })
	if c.wantsMetadata() {
		return metadataList(found, s.revision)
	}
	if c.isCustom() {
		return customList(allKinds()[c.resource], found, s.revision)
	}
	items := make([]runtime.Object, len(found))
	for i, o := range found {
		items[i] = o.typed
	}
	kind := allKinds()[c.resource]
	kind.Kind += "List"
	list, err := scheme.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	list.(metav1.ListInterface).SetResourceVersion(kube.ResourceVersion(s.revision))
	if err := meta.SetList(list, items); err != nil {
		return nil, err
	}
	body, err := toProtobuf(list)
	return respond(http.StatusOK, runtime.ContentTypeProtobuf, io.NopCloser(bytes.NewReader(body))), err
}

func (s *server) watch(c call) (*http.Response, error) {
	selects, err := c.selector()
	if err != nil {
		return nil, err
	}
	after, sent := kube.Revision(c.query("resourceVersion")), 0
	contentType := runtime.ContentTypeProtobuf
	if c.wantsMetadata() || c.isCustom() {
		contentType = runtime.ContentTypeJSON
	}
	return s.stream(c.Context(), contentType, func() (piece []byte, due time.Time, more bool) {
		for sent < len(s.played) {
			change, kind := s.played[sent], "MODIFIED"
			if sent++; change.Deleted {
				kind = "DELETED"
			}
			if selects(change.Resource, change.object) && change.object.revision() > after && !change.watchedAt.IsZero() {
				if c.wantsMetadata() {
					return metadataEvent(kind, change.object), change.watchedAt, true
				}
				if c.isCustom() {
					return customEvent(kind, change.object), change.watchedAt, true
				}
				return watchFrame(kind, change.object), change.watchedAt, true
			}
		}
		return nil, time.Time{}, true
	})
}

func watchFrame(kind string, o *object) []byte {
	event, _ := (&metav1.WatchEvent{Type: kind, Object: runtime.RawExtension{Raw: o.protobuf}}).Marshal() // Two byte strings always encode.
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(event))), event...)
}

// stream answers with the pieces that next returns, each when it is due, until next
// has no more or ctx ends. next is called under the lock; after a nil piece, at the next change.
func (s *server) stream(ctx context.Context, contentType string, next func() (piece []byte, due time.Time, more bool)) (*http.Response, error) {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	s.streams.Go(func() {
		for ctx.Err() == nil {
			s.mu.Lock()
			piece, due, more := next()
			changed := s.changed.next()
			s.mu.Unlock()
			switch {
			case piece != nil:
				sleep(ctx, time.Until(due))
				_, _ = writer.Write(piece) // It fails only if the reader has left.
			case !more:
				_ = writer.Close()
				return
			default:
				select {
				case <-changed:
				case <-ctx.Done():
				}
			}
		}
	})
	return respond(http.StatusOK, contentType, reader), nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func respond(code int, contentType string, body io.ReadCloser) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {contentType}}, Body: body}
}

func answer(code int, body []byte) (*http.Response, error) {
	return respond(code, runtime.ContentTypeJSON, io.NopCloser(bytes.NewReader(body))), nil
}

func refuse(refusal *apierrors.StatusError) (*http.Response, error) {
	status := refusal.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, err := json.Marshal(status)
	if err != nil {
		return nil, err
	}
	return answer(int(status.Code), body)
}
