package replay

import (
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/observe"
)

// Witness notes what happens in one namespace of a real cluster, where no podsvc runs. The timeline starts at the first
// Mark; what is there by then is its first state. Of the cluster's classes it has those whose names begin with the namespace's.
type Witness struct {
	client    kubernetes.Interface
	namespace string
	notes     *notes
	start     time.Time
	marks     map[string]int64
}

// NewWitness watches a namespace until ctx ends. The cluster must have the custom resource queues.example.com.
func NewWitness(ctx context.Context, config *rest.Config, namespace string) (*Witness, error) {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	w := &Witness{client: client, namespace: namespace, notes: &notes{tails: map[string]string{}, trim: dropUnread}, marks: map[string]int64{}}
	return w, w.notes.watchAll(ctx, config, namespace, allKinds())
}

// Mark names the present moment, once the watches have caught up. Nothing that the caller does next falls into it.
func (w *Witness) Mark(ctx context.Context, name string) {
	const margin = 100 * time.Millisecond
	sleep(ctx, margin)
	if w.start.IsZero() {
		w.start = time.Now().Truncate(time.Millisecond).UTC()
	}
	w.marks[name] = time.Since(w.start).Milliseconds()
	sleep(ctx, 5*time.Millisecond)
}

// KeepLogs notes the last lines of each container that there is now.
func (w *Witness) KeepLogs(ctx context.Context) error {
	pods, err := w.client.CoreV1().Pods(w.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			// A container that has not started has none.
			if tail, _ := observe.LogTail(ctx, w.client, w.namespace, pod.Name, c.Name, judge.CurrentRun); tail != "" {
				w.notes.tails[pod.Name+"/"+c.Name] = tail
			}
		}
	}
	return nil
}

// Finish marks the "end", and returns the timeline.
func (w *Witness) Finish(ctx context.Context) (*Timeline, error) {
	if err := w.KeepLogs(ctx); err != nil {
		return nil, err
	}
	w.Mark(ctx, "end")
	steps := slices.DeleteFunc(w.notes.steps(w.start), func(step Step) bool {
		return isClass(step.Change.Resource) && !strings.HasPrefix(step.Change.Name, w.namespace+"-")
	})
	var err error
	w.notes.locked(func() { err = w.notes.err })
	return &Timeline{Namespace: w.namespace, Start: w.start, Marks: w.marks, LogTails: w.notes.tails, Steps: steps}, err
}
