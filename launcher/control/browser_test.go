package control_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"kafka-adapter/internal/test/kafkatest"
)

// tab is a page in a headless Chromium of its own.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// browse opens a site's page, and signs in by a link if the site has made its own token.
func browse(t *testing.T, s *site) *tab {
	t.Helper()
	if own := s.OwnToken(); own != "" {
		return browseTo(t, "http://"+s.Addr()+"/#token="+own)
	}
	return browseTo(t, "http://"+s.Addr())
}

// browseTo opens a page. A script error or a breach of the page's policy fails the test.
func browseTo(t *testing.T, address string) *tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.DisableGPU, chromedp.StartTimeout(kafkatest.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		release()
		listening.Wait()
	})
	b := &tab{t: t, ctx: ctx}
	b.do(chromedp.EmulateViewport(1280, 800))
	console := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range console {
			if err != nil {
				return
			}
			// The tests refuse and drop requests on purpose.
			if message.Type != "debug" && !strings.HasPrefix(message.Text, "Failed to load resource") {
				t.Errorf("the browser's console: %s", message.Text)
			}
		}
	})
	b.do(chromedp.Navigate(address))
	return b
}

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("the page's tests need chromium on PATH")
	return ""
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	must(b.t, err)
	return value
}

// await waits until the first match of a selector is visible and has some text.
func (b *tab) await(selector, want string) {
	b.t.Helper()
	kafkatest.Retry(b.t, selector, func() error {
		got := evaluate[*string](b, fmt.Sprintf(`(e => e?.checkVisibility() ? e.innerText : null)(document.querySelector(%q))`, selector))
		if got == nil || !strings.Contains(*got, want) {
			return fmt.Errorf("it does not show %q on\n%s", want, evaluate[string](b, "document.body.innerText"))
		}
		return nil
	})
}

func (b *tab) awaitGone(selector string) {
	b.t.Helper()
	kafkatest.Eventually(b.t, selector+" to go", func() bool {
		return !evaluate[bool](b, fmt.Sprintf(`document.querySelector(%q).checkVisibility()`, selector))
	})
}

// visit opens a site's page afresh, and gives its token.
func (b *tab) visit(s *site) {
	b.t.Helper()
	evaluate[bool](b, `sessionStorage.clear(), true`)
	b.do(chromedp.Navigate("http://" + s.Addr()))
	b.enter("#token", s.token+"\r")
}

// answer says what the page's questions get from now on.
func (b *tab) answer(yes bool, text string) {
	b.t.Helper()
	evaluate[bool](b, fmt.Sprintf(`window.confirm = () => %t, window.prompt = () => %[1]t ? %q : null, true`, yes, text))
}

func (b *tab) checkNoMarkup() {
	b.t.Helper()
	if evaluate[bool](b, `"ran" in window || document.querySelector("main img, main script") !== null`) {
		b.t.Error("a message became markup")
	}
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.await(selector, "")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *tab) enter(selector, keys string) {
	b.t.Helper()
	b.await(selector, "")
	b.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// checkLayouts looks for overflow and faint text at each width and in each theme. If
// SCREENSHOTS names a folder, it leaves a picture of each there.
func (b *tab) checkLayouts(name string) {
	b.t.Helper()
	backgrounds := map[string]bool{}
	for _, theme := range []string{"light", "dark"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}},
		})
		must(b.t, err)
		for _, width := range []int64{360, 1280} {
			b.do(chromedp.EmulateViewport(width, 800))
			if wide := evaluate[[]string](b, findOverflow); len(wide) > 0 {
				b.t.Errorf("%s at %d pixels: these overflow: %v", name, width, wide)
			}
			b.screenshot(fmt.Sprintf("%s-%d-%s.png", name, width, theme))
		}
		if faint := evaluate[[]string](b, findFaintText); len(faint) > 0 {
			b.t.Errorf("%s in the %s theme: these have a contrast below 4.5: %q", name, theme, faint)
		}
		backgrounds[evaluate[string](b, "getComputedStyle(document.body).backgroundColor")] = true
	}
	if len(backgrounds) != 2 {
		b.t.Errorf("both themes have the background %v", backgrounds)
	}
}

// A card clips what is too wide for it, so the page's own width would not tell.
const findOverflow = `[document.documentElement, ...document.querySelectorAll(".card, details, .top")]
	.filter(e => e.scrollWidth > e.clientWidth).map(e => e.tagName + "#" + e.id + "." + e.className)`

// findFaintText applies WCAG's formula. A canvas works out the colours, with any opacity.
const findFaintText = `(() => {
	const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
	const paint = (colour, alpha) => {
		Object.assign(pen, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
		const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v <= 10 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const styles = e => e ? [...styles(e.parentElement), getComputedStyle(e)] : [];
	const hasText = e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim());
	return [...document.body.querySelectorAll("*")].filter(hasText).filter(e => {
		let alpha = 1, behind;
		for (const style of styles(e)) behind = paint(style.backgroundColor, alpha *= style.opacity);
		const ink = paint(getComputedStyle(e).color, alpha);
		return Math.max(ink / behind, behind / ink) < 4.5;
	}).map(e => e.textContent.slice(0, 30));
})()`

func (b *tab) screenshot(name string) {
	b.t.Helper()
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(folder, name), picture, 0o600))
	}
}
