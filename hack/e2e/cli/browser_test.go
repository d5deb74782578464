//go:build tools

package cli

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/kuberoster/roster/hack/harness"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save the report, and pictures of it")

// page is a report in Chromium.
type page struct {
	testing.TB
	ctx context.Context
	url string
}

func newPage(t testing.TB, html string) page {
	// A container has no room for Chromium's own sandbox, and the only page is ours.
	ctx, cancel := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("this test needs Chromium or Chrome: %v", err)
	}
	ctx, cancel = context.WithTimeout(ctx, 10*time.Minute)
	t.Cleanup(cancel)
	path := filepath.Join(t.TempDir(), "report.html")
	harness.Must(t, os.WriteFile(path, []byte(html), 0o600))
	p := page{t, ctx, "file://" + path}
	p.save("report.html", []byte(html))
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	harness.Must(p, chromedp.Do(p.ctx, steps...))
}

// open loads the page anew on a wide screen, with what follows the # in its address.
func (p page) open(filters string) {
	p.Helper()
	p.do(chromedp.EmulateViewport(1400, 900), chromedp.Navigate("about:blank"), chromedp.Navigate(p.url+"#"+filters))
}

func (p page) eval(expression string) string {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	harness.Must(p, err)
	return value
}

// until waits for an expression to have a value, since the browser follows a link or goes back in its own time.
func (p page) until(expression, want string) {
	p.Helper()
	harness.Eventually(p, func() error {
		got, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && got != want {
			return fmt.Errorf("%s is %q, want %q", expression, got, want)
		}
		return err
	})
}

func (p page) text(selector string) string {
	p.Helper()
	return withoutIsolates.Replace(p.eval(fmt.Sprintf("document.querySelector(%q).innerText", selector)))
}

var withoutIsolates = strings.NewReplacer("\u2068", "", "\u2069", "")

func (p page) shows(selector string, phrases ...string) {
	p.Helper()
	contains(p, p.text(selector), phrases...)
}

// listed is an expression for the IDs in the table of people.
const listed = `[...document.querySelectorAll("#results th b")].map(b => b.textContent).join(" ")`

func (p page) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p page) keys(selector, text string) {
	p.Helper()
	p.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (p page) scheme(name string) {
	p.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}}})
	harness.Must(p, err)
}

func (p page) save(name string, content []byte) {
	p.Helper()
	if *screenshots != "" {
		harness.Must(p, os.WriteFile(filepath.Join(*screenshots, name), content, 0o644))
	}
}

func (p page) picture(name string) {
	p.Helper()
	if *screenshots != "" {
		png, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		harness.Must(p, err)
		p.save(name+".png", png)
	}
}

func (p page) pdf() []byte {
	p.Helper()
	printed, err := chromedp.Call(p.ctx, cdppage.PrintToPDF, cdppage.PrintToPDFParams{})
	harness.Must(p, err)
	return printed.Data
}

// printed saves the page as a PDF, and returns the text in that.
func (p page) printed(name string) string {
	p.Helper()
	pdf := p.pdf()
	p.save(name+".pdf", pdf)
	cmd := exec.CommandContext(p.ctx, "pdftotext", "-raw", "-", "-")
	cmd.Stdin = bytes.NewReader(pdf)
	text, err := cmd.Output()
	harness.Must(p, err)
	return string(text)
}
