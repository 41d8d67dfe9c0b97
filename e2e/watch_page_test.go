package e2e

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"hull.dev/hull/internal/sandbox"
)

var pageShots = flag.String("page.shots", "", "a `folder` for pictures of each state of hull watch's page")

type browser struct {
	*terminal
	ctx context.Context
}

func (term *terminal) browser() browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		term.t.Skip("there is no chromium")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	term.t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	term.t.Cleanup(closeTab)
	return browser{term, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.check(chromedp.Do(b.ctx, steps...))
}

// value returns an expression's value as text, or its error.
func (b browser) value(expression string) string {
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		return err.Error()
	}
	return text
}

func (b browser) expect(expression, want string) {
	b.t.Helper()
	b.await(want, func() string { return b.value(expression) })
}

// state waits for a text, and checks that the page fits a desk's screen and a phone's.
func (b browser) state(name, text string) {
	b.t.Helper()
	b.expect("document.body.innerText", text)
	for _, width := range []int64{390, 1200} {
		b.do(chromedp.EmulateViewport(width, 500))
		if b.value("document.documentElement.scrollWidth > innerWidth") != "false" {
			b.t.Errorf("%s is wider than %d pixels", name, width)
		}
		if *pageShots != "" {
			b.shoot(fmt.Sprint(name, "-", width))
		}
	}
}

func (b browser) shoot(name string) {
	for _, theme := range []string{"dark", "light"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)
		b.check(err)
		picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		b.check(err)
		b.check(os.WriteFile(filepath.Join(*pageShots, name+"-"+theme+".png"), picture, 0o644))
	}
}

func TestWatchPage(t *testing.T) {
	t.Parallel()
	term, watcher := newTerminal(t), newTerminal(t)
	b, chart := term.browser(), tunable(term)
	watcher.namespace = term.namespace
	proxy, slow := watcher.proxy(), make(chan struct{})
	proxy.Before(func(sandbox.Request) sandbox.Fault {
		select {
		case <-slow:
		case <-t.Context().Done():
		}
		return sandbox.Fault{}
	})
	watcher.write("token", "open-sesame")
	w := watcher.watch("--token-file", "token", "--policy", watcher.policy("accept: [{path: spec.replicas, reason: Sale, until: 2099-01-15}]"))

	b.do(chromedp.Navigate(w.url))
	b.state("sign-in", "This page needs a token")
	b.expect("document.activeElement.name", "token")
	b.do(chromedp.KeyEvent("open-sesame\r"))
	b.state("loading", "Comparing for the first time")
	close(slow)
	b.state("empty", "No releases here")
	term.run("hull", "install", "web", chart)
	term.run("hull", "upgrade", "web", chart, "--set", "level=debug")
	term.run("helm", "install", "shop", chart, "--wait")
	b.state("clean", "Nothing has drifted, and all is ready")

	// An update keeps the reader's focus, and the search is in the address.
	b.do(chromedp.KeyEvent("/\bweb")) // chromedp types a character even if the page has taken its key.
	b.expect("location.search + ' ' + document.querySelectorAll('tbody tr').length", "?q=web 1")
	const markup = `<img src=x onerror="document.title='ran'">'; $(id)`
	term.run("kubectl", "annotate", "configmap/web", "example.com/note="+markup)
	term.run("kubectl", "patch", "secret/web", "-p", `{"stringData": {"password": "pear-orchard-8"}}`)
	term.run("kubectl", "scale", "deployment/web", "--replicas=2")
	term.run("kubectl", "set", "image", "deployment/web", "main=web:broken")
	b.state("drifted", "2 drifted")
	b.expect("document.activeElement.name + document.activeElement.value", "qweb")

	b.do(chromedp.KeyEvent("\t\t\t\r"))
	b.expect("document.body.innerText", markup)
	b.do(chromedp.Submit("#compare"))
	b.state("release", "level=debug")
	b.expect("document.querySelector('#accepted').innerText", "until 2099-01-15")
	b.expect("document.images.length + ' ' + /orchard|cGx1bS1v|cGVhci1v/.test(document.documentElement.outerHTML)", "0 false")
	term.write("report.html", term.run("hull", "drift", "--all", "-o", "html"))
	term.write("plan.html", term.run("hull", "plan", "web", chart, "--set", "extra=true", "-o", "html"))

	// What stands beside each finding works as it is pasted.
	ways := func(nth int) string {
		return b.value(fmt.Sprintf("[...document.querySelectorAll('.ways dd:nth-of-type(%d) code')].map(c => c.textContent).join('\\n')", nth))
	}
	term.run("hull", "drift", "web", "--detailed-exitcode", "--ignore", "spec.replicas", "--policy", term.policy("accept:\n"+ways(2)))
	term.run("bash", "-ec", strings.ReplaceAll(ways(1), "hull reconcile", "hull reconcile --no-wait"))
	b.expect("document.body.innerText", "What is running is what was applied")
	b.do(chromedp.Navigate(w.url + "/timeline"))
	b.state("timeline", "resolved")

	b.do(chromedp.Navigate(w.url))
	term.check(term.command("hull", "upgrade", "web", chart, "--set", "image.tag=broken").Start())
	b.state("deploying", "1 release is being deployed")
	for _, c := range []struct {
		name, text string
		fault      sandbox.Fault
	}{
		{"stale", "Its findings are stale", sandbox.Fault{Cut: true}},
		{"forbidden", "is refused", sandbox.Fault{Status: http.StatusForbidden}},
	} {
		proxy.Before(func(sandbox.Request) sandbox.Fault { return c.fault })
		proxy.CutWatches()
		b.state(c.name, c.text)
	}
	term.check(w.Process.Kill())
	b.state("lost", "The connection to hull watch is lost")

	b.do(chromedp.Navigate("file://" + filepath.Join(term.dir, "report.html")))
	b.state("report", markup)
	b.do(chromedp.Navigate("file://" + filepath.Join(term.dir, "plan.html")))
	b.state("plan", "ServiceAccount/web-extra")
}
