package applog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podsvc/podsvc/internal/judge/snapshot"
)

// logOf returns lines as a kubelet sends them. Each is given as its second and its text.
func logOf(lines ...string) (log string) {
	for _, each := range lines {
		second, text, _ := strings.Cut(each, " ")
		log += "2026-01-01T00:00:0" + second + "Z " + text + "\n"
	}
	return log
}

func runningPod(name string, restarts int32) *snapshot.Pod {
	running := &corev1.ContainerStateRunning{StartedAt: metav1.Unix(int64(restarts), 0)}
	return &snapshot.Pod{Meta: snapshot.Meta{Name: name}, Object: &corev1.Pod{Status: corev1.PodStatus{
		ContainerStatuses: []corev1.ContainerStatus{{RestartCount: restarts, State: corev1.ContainerState{Running: running}}},
	}}}
}

// stalled is a log that gives nothing until its request ends.
type stalled struct{ ctx context.Context }

func (s stalled) Read([]byte) (int, error) { <-s.ctx.Done(); return 0, s.ctx.Err() }

func TestLinesAreInOrderOfTimeWhateverOnePodDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &appLog{open: func(ctx context.Context, pod string, _ *corev1.PodLogOptions) (io.ReadCloser, error) {
			logs := map[string]io.Reader{
				"a":      strings.NewReader(logOf("1 one", "4 ", "5 five") + "2026-01-01T00:00:07Z no newline"),
				"b":      iotest.OneByteReader(strings.NewReader(logOf("2 two", "6 six"))),
				"stalls": io.MultiReader(strings.NewReader(logOf("3 three")+"2026-01-01T00:00:04Z ha"), stalled{ctx}),
				"silent": stalled{ctx},
			}
			if logs[pod] == nil {
				return nil, errors.New("no route\nto host")
			}
			return io.NopCloser(logs[pod]), nil
		}}
		var pods []*snapshot.Pod
		for _, name := range []string{"a", "b", "stalls", "silent", "lost"} {
			pods = append(pods, runningPod(name, 0))
		}
		var out strings.Builder
		began, err := time.Now(), l.merge(t.Context(), pods, &out)
		const want = `[podsvc: the log of pod silent is incomplete: its node is too slow to answer]
[podsvc: the log of pod lost is incomplete: no route to host]
a one
b two
stalls three
[podsvc: the log of pod stalls is incomplete: its node is too slow to answer]
a 
a five
b six
a no newline
`
		if err != nil || out.String() != want || time.Since(began) > 2*longestStall {
			t.Errorf("after %s and %v, the log is:\n%s", time.Since(began), err, &out)
		}
	})
}

func TestPodsPastTheLimitAreCounted(t *testing.T) {
	l := &appLog{open: func(context.Context, string, *corev1.PodLogOptions) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(logOf("1 hello"))), nil
	}}
	var pods []*snapshot.Pod
	for n := range maxPods + 3 {
		pods = append(pods, runningPod(fmt.Sprint(n), 0))
	}
	var out strings.Builder
	if err := l.merge(t.Context(), pods, &out); err != nil || strings.Count(out.String(), "hello") != maxPods || !strings.Contains(out.String(), "3 pods are left out") {
		t.Errorf("after %v, the log is:\n%s", err, &out)
	}
}

func TestALongLineIsSplitBetweenCharactersAndLosesNothing(t *testing.T) {
	long := "x" + strings.Repeat("é", 2*maxLine)
	var joined string
	err := newLineReader("a", func(next line) error {
		if joined += string(next.text); len(next.text) > maxLine || !utf8.Valid(next.text) || next.time.IsZero() {
			t.Errorf("a piece of %d bytes, at %s, is not sound", len(next.text), next.time)
		}
		return nil
	}).read(&corev1.PodLogOptions{}, strings.NewReader(logOf("1 "+long)))
	if err != nil || joined != long {
		t.Errorf("after %v, %d of %d bytes are left", err, len(joined), len(long))
	}
}

func TestAFollowerPassesEachLineOnceAcrossBreaksAndRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answers := []io.Reader{
			io.MultiReader(strings.NewReader(logOf("1 one", "2 two")+"2026-01-01T00:00:02Z cu"), iotest.ErrReader(io.ErrUnexpectedEOF)),
			strings.NewReader(logOf("2 two", "2 cut", "3 three")),
			strings.NewReader(logOf("4 a short run")),
			strings.NewReader(logOf("5 the third run")),
		}
		var asked []string
		lines := make(chan line, 10)
		f := &follower{pod: runningPod("a", 0), lines: lines, updates: make(chan *snapshot.Pod, 1), request: corev1.PodLogOptions{TailLines: new(int64(5))}, stop: func() {}}
		f.appLog = &appLog{open: func(_ context.Context, _ string, o *corev1.PodLogOptions) (io.ReadCloser, error) {
			switch asked = append(asked, fmt.Sprint(o.TailLines != nil, o.Previous)); len(asked) {
			case 2:
				f.update(runningPod("a", 2))
			case 4:
				f.update(nil)
			}
			return io.NopCloser(answers[len(asked)-1]), nil
		}}
		f.run(t.Context())
		close(lines)
		var got []string
		for each := range lines {
			got = append(got, string(each.text))
		}
		if strings.Join(got, ",") != "one,two,cut,three,a short run,the third run" || strings.Join(asked, ",") != "true false,false false,false true,false false" {
			t.Errorf("it passes %q, having asked for a tail and the previous run: %q", got, asked)
		}
	})
}

func TestAPodThatIsGoneWaitsForASlowCallerButNotForASilentNode(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		lines := make(chan line)
		f := &follower{pod: runningPod("a", 0), lines: lines, updates: make(chan *snapshot.Pod, 1), request: corev1.PodLogOptions{}, stop: stop}
		f.appLog = &appLog{open: func(ctx context.Context, _ string, _ *corev1.PodLogOptions) (io.ReadCloser, error) {
			return io.NopCloser(io.MultiReader(strings.NewReader(logOf("1 one", "2 two", "3 last")), stalled{ctx})), nil
		}}
		f.update(nil)
		go func() { f.run(ctx); close(lines) }()
		var got []string
		for each := range lines {
			got = append(got, string(each.text))
			time.Sleep(10 * drainTime)
		}
		if strings.Join(got, ",") != "one,two,last" || !f.cut {
			t.Errorf("it passes %q, and knows of the cut: %v", got, f.cut)
		}
	})
}

func TestAnAppsLastWordsAreShownThoughTheyReadLikeTheKubelets(t *testing.T) {
	var got []string
	reader := newLineReader("a", func(next line) error { got = append(got, string(next.text)); return nil })
	for _, stream := range []string{logOf("1 one") + "2026-01-01T00:00:02Z fatal: rpc error: code = Unavailable desc = db is down", logOf("3 next run")} {
		_ = reader.read(reader.Request(corev1.PodLogOptions{Follow: true}), strings.NewReader(stream))
	}
	if strings.Join(got, ",") != "one,fatal: rpc error: code = Unavailable desc = db is down,next run" {
		t.Errorf("it passes %q", got)
	}
}
