package diagnose

import (
	"strings"
	"testing"

	"github.com/podsvc/podsvc/internal/judge"
)

func TestTheFirstPullErrorIsKept(t *testing.T) {
	var f Finding
	for _, look := range []struct {
		change change
		want   string
	}{
		{appIs(waits("ErrImagePull", "pull QPS exceeded")), "QPS"},
		{appIs(waits("ErrImagePull", "connection refused")), "refused"},
		{appIs(waits("ImagePullBackOff", `Back-off pulling image "shop:v7"`)), "refused"},
		{appIs(waits("ErrImagePull", "context canceled")), "refused"},
		{injected(waits("ErrImagePull", "the proxy's own error")), "the proxy's own"},
	} {
		if f = Pod(podWith(look.change), nil, at(5), defaults(), f.Memory); reasonOf(f) != judge.ImagePullFailed || !strings.Contains(f.Cause.Message, look.want) {
			t.Errorf("got %+v, want a message with %q", f.Cause, look.want)
		}
	}
}

func TestAPullThatIsUnderWayHoldsTheVerdictBack(t *testing.T) {
	pod := podWith(appIs(waits("ErrImagePull", "connection refused")))
	failed, again := appEvent(1, "Failed", `Failed to pull image "shop:v7": connection refused`), appEvent(50, "Pulling", "")
	f := firstLook(pod, 1, failed)
	if f = Pod(pod, []judge.Event{failed, again}, at(70), defaults(), f.Memory); f.Fatal || f.SlowPull || !f.LookAgain.Equal(at(110)) {
		t.Errorf("during the retry: got %+v, want another look when the pull turns slow", f)
	}
	if f = Pod(pod, []judge.Event{failed, again}, at(110), defaults(), f.Memory); f.Fatal || !f.SlowPull {
		t.Errorf("a minute into the retry: got %+v, want a slow pull", f)
	}
	failed.Time = at(120)
	if f = Pod(pod, []judge.Event{failed, again}, at(120), defaults(), f.Memory); !f.Fatal || f.SlowPull {
		t.Errorf("after the retry has failed: got %+v, want a verdict", f)
	}
}
