package login

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/pkg/cli/login/cache"
)

// withBrowser gives the laptop a browser that only notes what it is asked to open.
func (l *laptop) withBrowser() *laptop {
	script := filepath.Join(l.home, "browser")
	must(l.t, os.WriteFile(script, []byte("#!/bin/sh\necho \"$1\" >>\"$HOME/opened\"\n"), 0o700))
	l.env = append(l.env, "BROWSER="+script)
	return l
}

// opened waits until the browser has been opened so many times, and returns every address.
func (l *laptop) opened(times int) (addresses []string) {
	l.t.Helper()
	harness.Eventually(l.t, func() error {
		text, _ := os.ReadFile(filepath.Join(l.home, "opened"))
		if addresses = strings.Fields(string(text)); len(addresses) < times {
			return errors.New("no browser has opened")
		}
		return nil
	})
	return addresses
}

// background runs kubectl with no terminal while the test goes on, and returns what waits for it.
func (l *laptop) background(times int, succeeds bool, text string, args ...string) (wait func()) {
	var runs sync.WaitGroup
	for range times {
		runs.Go(func() {
			if out, err := l.kubectl(args...).CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), text) {
				l.t.Errorf("kubectl %s: %v; want success %v and %q in:\n%s", args[:2], err, succeeds, text, out)
			}
		})
	}
	l.t.Cleanup(runs.Wait)
	return runs.Wait
}

func (w *world) terminal(t *testing.T) {
	p := declare(t, "terry", `[{name: a, provider: sso, subject: terry}]`)
	declare(t, "not-terry", `[{name: a, provider: sso, subject: not-terry}]`)
	laptop, v := newLaptop(t).withBrowser(), w.visitor(t, claims{"sub": "terry"})

	// The service takes no passwords, so no flag is needed.
	wait := laptop.background(1, true, "Logged in as terry", "roster", "login", w.url, "--certificate-authority", certFile())
	page := laptop.opened(1)[0]
	v.get(page).sees("<h1>Sign in</h1>")
	v.post("/login", "provider", "sso", "next", v.find(`name="next" value="(.*?)"`)).sees("Continue as terry")
	v.post(page).sees("Your terminal is signed in")
	wait()
	laptop.run("", true, "No resources found in terry", "get", "pods")

	laptop.run("", true, "Logged terry out", "roster", "logout")
	wait = laptop.background(10, true, "No resources found in terry", "get", "pods")
	page = laptop.opened(2)[1]
	w.visitor(t, claims{"sub": "not-terry"}).signInAt("sso").post(page).sees("waiting for someone else")
	v.post(page).sees("Your terminal is signed in")
	if wait(); len(laptop.opened(2)) != 2 {
		t.Errorf("the browser opened at %q", laptop.opened(2))
	}

	// The session is the identity's, like the browser's that it came from.
	ticket := laptop.entry(&replica{url: w.url}, p).Ticket
	cluster.PatchUser(t, directory, "terry", `{"spec":{"identities":[{"name":"a","provider":"github","subject":"71"}]}}`)
	_, err := w.replicas[0].Token(t.Context(), ticket)
	refused(t, err, "Ended")

	laptop.run("", true, "Logged terry out", "roster", "logout")
	wait = laptop.background(1, false, "cancelled in the browser", "get", "pods")
	v = w.visitor(t, claims{"id": 71}).signInAt("github").get(laptop.opened(3)[2])
	v.get(v.find(`id="cancel" class="button" href="(.*?)"`)).sees("not signed in")
	if wait(); len(laptop.opened(3)) != 3 {
		t.Errorf("the browser opened at %q", laptop.opened(3))
	}
}

func (w *world) pastedCode(t *testing.T) {
	p := declare(t, "remote", `[{name: a, provider: sso, subject: remote}]`)
	cluster.PatchUser(t, directory, "remote", `{"spec":{"grants":null}}`)
	server, v := newLaptop(t), w.visitor(t, claims{"sub": "remote"}).signInAt("sso")
	server.env = []string{"SSH_CONNECTION=192.0.2.1 1 192.0.2.2 22", "DISPLAY=localhost:10"}
	const code = `<code id="code">(.*?)</code>`
	screen := server.atTerminal("roster", "login", w.url, "--browser", "--certificate-authority", certFile())
	screen.await("on any device:\r\n")
	page := strings.TrimSpace(screen.await("\r\n"))
	screen.answerHidden("Paste the code that it shows: ", v.post("/terminal?challenge="+strings.Repeat("a", 43)).find(code))
	screen.answerHidden("Paste the code that it shows: ", v.post(page).sees("Give it to nobody").find(code))
	screen.finish(true, "Logged in as remote")

	// The first grant comes after the login.
	server.run("", false, `in the namespace "default"`, "get", "pods")
	cluster.PatchUser(t, directory, "remote", `{"spec":{"grants":[{"name":"a","clusterRole":"view","namespaces":["remote"]}]}}`)
	cluster.WaitReady(t, directory, "remote")
	server.ageToken(&replica{url: w.url}, p)
	server.run("", true, "your namespace is remote", "auth", "whoami")
	server.run("", true, "No resources found in remote", "get", "pods")

	must(t, server.cache(&replica{url: w.url}, p).Update(t.Context(), func(entry *cache.Entry) error { *entry = cache.Entry{}; return nil }))
	server.failsAtOnce(" --browser")
}
