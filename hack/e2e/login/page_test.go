//go:build tools

package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// tab is a page in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, downloads string) *tab {
	var path string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" {
		t.Fatal("this test needs chromium (or google-chrome) on the PATH")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.IgnoreCertErrors,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	b := &tab{t: t, ctx: ctx}
	b.do(chromedp.Navigate("about:blank"))
	_, err := chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: downloads})
	must(t, err)

	console, quiet := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(quiet)
		for message, err := range console {
			if err == nil && strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the page breaks its own policy: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-quiet })
	return b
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

// submit types into a form's fields, given as name and value, and presses its button.
func (b *tab) submit(form string, fields ...string) {
	b.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		b.do(chromedp.SendKeys(form+" [name="+fields[i]+"]", fields[i+1]))
	}
	_, err := chromedp.RunResponse(b.ctx, chromedp.Click(form+" button"))
	must(b.t, err)
}

func (b *tab) shows(texts ...string) {
	b.t.Helper()
	page := evaluate[string](b, "document.body.innerText")
	for _, text := range texts {
		if !strings.Contains(page, text) {
			b.t.Fatalf("no %q on the page:\n%s", text, page)
		}
	}
}

// awaits is shows for a page that is yet to load.
func (b *tab) awaits(text string) {
	b.t.Helper()
	harness.Eventually(b.t, func() error {
		page, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? document.body.innerText : ""`))
		if err == nil && !strings.Contains(page, text) {
			err = fmt.Errorf("no %q on the page:\n%s", text, page)
		}
		return err
	})
}

// doubleClick clicks twice on one spot, as far apart as a hand does.
func (b *tab) doubleClick(selector string) {
	b.t.Helper()
	at := evaluate[[2]float64](b, `(e => { e.scrollIntoView({block: "center"}); const r = e.getBoundingClientRect(); return [r.x + r.width / 2, r.y + r.height / 2] })(document.querySelector(`+strconv.Quote(selector)+`))`)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	time.Sleep(100 * time.Millisecond)
	b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
}

// photograph saves the page as a phone, in the dark, and a desktop show it, and checks that it fits.
func (b *tab) photograph(name string) {
	b.t.Helper()
	dir := filepath.Join(controlplane.Root(), "bin", "screenshots")
	must(b.t, os.MkdirAll(dir, 0o755))
	for _, screen := range []struct {
		name, scheme  string
		width, height int64
	}{{"phone", "light", 360, 740}, {"dark", "dark", 360, 740}, {"desktop", "light", 1200, 800}} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}}})
		must(b.t, err)
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		must(b.t, err)
		must(b.t, os.WriteFile(filepath.Join(dir, name+"-"+screen.name+".png"), image, 0o644))
		if width := evaluate[int64](b, "document.documentElement.scrollWidth"); width > screen.width {
			b.t.Errorf("%s is %d px wide on a %s", name, width, screen.name)
		}
	}
	if !evaluate[bool](b, `document.styleSheets[0].cssRules.length > 0 && performance.getEntriesByType("resource").every(r => r.name.startsWith(origin + "/"))`) {
		b.t.Errorf("%s has no styles, or loads something from elsewhere", name)
	}
}

func TestPageInChromium(t *testing.T) {
	r, downloads := startReplica(t), t.TempDir()
	b := openTab(t, downloads)
	cluster.CreateGroup(t, directory, "on-call", adminv1.GroupSpec{Grants: []adminv1.Grant{{
		Name: "production", ClusterRole: "edit", Reason: "INC-204 <b>checkout</b> is slow",
		NamespaceSelector: &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{"team": "web"}},
	}}})
	mei := newPersonWith(t, "mei", adminv1.UserSpec{
		Nickname: "Mei Lin 林美", Email: "mei@example.com",
		Groups: []adminv1.Membership{{Name: "on-call", ExpiresAt: &metav1.Time{Time: time.Now().Add(48 * time.Hour)}}},
		Grants: []adminv1.Grant{harness.Grant("view", cluster.Namespace(t, "staging", nil), "preview-*"), {Name: "typo", ClusterRole: "veiw", Namespaces: []string{"staging"}}},
	})

	link := r.link(mei.invite())
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Tokyo"})
	must(t, err)
	b.do(chromedp.Navigate(link))
	b.photograph("invite")
	mei.seed = strings.ReplaceAll(evaluate[string](b, `document.querySelector("#key").innerText`), " ", "")
	b.do(chromedp.Reload())
	b.submit("#accept", "new", "too short", "again", "too short", "code", mei.code())
	b.shows("The password needs at least 15 characters")
	b.submit("#accept", "new", password, "again", password, "code", mei.code())
	b.shows("Your account is ready.", "林美", "staging, preview-*", "Group on-call, grant production", "<b>checkout</b>", "This browser",
		"Does not work: ClusterRole veiw does not exist", "GMT+9", "Chrome on ")
	if cookies := evaluate[string](b, "document.cookie"); cookies != "" {
		t.Errorf("a script could read %s", cookies)
	}

	terminal, err := r.SignIn(t.Context(), protocol.SignIn{User: "mei", Password: password, Code: mei.unusedCode(), Device: "mei-thinkpad"})
	must(t, err)
	b.doubleClick("#download button")
	harness.Eventually(t, func() error {
		_, err := os.Stat(filepath.Join(downloads, "mei.kubeconfig"))
		return err
	})
	newLaptop(t).run("", true, "No resources found in staging", "get", "pods", "--kubeconfig", filepath.Join(downloads, "mei.kubeconfig"))
	b.do(chromedp.Reload())
	b.shows("mei-thinkpad", "Kubeconfig file", "from 127.0.0.1")
	if sessions := sessionsOf(t, "mei"); len(sessions) != 3 {
		t.Errorf("have %d sessions, want a browser, a terminal and one file", len(sessions))
	}
	b.photograph("account")

	id, _, _ := strings.Cut(terminal.Ticket, ".")
	token := r.mint(t, terminal)
	b.doubleClick(`form:has([value="` + id + `"]) button`)
	b.awaits("The session has ended.")
	b.do(chromedp.NavigateBack())
	b.awaits("Kubeconfig file")
	must(t, cluster.Gets(t.Context(), token, harness.Pods("staging"), http.StatusUnauthorized)())

	b.do(chromedp.Click("summary"))
	b.submit("#password", "password", password, "new", newPassword, "again", password, "code", mei.unusedCode())
	b.shows("The two passwords differ.")
	harness.Eventually(t, func() error {
		if !evaluate[bool](b, `(r => r.top >= 0 && r.bottom <= innerHeight)(document.querySelector("#password .problem").getBoundingClientRect())`) {
			return errors.New("the error is out of sight")
		}
		return nil
	})
	b.photograph("password")
	b.submit("#password", "password", password, "new", newPassword, "again", newPassword, "code", mei.code())
	b.shows("Your password has changed")
	if rows := evaluate[int](b, `document.querySelectorAll("#sessions tbody tr").length`); rows != 1 {
		t.Errorf("%d sessions after the change", rows)
	}

	b.submit("#logout")
	b.shows("You have signed out.")
	b.submit("#signin", "user", "mei", "password", password, "code", mei.unusedCode())
	b.shows("The name, password or code is wrong")
	b.photograph("signin")
	b.submit("#signin", "password", newPassword, "code", mei.code())
	b.shows("Your access")

	b.do(chromedp.Navigate(link))
	b.shows("Your account is ready.")
	b.submit("#logout")
	b.do(chromedp.Navigate(link))
	b.shows("This invite does not work", "just sign in")
	b.photograph("spent")
}
