//go:build clients

package clients

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/creack/pty"

	"github.com/podsvc/podsvc/client"
	"github.com/podsvc/podsvc/test/rig"
)

// onTerminal starts a call on a pseudo-terminal, and returns its keyboard. c.out gets all that the terminal shows.
func (c *call) onTerminal() io.Writer {
	c.t.Helper()
	c.Stdout, c.Stderr = nil, nil
	terminal := rig.Must(pty.Start(c.Cmd))(c.t)
	c.t.Cleanup(func() { _ = terminal.Close() })
	go func() { _, _ = io.Copy(&c.out, terminal) }()
	return terminal
}

func (c *call) job() (job client.Job) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.out.String()), &job); err != nil {
		c.t.Fatalf("%v in %s", err, &c.out)
	}
	return job
}

func TestOneVariableChangesAndNoValueIsShown(t *testing.T) {
	app := realApp(t)
	typed := verb(app, "config", "set", "TYPED")
	keyboard := typed.onTerminal()
	typed.out.await(t, "The value of TYPED")
	_, _ = io.WriteString(keyboard, "secret one\r")
	typed.exits(0).out.await(t, "succeeded")

	verb(app, "release", "-f", "-").reading(releaseFile(app, rig.Idle) + "verify_command: {args: [echo, it works]}\n").exits(0)
	set := func(meta string) *call {
		return verb(app, "config", "set", "PIPED", "--watch-seconds", "0", "--canary-seconds", "1", "--meta", meta, "--idempotency-key", "k").reading("secret two\n")
	}
	piped := set("by=ann").exits(0, "v2 succeeded", "by=ann", "verify | it works")
	set("by=bob").exits(0, "v2 succeeded", "by=ann")
	verb(app, "run", "--", "sh", "-c", `echo "[$TYPED] [$PIPED]"; sleep 1`).exits(0, "[secret one] [secret two]")
	for _, c := range []*call{
		typed, piped, verb(app, "config").exits(0, "PIPED    config", "RATE     release"),
		verb(app, "diff", "v2").exits(0, "v1 -> v2", "+ PIPED"), verb(app, "diff", "v2", "v1").exits(0, "- PIPED"),
		verb(app, "releases", "v2").exits(0, "by=ann", "PIPED, TYPED", "release_command:"),
		verb(app, "config", "set", "A B=secret").exits(2, "A B"),
	} {
		if shown := c.out.String() + c.log.String(); strings.Contains(shown, "secret") || strings.Contains(shown, "incomplete") {
			t.Errorf("%q shows:\n%s", c.Args[1:], shown)
		}
	}
	verb(app, "config", "unset", "PIPED", "--if-version", "v1").exits(1, "ReleaseConflict")
	verb(app, "rollback", "--if-version", "v1").exits(1, "ReleaseConflict")
}

func TestAChangeToABaseIsPlannedReleasedAndShownOnThePage(t *testing.T) {
	app := realApp(t)
	verb(app, "config", "set", "PASSWORD=secret").exits(0)
	verb(app, "release", "-f", "-").reading(releaseFile(app, rig.Idle)).exits(0)
	first := file(t, "first.yaml", "envs: {RATE: ~}\nprune: true\nprocesses:\n  worker: {remove: true}\n")
	second := file(t, "second.yaml", "envs: {AGENT: null}\nannotations: {note: '"+markup+"'}\n")
	change := func(more ...string) *call {
		return verb(app, "release", append([]string{"--base", "v1", "-f", first, "-f", second, "--watch-seconds", "0", "--canary-pods", "0"}, more...)...)
	}
	change("--plan").exits(0, "v1 -> v2", "~ web", "+ annotations", "- worker", "- AGENT", "- RATE")
	change("--plan", "--version", "v1").exits(1, "ReleaseConflict")
	verb(app, "release", "--base", "v9", "--plan").exits(1, "v9")
	change("--meta", "commit=4f2a").exits(0, "| migrated", "v2 succeeded")
	job := verb(app, "config", "unset", "COUNTRY", "--watch-seconds", "0", "--canary-pods", "0", "--meta", "by="+markup, "-o", "json").exits(0).job()

	b := newBrowser(t)
	keepsText := func(view string) {
		t.Helper()
		if b.lacks("secret"); evaluate[int](b, "document.querySelectorAll('main img, main b').length") > 0 {
			t.Error("text has become markup")
		}
		b.fits(view)
	}
	b.do(chromedp.Navigate(app.URL + "/ui/apps/" + app.Name))
	b.shows("which outlives releases", "PASSWORD", "config: unset COUNTRY", "commit=4f2a", "config v3")
	b.click("What v2 changed")
	b.shows("since v1", `+ annotations: {"note":"`+markup, "- RATE")
	keepsText("changes")
	b.do(chromedp.Navigate(app.URL + "/ui/jobs/" + job.ID))
	b.shows("config v3", "by="+markup, "rollout:web")
	keepsText("config")
}
