package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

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
	if s.objects[change.key()] = change.object; change.Deleted {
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
	items := make([][]byte, len(found))
	for i, o := range found {
		items[i] = o.json
	}
	kind := kinds()[c.resource]
	return answer(http.StatusOK, fmt.Appendf(nil, `{"apiVersion":%q,"kind":"%sList","metadata":{"resourceVersion":"%d"},"items":[%s]}`,
		kind.GroupVersion(), kind.Kind, s.revision, bytes.Join(items, []byte(","))))
}

func (s *server) watch(c call) (*http.Response, error) {
	selects, err := c.selector()
	if err != nil {
		return nil, err
	}
	after, sent := kube.Revision(c.query("resourceVersion")), 0
	return s.stream(c.Context(), func() (piece []byte, due time.Time, more bool) {
		for sent < len(s.played) {
			change, kind := s.played[sent], "MODIFIED"
			if sent++; change.Deleted {
				kind = "DELETED"
			}
			if selects(change.Resource, change.object) && change.object.revision() > after && !change.watchedAt.IsZero() {
				return fmt.Appendf(nil, `{"type":%q,"object":%s}`, kind, change.object.json), change.watchedAt, true
			}
		}
		return nil, time.Time{}, true
	})
}

// stream answers with the pieces that next returns, each when it is due, until next
// has no more or ctx ends. next is called under the lock; after a nil piece, at the next change.
func (s *server) stream(ctx context.Context, next func() (piece []byte, due time.Time, more bool)) (*http.Response, error) {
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
	return respond(http.StatusOK, reader), nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func respond(code int, body io.ReadCloser) *http.Response {
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}

func answer(code int, body []byte) (*http.Response, error) {
	return respond(code, io.NopCloser(bytes.NewReader(body))), nil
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
