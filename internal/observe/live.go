package observe

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/podsvc/podsvc/internal/excerpt"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/kube"
)

// LiveEvents reads all events of one object from the API server, oldest first.
func (c *Cache) LiveEvents(ctx context.Context, namespace, name string, uid types.UID) ([]judge.Event, error) {
	return c.listEvents(ctx, namespace, fields.Set{"involvedObject.name": name, "involvedObject.uid": string(uid)})
}

// LiveClaimEvents does the same for a PersistentVolumeClaim, which a pod knows only by name.
func (c *Cache) LiveClaimEvents(ctx context.Context, namespace, name string) ([]judge.Event, error) {
	return c.listEvents(ctx, namespace, fields.Set{"involvedObject.name": name, "involvedObject.kind": "PersistentVolumeClaim"})
}

// RefreshKills reads, in one call, the events in which probes fail and kubelets begin to kill containers, and gives them to the view's pods.
func (v *View) RefreshKills(ctx context.Context) error {
	// A selector cannot ask for either of two reasons, so this one leaves out those that every pod has.
	const unusual = "involvedObject.kind=Pod,reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,reason!=Started"
	kills, _, err := kube.Informer[*corev1.EventList, *corev1.Event, podEvent]{
		Client: v.cache.client.CoreV1().Events(v.selector.Namespace), Fields: unusual,
		Trim: func(event *corev1.Event, _ bool) (podEvent, bool) {
			return podEvent{uid: event.InvolvedObject.UID, event: judge.EventOf(event)}, v.objects.Pods[event.InvolvedObject.UID] != nil
		},
	}.List(ctx)
	for _, kill := range kills {
		v.AddEvents(kill.uid, []judge.Event{kill.event})
	}
	return err
}

func (c *Cache) listEvents(ctx context.Context, namespace string, about fields.Set) ([]judge.Event, error) {
	list, err := c.client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String()})
	if err != nil {
		return nil, err
	}
	listed := make([]ListedEvent, len(list.Items))
	for i := range list.Items {
		listed[i] = ListedEventOf(&list.Items[i])
	}
	return OldestFirst(listed), nil
}

// ListedEvent is an event with the revision of its last write.
type ListedEvent struct {
	judge.Event
	Revision uint64
}

// ListedEventOf trims an event.
func ListedEventOf(event *corev1.Event) ListedEvent {
	return ListedEvent{judge.EventOf(event), kube.Revision(event.ResourceVersion)}
}

// OldestFirst sorts events. Most times are whole seconds, so within one second the order of writing decides.
func OldestFirst(listed []ListedEvent) []judge.Event {
	slices.SortStableFunc(listed, func(a, b ListedEvent) int {
		return cmp.Or(cmp.Compare(a.Time.Unix(), b.Time.Unix()), cmp.Compare(a.Revision, b.Revision))
	})
	events := make([]judge.Event, len(listed))
	for i, each := range listed {
		events[i] = each.Event
	}
	return events
}

// LiveAutoscaler reads the name of a HorizontalPodAutoscaler that targets a Deployment, or "". KEDA keeps one for each of its targets.
func (c *Cache) LiveAutoscaler(ctx context.Context, namespace, deployment string) (string, error) {
	list, err := c.client.AutoscalingV2().HorizontalPodAutoscalers(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	for i := range list.Items {
		if target := list.Items[i].Spec.ScaleTargetRef; target.Kind == "Deployment" && target.Name == deployment {
			return list.Items[i].Name, nil
		}
	}
	return "", nil
}

const (
	logTailLines = 50
	logTailBytes = 16 << 10
)

// LogTail returns the end of a container's output, or "" and the first error if it cannot be had. The container
// may have been restarted or removed since it was judged, so its other run is tried too.
func LogTail(ctx context.Context, client kubernetes.Interface, namespace, pod, container string, run judge.LogSource) (_ string, firstErr error) {
	for _, previous := range []bool{run == judge.PreviousRun, run != judge.PreviousRun} {
		options := &corev1.PodLogOptions{Container: container, Previous: previous, TailLines: new(int64(logTailLines))}
		stream, err := client.CoreV1().Pods(namespace).GetLogs(pod, options).Stream(ctx)
		if firstErr = cmp.Or(firstErr, err); err != nil {
			continue
		}
		kept := excerpt.Writer{TailLimit: logTailBytes}
		_, _ = io.Copy(&kept, stream) // Part of a tail is better than none.
		_ = stream.Close()
		if text := string(kept.Tail()); text != "" && !strings.HasPrefix(text, "unable to retrieve container logs") {
			return strings.ToValidUTF8(text, "\uFFFD"), nil
		}
	}
	return "", firstErr
}
