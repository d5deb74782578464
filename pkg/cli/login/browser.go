package login

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/cli/browser"
	"golang.org/x/oauth2"

	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

const browserTimeout = 5 * time.Minute

var errNoBrowser = errors.New("no browser could be opened")

// opensBrowser reports whether a browser would appear in front of the person, on this machine.
func opensBrowser(profile client.Profile) bool {
	set := func(name string) bool { return os.Getenv(name) != "" }
	switch {
	case profile.Paste:
		return false
	case set("BROWSER"):
		return true
	case set("SSH_CONNECTION"), set("SSH_TTY"):
		return false
	}
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || set("DISPLAY") || set("WAYLAND_DISPLAY") || set("WSL_DISTRO_NAME")
}

// openBrowser may return only when the browser closes. The browser gets none of this program's output,
// which kubectl would wait on.
func openBrowser(address string) error {
	if program := os.Getenv("BROWSER"); program != "" {
		return exec.Command(program, address).Run()
	}
	browser.Stdout, browser.Stderr = nil, nil
	return browser.OpenURL(address)
}

// signInWithBrowser falls back on a pasted code if no browser opens and mayAsk allows.
func signInWithBrowser(ctx context.Context, ask *prompter, service *client.Client, profile client.Profile, mayAsk bool) (protocol.Session, error) {
	verifier := oauth2.GenerateVerifier()
	terminal := protocol.Terminal{Challenge: oauth2.S256ChallengeFromVerifier(verifier), User: profile.User, Device: device()}
	redeem := func(code string) (protocol.Session, error) {
		session, err := service.Redeem(ctx, protocol.Redemption{Code: code, Verifier: verifier})
		if err == nil && profile.User != "" && session.User != profile.User {
			return protocol.Session{}, errors.Join(fmt.Errorf("the browser signed in as %s, not as %s", session.User, profile.User), service.SignOut(ctx, session.Ticket))
		}
		return session, err
	}
	if opensBrowser(profile) {
		if session, err := viaLoopback(ctx, ask, profile.URL, terminal, redeem); !errors.Is(err, errNoBrowser) || !mayAsk {
			return session, err
		}
		ask.env.Notef("No browser could be opened here.")
	}

	ask.env.Notef("Open this in a browser, on any device:")
	ask.env.Notef("  %s%s", profile.URL, terminal.Page())
	for {
		code, err := ask.secret(ctx, "Paste the code that it shows")
		if err != nil {
			return protocol.Session{}, err
		}
		session, err := redeem(code)
		if !ask.terminal() || !client.Is(err, protocol.Invalid) {
			return session, err
		}
		ask.env.Notef("Try again: %v.", err)
	}
}

type outcome struct {
	session protocol.Session
	err     error
}

// viaLoopback waits on 127.0.0.1 for the browser to bring the code.
func viaLoopback(ctx context.Context, ask *prompter, serviceURL string, terminal protocol.Terminal, redeem func(string) (protocol.Session, error)) (protocol.Session, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return protocol.Session{}, fmt.Errorf("%w: %w", errNoBrowser, err)
	}
	terminal.Port, terminal.State = uint16(listener.Addr().(*net.TCPAddr).Port), rand.Text()
	outcomes := make(chan outcome, 1)
	finish := func(result outcome) {
		select {
		case outcomes <- result:
		default:
		}
	}
	server := &http.Server{ReadTimeout: 10 * time.Second, Handler: callback(terminal.State, redeem, finish)}
	go func() { _ = server.Serve(listener) }() // It returns when it is shut down.
	defer func() {
		// The browser still needs its answer, but may also hold a connection that it never uses.
		ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx)
	}()

	address := serviceURL + terminal.Page()
	ask.env.Notef("Sign in with your browser. If none opens, open this on the same machine:")
	ask.env.Notef("  %s", address)
	go func() {
		if err := openBrowser(address); err != nil {
			finish(outcome{err: fmt.Errorf("%w: %w", errNoBrowser, err)})
		}
	}()
	select {
	case result := <-outcomes:
		return result.session, result.err
	case <-ctx.Done():
		return protocol.Session{}, errors.New("interrupted")
	case <-time.After(browserTimeout):
		return protocol.Session{}, errors.New("the browser did not come back within five minutes; if it runs on another machine, log in with --paste")
	}
}

// callback ignores a request without the state, such as one from another site's page.
func callback(state string, redeem func(string) (protocol.Session, error), finish func(outcome)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Get("state") != state {
			http.NotFound(w, r)
			return
		}
		result, text := outcome{err: errors.New("the sign-in was cancelled in the browser")}, "Your terminal is not signed in, and says why."
		if code := query.Get("code"); code != "" {
			if result.session, result.err = redeem(code); result.err == nil {
				text = "Your terminal is signed in."
			}
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark"><title>Roster</title>`+
			`<p style="margin:30vh 1rem;font:1.25rem system-ui;text-align:center">`+text+` You can close this tab.`)
		finish(result)
	}
}
