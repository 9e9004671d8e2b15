//go:build clients

package clients

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/podsvc/podsvc/internal/http/wire"
	"github.com/podsvc/podsvc/test/rig"
)

func TestThePageCancelsOnlyOnPurposeAndShowsAnyonesCancel(t *testing.T) {
	p := newFakePage(t)
	p.answer(jobPath+"/cancel", problem(http.StatusServiceUnavailable, "the store is away"))
	p.open("/ui/jobs/j1")

	p.shows("Cancel job")
	at := evaluate[[2]float64](p.browser, "(({x, y}) => [x + 20, y + 10])(document.querySelector('main button').getBoundingClientRect())")
	p.do(chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	p.shows("Yes, cancel it")
	p.fits("cancel")
	p.do(chromedp.KeyEvent("\r"))
	p.shows("Cancel job")
	if p.awaitCalls(jobPath, 1); p.callsOf(jobPath+"/cancel") > 0 {
		t.Fatal("a double click or the Enter key has canceled the job")
	}

	p.click("Cancel job")
	p.click("Yes, cancel it")
	p.shows("Not canceled. The store is away.")

	superseded := fakeJob("j1", "release", "running")
	superseded.Cancel, superseded.Steps = &wire.CancelRequest{By: "bob", SupersededBy: "j2"}, []wire.Step{{Name: "release_command", Status: "running"}}
	p.answer(jobPath, value(superseded))
	p.shows("waits until its command has ended", "Cancel job")

	job := fakeJob("j1", "deploy", "running")
	job.Cancel = &wire.CancelRequest{By: markup}
	p.answer(jobPath, value(job))
	p.shows("canceling", "Canceling… Asked for by "+markup)
	p.lacks("Not canceled", "Cancel job")
	p.fits("canceling")

	job.Status, job.FinishedAt, job.Cancel = "canceled", new(time.Now()), &wire.CancelRequest{By: "bob", SupersededBy: "j2"}
	p.answer(jobPath, value(job))
	p.shows("Canceled. A later job of bob superseded it.")
	p.lacks("Not canceled", "Canceling")
	late := fakeJob("j2", "deploy", "succeeded")
	late.Cancel = &wire.CancelRequest{By: "cy"}
	p.answer("/v1/jobs/j2", value(late))
	p.click("A later job")
	p.shows("A cancel came too late. Asked for by cy")
}

func TestThePageShowsWhatAJobWasAskedForAndItsAge(t *testing.T) {
	p := newFakePage(t)
	run, scale := fakeJob("j1", "run", "succeeded"), fakeJob("j1", "scale", "succeeded")
	run.Command, scale.Target, scale.Replicas = []string{"sh", "-c", "echo it's " + markup}, "web", new(int32(0))
	p.answer(jobPath, value(run))
	p.answer(jobPath+"/output", endedOutput(""))
	p.open("/ui/jobs/j1/")
	p.shows(`sh -c 'echo it'\''s `+markup+"'", "The command has printed nothing.")

	p.answer(jobPath, value(scale))
	p.open("/ui/jobs/j1")
	p.shows("scale web to 0", "podsvc keeps no log of this job.")
	// Each answer of podsvc's sets the page's clock right again, so this holds only once the page has stopped calling.
	p.until("an age that goes on", func(shown string) bool {
		evaluate[any](p.browser, "Date.now = ((now) => () => now() + 48 * 3600_000)(Date.now); null")
		return strings.Contains(shown, "days ago")
	})
}

func TestThePageSaysWhyALogIsMissing(t *testing.T) {
	p := newFakePage(t)
	job := fakeJob("j1", "run", "failed")
	job.Error = &wire.Failure{Reason: "CommandFailed", Message: "it exited with code 3", Pod: "shop-run-1", Container: "shop-run"}
	p.answer(jobPath, value(job))
	for want, answer := range map[string]http.HandlerFunc{
		"Ann may not get pods/log.":          problem(http.StatusForbidden, "ann may not get pods/log"),
		"The node does not answer.":          problem(http.StatusServiceUnavailable, "the node does not answer"),
		"The pod is gone.":                   problem(http.StatusNotFound, "there is no such pod"),
		"The container has printed nothing.": plainAnswer(""),
	} {
		p.answer(shopPath+"/pods/shop-run-1/logs", answer)
		p.open("/ui/jobs/j1")
		p.shows("There is no log to show. " + want)
	}

	p.answer(jobPath+"/output", problem(http.StatusForbidden, "ann may not get pods/log"))
	p.answer(jobPath+"/logs", problem(http.StatusInternalServerError, "the store is away"))
	p.open("/ui/jobs/j1")
	p.shows("CommandFailed", "The output cannot be shown. Ann may not get pods/log.", "The log cannot be shown. The store is away. Trying again.")
	p.fits("missing")
	p.answer(jobPath+"/logs", value(wire.JobLog{Items: []wire.LogLine{{Seq: 1, Level: "info", Message: "accepted"}}, Next: 1, Done: true}))
	p.shows("accepted")
	p.lacks("The log cannot")
}

func TestThePageOffersAllOfALongOutputAndSaysWhatIsMissing(t *testing.T) {
	p := newFakePage(t)
	job, output := fakeJob("j1", "run", "succeeded"), "the first line\n"+strings.Repeat(strings.Repeat("a row ", 20)+"\n", 2000)+"the last line\n"
	job.Result.OutputTruncated = true
	p.answer(jobPath, value(job))
	// The first answer is that of a replica which has not heard of the end.
	var asked atomic.Bool
	p.answer(jobPath+"/output", func(w http.ResponseWriter, r *http.Request) {
		if asked.Swap(true) {
			endedOutput(output)(w, r)
		} else {
			plainAnswer(output[:10_000])(w, r)
		}
	})
	p.open("/ui/jobs/j1")
	p.shows("the last line", "Only the end is shown.", "The output may be incomplete.")
	p.lacks("the first line")
	p.fits("long")

	folder := t.TempDir()
	toFolder := cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder, BrowserContextID: chromedp.FromContext(p.ctx).BrowserContextID}
	rig.Must(chromedp.CallBrowser(p.ctx, cdpbrowser.SetDownloadBehavior, toFolder))(t)
	p.click("Download all")
	rig.Eventually(t, "the whole output is in a file", func() bool {
		got, _ := os.ReadFile(filepath.Join(folder, "j1.txt"))
		return string(got) == output
	})
}

func TestThePageShowsEachOfAReleasesCommands(t *testing.T) {
	p := newFakePage(t)
	job := fakeJob("j1", "release", "running")
	job.Steps = []wire.Step{
		{Name: "release_command", Status: "succeeded", StartedAt: job.StartedAt, FinishedAt: job.StartedAt},
		{Name: "canary:web", Status: "running", Stage: "watching", StartedAt: job.StartedAt},
		{Name: "canary:worker", Status: "skipped", StartedAt: job.StartedAt, FinishedAt: job.StartedAt},
		{Name: "verify_command", Status: "queued"},
		{Name: "rollout:web", Status: "queued"},
	}
	p.answer(jobPath, value(job))
	p.answer(jobPath+"/output", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("step") != "verify_command" {
			endedOutput("migrated\n")(w, r)
			return
		}
		w.Header().Set("Podsvc-Output-Size", "unknown")
		plainAnswer(markup)(w, r)
	})
	p.open("/ui/jobs/j1")
	p.shows("canary:web\nwatching", "canary:worker\nskipped", "release command\nmigrated", "The command has not started yet.")
	p.lacks("may be incomplete")

	job.Steps[3] = wire.Step{Name: "verify_command", Status: "running", Stage: "running", StartedAt: job.StartedAt}
	p.answer(jobPath, value(job))
	p.shows("release command\nmigrated", "The output may be incomplete.", markup)
	p.fits("verify")
}

func TestThePageReadsOutputAsATerminalDoes(t *testing.T) {
	p := newFakePage(t)
	p.answer(jobPath, value(fakeJob("j1", "run", "succeeded")))
	p.answer(jobPath+"/output", endedOutput("\x1b[?25l10%\r50%\r\x1b[32m100%\x1b[0m\r\ndone\n"))
	p.open("/ui/jobs/j1")
	p.shows("Output\n100%\ndone\n")

	for printed, want := range map[string]string{
		"a long line\rshort":                      "shortg line",
		"a long line\r\x1b[Kshort":                "short",
		"one\x1b[2K\x1b[1Gtwo":                    "two",
		"abc\x1b[2D\x1b[1K":                       "  c",
		"|\b/\b-\tend\a":                          "-\tend",
		"a 0%\nb 0%\n\x1b[2Aa 9%\x1b[2B\rend":     "a 9%\nb 0%\nend",
		"a\nb\nc\x1b[F\x1b[Jd":                    "a\nd",
		"old\n\x1b[H\x1b[2Jnew\x1b[1;2Ho":         "old\nnow",
		"a\x1b7bc\x1b8X\x1b(B":                    "aXc",
		"\x1b]0;title\a\x1b]8;;url\x1b\\link":     "link",
		"😀é\rx":                                   "xé",
		"\x1b[999999999B\x1b[999999999Cfar\x1b[3": strings.Repeat(" ", 200) + "far",
	} {
		script := fmt.Sprintf(`import("/ui/files/terminal.js").then((m) => m.asOnTerminal(%s))`, rig.Must(json.Marshal(printed))(t))
		if got := rig.Must(chromedp.Run(p.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise)))(t); got != want {
			t.Errorf("%q reads as %q, want %q", printed, got, want)
		}
	}
}
