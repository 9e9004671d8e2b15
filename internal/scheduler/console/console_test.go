package console

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/remotecommand"

	"github.com/podsvc/podsvc/internal/jobs"
	"github.com/podsvc/podsvc/internal/judge"
	"github.com/podsvc/podsvc/internal/judge/snapshot"
	"github.com/podsvc/podsvc/internal/status"
)

// world is a run and its pod. It is an Opener's Client, Cache and Jobs.
type world struct {
	*fake.Clientset
	record jobs.Record
	state  atomic.Pointer[corev1.ContainerState]
	// detach ends the attach, and closing finish the job.
	detach chan error
	finish chan struct{}
	marks  atomic.Int32
	outage atomic.Bool
}

func newWorld(annotation string) *world {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "run", UID: "uid", Annotations: map[string]string{annotation: ""}}}
	w := &world{Clientset: fake.NewClientset(pod), record: jobs.Record{Namespace: "shop"}, detach: make(chan error), finish: make(chan struct{})}
	w.state.Store(&corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	w.PrependReactor("patch", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		if w.outage.Load() {
			return true, nil, apierrors.NewServiceUnavailable("away")
		}
		w.marks.Add(1)
		return true, pod, nil
	})
	return w
}

func (w *world) Attach(ctx context.Context, _, _, _ string, _ remotecommand.StreamOptions) error {
	select {
	case err := <-w.detach:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *world) AwaitContainer(ctx context.Context, _ string, _ snapshot.PodRef, wanted func(corev1.ContainerState) bool) corev1.ContainerState {
	if state := *w.state.Load(); wanted(state) {
		return state
	}
	<-ctx.Done()
	return corev1.ContainerState{}
}

func (w *world) Await(ctx context.Context, _ string, until func(*jobs.Record) bool) (*jobs.Record, error) {
	if !until(&w.record) {
		select {
		case <-w.finish:
		case <-ctx.Done():
		}
	}
	return &w.record, nil
}

func (w *world) open(t *testing.T) (Join, error) {
	podOf := func(*jobs.Record) *snapshot.PodRef { return &snapshot.PodRef{Name: "run", UID: "uid"} }
	return Opener{Client: w, Cache: w, Jobs: w, PodOf: podOf}.Open(t.Context(), "job")
}

func (w *world) attach(t *testing.T) <-chan error {
	join, err := w.open(t)
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- join(t.Context(), Terminal{}) }()
	synctest.Wait()
	return ended
}

func TestOnlyAConsoleThatGoesOnIsOpenedAndMarked(t *testing.T) {
	plain, decided := newWorld(judge.AnnotationJob), newWorld(judge.AnnotationConsole)
	decided.record.Verdict = &jobs.Verdict{}
	for w, want := range map[*world]error{plain: ErrNoConsole, decided: ErrEnded} {
		if _, err := w.open(t); !errors.Is(err, want) || w.marks.Load() > 0 {
			t.Errorf("want %v, got %v and %d marks", want, err, w.marks.Load())
		}
	}
}

func TestAnAttachEndsBeforeItsMarkRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(judge.AnnotationConsole)
		ended := w.attach(t)
		time.Sleep(100*judge.ConsoleMarkInterval + time.Second)
		if len(ended) > 0 || w.marks.Load() != 101 {
			t.Fatalf("%d marks, and %d ends", w.marks.Load(), len(ended))
		}
		w.outage.Store(true)
		select {
		case err := <-ended:
			if !errors.Is(err, status.ErrUnavailable) {
				t.Error(err)
			}
		case <-time.After(judge.ConsoleKeptFor):
			t.Error("the leader may have removed the pod by now")
		}
	})
}

func TestOnlyTheEndOfItsCommandOrItsJobEndsAConsoleForGood(t *testing.T) {
	for name, tt := range map[string]struct {
		act  func(*world)
		want error
	}{
		"the command ends": {func(w *world) {
			w.state.Store(&corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})
			w.detach <- nil
		}, nil},
		"the job ends, and the node is silent": {func(w *world) { close(w.finish) }, nil},
		"the node detaches":                    {func(w *world) { w.detach <- nil }, errDetached},
		"the connection breaks":                {func(w *world) { w.detach <- errors.New("reset") }, errDetached},
		"podsvc may not attach":                {func(w *world) { w.detach <- apierrors.NewForbidden(corev1.Resource("pods"), "run", nil) }, status.ErrRefused},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(judge.AnnotationConsole)
			ended := w.attach(t)
			tt.act(w)
			if err := <-ended; !errors.Is(err, tt.want) {
				t.Errorf("%s: want %v, got %v", name, tt.want, err)
			}
		})
	}
}
