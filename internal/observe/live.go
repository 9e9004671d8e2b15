package observe

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"time"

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
	listed := make([]listedEvent, len(list.Items))
	for i := range list.Items {
		listed[i] = listedEventOf(&list.Items[i])
	}
	events := make([]judge.Event, len(listed))
	for i, each := range oldestFirst(listed) {
		events[i] = each.Event
	}
	return events, nil
}

// AllEvents are the events of one namespace or of all, oldest first.
type AllEvents struct {
	ByObject map[types.UID][]judge.Event
	// ByClaim has those of the PersistentVolumeClaims again, by "namespace/name".
	ByClaim map[string][]judge.Event
	// NodesAddedAt is as in a snapshot.
	NodesAddedAt time.Time
}

// ListAllEvents reads a namespace's events, or all for "".
func ListAllEvents(ctx context.Context, client kubernetes.Interface, namespace string) (AllEvents, error) {
	listed, _, err := kube.Informer[*corev1.EventList, *corev1.Event, listedEvent]{
		Client: client.CoreV1().Events(namespace),
		Trim:   func(event *corev1.Event, _ bool) (listedEvent, bool) { return listedEventOf(event), true },
	}.List(ctx)
	all := AllEvents{ByObject: map[types.UID][]judge.Event{}, ByClaim: map[string][]judge.Event{}}
	for _, each := range oldestFirst(listed) {
		all.ByObject[each.about.UID] = append(all.ByObject[each.about.UID], each.Event)
		if each.about.Kind == "PersistentVolumeClaim" {
			claim := each.about.Namespace + "/" + each.about.Name
			all.ByClaim[claim] = append(all.ByClaim[claim], each.Event)
		}
		if each.AddsNodes() {
			all.NodesAddedAt = each.Time
		}
	}
	return all, err
}

type listedEvent struct {
	judge.Event
	about    corev1.ObjectReference
	revision uint64
}

func listedEventOf(event *corev1.Event) listedEvent {
	return listedEvent{judge.EventOf(event), event.InvolvedObject, kube.Revision(event.ResourceVersion)}
}

// oldestFirst sorts events. Most times are whole seconds, so within one second the order of writing decides.
func oldestFirst(events []listedEvent) []listedEvent {
	slices.SortStableFunc(events, func(a, b listedEvent) int {
		return cmp.Or(cmp.Compare(a.Time.Unix(), b.Time.Unix()), cmp.Compare(a.revision, b.revision))
	})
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
