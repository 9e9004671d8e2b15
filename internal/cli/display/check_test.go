package display

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/podsvc/podsvc/client"
)

func chart() []Item {
	return []Item{
		{Namespace: "shop", Kind: "Deployment", Name: "web", Health: "rolling", Desired: 2, Ready: 1, WaitingFor: "pulling"},
		{Namespace: "shop", Kind: "Job", Name: "migrate", Health: "down", Desired: 1, Problem: &client.Failure{Reason: "NonZeroExit", Message: "it exited with code 3"}},
		{Namespace: "shop", Kind: "Service", Name: "web", Health: "healthy", Warnings: []Warning{{Message: "no pod declares its port"}}},
		{Kind: "StorageClass", Name: "fast", Health: "healthy"},
	}
}

func plainScreen(to *strings.Builder) *Screen {
	return NewScreen(to, func(string) string { return "" })
}

func TestItemsComeBeforeTheirWarningsAndProblems(t *testing.T) {
	var out strings.Builder
	plainScreen(&out).Items(chart(), false)
	want := `NAME               HEALTH   READY  PROBLEM
deployment/web     rolling  1/2    pulling
job/migrate        down     0/1    NonZeroExit
service/web        healthy  -
storageclass/fast  healthy  -
warning: service/web: no pod declares its port

job/migrate: NonZeroExit
  cause  it exited with code 3
`
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}

func TestItemsOfSeveralNamespacesSayWhichIsTheirs(t *testing.T) {
	var out strings.Builder
	items := chart()
	items[1].Namespace = "data"
	if plainScreen(&out).Items(items, false); !strings.HasPrefix(out.String(), "NAMESPACE ") || !strings.Contains(out.String(), "job/migrate in data: NonZeroExit") {
		t.Errorf("got:\n%s", &out)
	}
}

func TestAWaitIsRedrawnInPlaceAndLeavesNothingBehind(t *testing.T) {
	show := func(settled int, thenClose bool) string {
		return play(t, onTerminal(t, 80, 10, nil, func(s *Screen) {
			progress, items := s.CheckProgress(false), chart()[:1]
			for i := range settled {
				items = append([]Item{{Kind: "Job", Name: fmt.Sprint("done-", i), Health: "healthy"}}, items...)
			}
			for range 3 {
				progress.Say(items[0], "this is for a log")
				progress.Show(items)
			}
			if thenClose {
				progress.Close()
			}
		}), 80, 10)
	}
	if got := show(1, false); !strings.HasPrefix(got, "job/done-0      healthy  -\ndeployment/web  rolling  1/2  pulling\n1 of 2 have settled after ") {
		t.Errorf("the terminal shows:\n%s", got)
	}
	if got := show(30, false); !strings.HasPrefix(got, "deployment/web  rolling  1/2  pulling\n30 of 31 have settled after ") {
		t.Errorf("with more items than rows, it shows:\n%s", got)
	}
	if got := show(30, true); got != "" {
		t.Errorf("in the end it shows:\n%s", got)
	}
}

func TestTheLogOfAWaitIsNeverSilentForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := plainScreen(&out).CheckProgress(true)
		progress.Say(chart()[0], "1 of 2 pods ready")
		for range 3 {
			time.Sleep(silenceLimit / 2)
			progress.Show(chart())
		}
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != 2 || !strings.HasSuffix(lines[0], " deployment/web in shop: 1 of 2 pods ready") || !strings.HasSuffix(lines[1], "; still waiting for deployment/web in shop") {
			t.Errorf("got:\n%s", &out)
		}
	})
}
