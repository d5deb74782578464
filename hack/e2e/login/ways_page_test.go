//go:build tools

package login

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// plugIn gives the browser a virtual authenticator, and returns what unplugs it.
func (b *tab) plugIn() (unplug func()) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, webauthn.Enable, webauthn.EnableParams{})
	must(b.t, err)
	added, err := chromedp.Call(b.ctx, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportInternal,
		HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}})
	must(b.t, err)
	return func() {
		_, err := chromedp.Call(b.ctx, webauthn.RemoveVirtualAuthenticator, webauthn.RemoveVirtualAuthenticatorParams(added))
		must(b.t, err)
	}
}

// press clicks, and waits for a text, however many pages lie between.
func (b *tab) press(selector, text string) {
	b.t.Helper()
	b.do(chromedp.Click(selector))
	b.awaits(text)
}

// followInstructions runs the commands that the account page shows, in a shell.
func (l *laptop) followInstructions(commands, text string) (wait func()) {
	cmd := l.kubectl()
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-ec", commands}
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	must(l.t, cmd.Start())
	return func() {
		if err := cmd.Wait(); err != nil || !strings.Contains(out.String(), text) {
			l.t.Fatalf("%s: %v; want %q in:\n%s", commands, err, text, &out)
		}
	}
}

func TestPasskeysInChromium(t *testing.T) {
	s, laptop := newSite(t), newLaptop(t).withBrowser()
	s.start(t, "--ca-file="+certFile(), "--plugin-url=https://tools.example.com/roster")
	downloads := filepath.Join(laptop.home, "Downloads")
	b := openTab(t, downloads)
	unplug := b.plugIn()
	b.do(chromedp.Navigate(s.link(newPerson(t, "noor").invite()) + "."))
	b.photograph("invite-passkey")
	b.doubleClick("#passkey button")
	b.awaits("Your account is ready.")

	b.do(chromedp.Click("#ca"))
	must(t, os.Mkdir(filepath.Join(laptop.home, ".kube"), 0o700))
	harness.Eventually(t, func() error {
		return os.Rename(filepath.Join(downloads, "roster-ca.crt"), filepath.Join(laptop.home, ".kube", "roster-ca.crt"))
	})
	login := evaluate[string](b, `document.querySelector("#login-command").innerText`)
	b.do(chromedp.Click("#download button"))
	harness.Eventually(t, func() error { _, err := os.Stat(filepath.Join(downloads, "noor.kubeconfig")); return err })
	laptop.followInstructions(evaluate[string](b, `document.querySelector("#file-command").innerText`), "No resources found in noor")()

	b.press("#logout button", "You have signed out.")
	b.photograph("signin-passkey")
	wait := laptop.followInstructions(login, "No resources found in noor")
	b.do(chromedp.Navigate(laptop.opened(1)[0]))
	b.press("#passkey button", "will act as noor")
	b.photograph("terminal")
	b.doubleClick("#allow button")
	b.awaits("Your terminal is signed in.")
	wait()

	b.do(chromedp.Navigate(s.url + "/login"))
	b.press("#passkey button", "This device already has one of your passkeys.")
	unplug()
	b.plugIn()
	evaluate[string](b, `document.querySelector("#passkey [name=name]").value = "Spare key"`)
	b.press("#passkey button", "Your passkey is added.")
	b.photograph("account-passkeys")
	b.press("#logout button", "You have signed out.")
	b.press("#passkey button", "How you sign in")
	first := evaluate[string](b, `[...document.querySelectorAll(".ways li")].find(li => !li.innerText.includes(" key")).querySelector("[name=id]").value`)
	b.press(`form:has([name=id][value="`+first+`"]) button`, "It is removed")
	if sessions := sessionsOf(t, "noor"); len(sessions) != 1 {
		t.Errorf("%d sessions are left, want only the second passkey's", len(sessions))
	}
}

// startOIDCProvider runs the npm package oidc-provider, and returns its issuer.
func startOIDCProvider(t *testing.T, redirect string) string {
	tools, err := exec.Command(filepath.Join(controlplane.Root(), "hack", "install-tools.sh"), "--dir").Output()
	must(t, err)
	address, err := controlplane.ReserveAddress()
	must(t, err)
	cmd := exec.Command("node", "testdata/provider.cjs", address, certFile(), keyFile(), redirect)
	cmd.Env = append(os.Environ(), "NODE_PATH="+filepath.Join(strings.TrimSpace(string(tools)), "oidc-provider", "node_modules"))
	process, err := controlplane.StartProcess(cmd, filepath.Join(t.TempDir(), "provider.log"))
	must(t, err)
	t.Cleanup(process.Kill)
	harness.Eventually(t, func() error {
		select {
		case <-process.Done():
			t.Fatalf("this test needs: hack/install-tools.sh oidc-provider\n%s", process.Tail())
		default:
		}
		if !strings.Contains(process.Log(), "listening") {
			return errors.New("the provider is not listening")
		}
		return nil
	})
	return "https://" + address
}

func TestSingleSignOnInChromium(t *testing.T) {
	s, laptop := newSite(t), newLaptop(t).withBrowser()
	issuer := startOIDCProvider(t, s.url+"/login/callback/company")
	s.start(t, "--passwords=false", providers(t, [3]string{"company", "OIDC", issuer}))
	cluster.Run(t, "roster", "create", "ines", "--identity=company:ines@example.com")
	cluster.Run(t, "roster", "grant", "ines", "look", "--cluster-role=view", "--in="+cluster.Namespace(t, "ines", nil))
	signIn := func(b *tab, name, text string) {
		t.Helper()
		b.press("#provider-company button", "Sign-in")
		evaluate[bool](b, fmt.Sprintf(`(f => { f.login.value = %q; f.password.value = "any"; f.submit(); return true })(document.forms[0])`, name))
		b.awaits("Authorize")
		evaluate[bool](b, `(document.forms[0].submit(), true)`)
		b.awaits(text)
	}

	b := openTab(t, t.TempDir())
	wait := laptop.background(1, true, "Logged in as ines", "roster", "login", s.url, "--certificate-authority", certFile())
	b.do(chromedp.Navigate(laptop.opened(1)[0]))
	b.photograph("signin-provider")
	signIn(b, "ines", "will act as ines")
	b.press("#allow button", "Your terminal is signed in.")
	wait()
	laptop.run("", true, "No resources found in ines", "get", "pods")

	// A link on another site's page finds her still signed in.
	b.do(chromedp.Navigate(issuer + "/nothing"))
	evaluate[bool](b, fmt.Sprintf(`(location = %q, true)`, s.url+"/"))
	b.awaits("Managed by an administrator")

	b = openTab(t, t.TempDir())
	b.do(chromedp.Navigate(s.url))
	signIn(b, "omar", "omar@example.com at company cannot sign in here")
	b.do(chromedp.Navigate(s.link(newPerson(t, "omar").invite())))
	b.press("#provider-company button", "company: omar@example.com")
}
