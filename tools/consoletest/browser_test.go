package consoletest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/halterbin"
)

var (
	closeBrowser = func() {}
	policyBreach = regexp.MustCompile("Content Security Policy|Trusted")
)

func TestMain(m *testing.M) {
	defer func() { closeBrowser() }()
	halterbin.Main(m)
}

func chromium() (path string, err error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err = exec.LookPath(name); err == nil {
			break
		}
	}
	return path, err
}

// browser is shared, and each test has a window of it.
var browser = sync.OnceValues(func() (context.Context, error) {
	path, _ := chromium()
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WSURLReadTimeout(halterbin.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)...)
	ctx, _ := chromedp.NewContext(allocator)
	closeBrowser = release
	return ctx, chromedp.Do(ctx)
})

// page is a window. An uncaught exception in it fails the test, and so does a breach of its security policy.
type page struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T, url string) *page {
	shared, err := browser()
	require.NoError(t, err)
	ctx, closeWindow := chromedp.NewContext(shared)
	p := &page{t, ctx}
	p.do(chromedp.EmulateViewport(1280, 800))
	var watching sync.WaitGroup
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || policyBreach.MatchString(message.Text) {
				t.Errorf("the page reported: %s", message.Text)
			}
		}
	})
	t.Cleanup(func() {
		closeWindow()
		watching.Wait()
	})
	p.do(chromedp.Navigate(url))
	return p
}

func (p *page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, actions...))
}

// call runs a JavaScript function in the page, and waits for its promise.
func call[T any](p *page, function string, arguments ...any) T {
	p.t.Helper()
	encoded, err := json.Marshal(append([]any{}, arguments...))
	require.NoError(p.t, err)
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise))
	require.NoError(p.t, err)
	return value
}

const find = `(selector, text, focus, patience) => new Promise((resolve, reject) => {
	const look = () => {
		const found = [...document.querySelectorAll(selector)].find((e) => e.checkVisibility() && e.textContent.includes(text));
		if (!found) return;
		observer.disconnect();
		if (focus) found.focus();
		resolve(found.textContent);
	};
	const observer = new MutationObserver(look);
	observer.observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
	setTimeout(reject, patience, new Error("no " + selector + " shows " + text + " in:\n" + document.body.innerText.slice(0, 3000)));
	look();
})`

// see waits until an element shows the text, and returns all that it holds.
func (p *page) see(selector, text string) string {
	p.t.Helper()
	return call[string](p, find, selector, text, false, halterbin.Patience.Milliseconds())
}

// keys focuses the element that shows the text, and types.
func (p *page) keys(selector, text, keys string) {
	p.t.Helper()
	call[string](p, find, selector, text, true, halterbin.Patience.Milliseconds())
	p.do(chromedp.KeyEvent(keys))
}

// press works a button or a link.
func (p *page) press(label string) {
	p.t.Helper()
	p.keys("button:enabled, a, summary", label, kb.Enter)
}

func (p *page) fill(name, text string) {
	p.t.Helper()
	p.keys("[name="+name+"]:enabled", "", text)
}

func (p *page) count(selector string) int {
	p.t.Helper()
	return call[int](p, `(selector) => document.querySelectorAll(selector).length`, selector)
}

func (p *page) screenshot(name string) {
	folder := os.Getenv("CONSOLE_SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		call[bool](p, `(theme) => { document.documentElement.dataset.theme = theme; scrollTo(0, 0); return true }`, theme)
		picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		require.NoError(p.t, err)
		require.NoError(p.t, os.WriteFile(filepath.Join(folder, name+"-"+theme+".png"), picture, 0o644))
	}
}
