//go:build clients

package clients

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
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

// chromium is the one process that the tests share while any needs it, since a start takes seconds.
var chromium struct {
	sync.Mutex
	ctx   context.Context
	stop  func()
	users int
}

func useChromium(t *testing.T) context.Context {
	program, err := exec.LookPath("chromium")
	if err != nil {
		cluster.Skip(t, "this test needs chromium on PATH")
	}
	chromium.Lock()
	defer chromium.Unlock()
	if chromium.users == 0 {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WSURLReadTimeout(rig.WaitLimit),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
		allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
		ctx, stop := chromedp.NewContext(allocator)
		chromium.ctx, chromium.stop = ctx, func() { stop(); stopAllocator() }
	}
	chromium.users++
	t.Cleanup(func() {
		chromium.Lock()
		defer chromium.Unlock()
		if chromium.users--; chromium.users == 0 {
			chromium.stop()
		}
	})
	if err := chromedp.Do(chromium.ctx); err != nil {
		t.Fatal(err)
	}
	return chromium.ctx
}

// newBrowser opens a tab with its own storage and connections.
func newBrowser(t *testing.T) *browser {
	limited, cancel := context.WithTimeout(useChromium(t), 3*rig.WaitLimit)
	t.Cleanup(cancel)
	return openWindow(limited, t, chromedp.WithNewBrowserContext())
}

// newWindow opens a tab that shares this one's connections, and is visible beside it.
func (b *browser) newWindow() *browser { return openWindow(b.ctx, b.t) }

func openWindow(parent context.Context, t *testing.T, options ...chromedp.ContextOption) *browser {
	ctx, stop := chromedp.NewContext(parent, options...)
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
	t.Cleanup(func() { stop(); <-read })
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

// drops waits until the page does not show a text.
func (b *browser) drops(text string) {
	b.t.Helper()
	b.until("an end of "+text, func(shown string) bool { return !strings.Contains(shown, text) })
}

// lacks fails the test if the page has one of the texts now, shown or hidden, or in its title.
func (b *browser) lacks(texts ...string) {
	b.t.Helper()
	all := evaluate[string](b, "document.documentElement.textContent")
	for _, text := range texts {
		if strings.Contains(all, text) {
			b.t.Errorf("the page has %q:\n%s", text, all)
		}
	}
}

// click clicks the link, button or summary whose text begins so.
func (b *browser) click(text string) {
	b.t.Helper()
	b.shows(text)
	b.do(chromedp.Click(fmt.Sprintf("(//*[self::a or self::button or self::summary][starts-with(., %q)])[1]", text)))
}

// signIn pastes a token where the focus is, and presses Enter.
func (b *browser) signIn(token string) {
	b.t.Helper()
	rig.Must(chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: token}))(b.t)
	b.do(chromedp.KeyEvent("\r"))
}
