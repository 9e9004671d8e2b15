//go:build clients

package clients

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/podsvc/podsvc/test/cluster"
	"github.com/podsvc/podsvc/test/rig"
)

// browser is one tab of a headless Chromium. Any error in its console fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
	// refusalsExpected lets a request fail, which Chromium itself logs as an error.
	refusalsExpected atomic.Bool
}

func newBrowser(t *testing.T) *browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		cluster.Skip(t, "this test needs chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	limited, cancel := context.WithTimeout(context.Background(), 3*rig.WaitLimit)
	allocator, stopAllocator := chromedp.NewExecAllocator(limited, options...)
	ctx, stop := chromedp.NewContext(allocator)
	b, messages, read := &browser{t: t, ctx: ctx}, chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			}
			if (message.IsException() || message.Type == "error") && (message.Source != "network" || !b.refusalsExpected.Load()) {
				t.Errorf("the console has: %s", message)
			}
		}
	}()
	t.Cleanup(func() { stop(); stopAllocator(); cancel(); <-read })
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	return rig.Must(chromedp.Run(b.ctx, chromedp.Evaluate[T](expression)))(b.t)
}

// until waits for the text that the page shows to meet a condition.
func (b *browser) until(what string, holds func(shown string) bool) {
	b.t.Helper()
	for deadline := time.Now().Add(rig.WaitLimit); ; time.Sleep(200 * time.Millisecond) {
		shown, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText")) // It fails between two pages.
		if err == nil && holds(shown) {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("the page never had %s, but (%v):\n%s", what, err, shown)
		}
	}
}

func (b *browser) shows(parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		b.until(part, func(shown string) bool { return strings.Contains(shown, part) })
	}
}

// click clicks the link, button or summary whose text begins so.
func (b *browser) click(text string) {
	b.t.Helper()
	b.shows(text)
	b.do(chromedp.Click(fmt.Sprintf("(//*[self::a or self::button or self::summary][starts-with(., %q)])[1]", text)))
}
