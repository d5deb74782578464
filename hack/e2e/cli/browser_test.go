//go:build tools

package cli

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save pictures of the report")

const markup = `</script><img src=x onerror="document.title='run'">`

// vary makes one in 20 people each of the kinds that the page flags.
func vary(i int, spec *adminv1.UserSpec) {
	switch i % 20 {
	case 1:
		spec.IsAdmin = true
	case 2:
		spec.Nickname, spec.Grants[0].Reason = markup, markup
	case 3:
		spec.Nickname, spec.ExpiresAt = "爱丽丝", &metav1.Time{Time: time.Now().Add(72 * time.Hour)}
	case 4:
		spec.IsActive = new(false)
	case 5:
		spec.Grants = []adminv1.Grant{harness.Grant("view", "team-0*"), harness.Grant("missing", "default")}
	case 6:
		spec.ExpiresAt = &metav1.Time{Time: time.Now().AddDate(1, 0, 0)}
	}
}

type page struct {
	plugin
	ctx context.Context
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	harness.Must(p, chromedp.Do(p.ctx, steps...))
}

func (p page) open() {
	p.Helper()
	path := filepath.Join(p.TempDir(), "report.html")
	harness.Must(p, os.WriteFile(path, []byte(p.ok("report -o html").stdout), 0o600))
	p.do(chromedp.EmulateViewport(1400, 900), chromedp.Navigate("file://"+path))
}

func (p page) eval(expression string) string {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	harness.Must(p, err)
	return value
}

func (p page) shows(selector string, phrases ...string) {
	p.Helper()
	contains(p, p.eval(fmt.Sprintf("document.querySelector(%q).innerText", selector)), phrases...)
}

func (p page) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p page) picture(name string) {
	p.Helper()
	if *screenshots != "" {
		png, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		harness.Must(p, err)
		harness.Must(p, os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644))
	}
}

func TestReportInABrowser(t *testing.T) {
	// A container has no room for Chromium's own sandbox, and the only page is ours.
	ctx, cancel := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox)...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("this test needs Chromium or Chrome: %v", err)
	}
	ctx, cancel = context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	p := page{plugin{t, harness.New(t, controlplane.Options{})}, ctx}
	p.RunController(t)

	p.populate(0, 20, vary)
	p.Run(t, "create", "rolebinding", "favour", "-n", teamName(1), "--clusterrole=admin", "--serviceaccount="+directory+":"+personName(0))
	p.open()
	p.picture("20")
	p.shows("#count", "1–20 of 20")
	p.shows("#matrix", markup, "爱丽丝", "Inactive", "★ Administrator")
	p.click("#matrix tbody tr:nth-child(3) button")
	p.shows("#details", personName(2), "grant edit", "never ends", markup)
	p.picture("details")
	if got := p.eval(`[document.images.length, performance.getEntriesByType("resource").length, document.title]`); !strings.HasPrefix(got, "0,0,Access review") {
		t.Errorf("images, requests and title: %s", got)
	}
	if got := p.eval(`getComputedStyle(document.querySelector("#matrix th")).position`); got != "sticky" {
		t.Errorf("the style sheet does not apply: the heading's position is %s", got)
	}
	p.click("#details button")
	for filter, want := range map[string]int{"#administrator": 1, "#endsSoon": 3, "#unmanaged": 0} {
		p.click(filter)
		p.shows("#count", "1–1 of 1 ")
		p.shows("#matrix", personName(want))
		p.click(filter)
	}
	p.click("#neverEnds")
	p.shows("#count", "of 17 ")

	p.populate(20, 2000, vary)
	p.open()
	p.click("#next")
	p.shows("#count", "101–200 of 2000")
	p.picture("2000")
	p.do(chromedp.SendKeys(chromedp.CSS("#text"), "EDIT"), chromedp.SendKeys(chromedp.CSS("#namespace"), teamName(7)))
	p.shows("#count", "1–100 of 100 (2000 in all)")
	p.picture("filtered")
	p.do(chromedp.SendKeys(chromedp.CSS("#text"), " 01987"))
	p.shows("#count", "1–1 of 1 ")
	p.shows("#matrix", personName(1987), teamName(7))
}
