package login

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/kuberoster/roster/hack/harness"
)

// terminal is a command on a pseudo-terminal, and someone at it.
type terminal struct {
	t   testing.TB
	cmd *exec.Cmd
	pty *os.File
	// echoing is the terminal's state before the command.
	echoing *term.State
	closed  chan struct{}

	mu     sync.Mutex
	screen strings.Builder
	seen   int
}

func (l *laptop) atTerminal(args ...string) *terminal {
	l.t.Helper()
	t := &terminal{t: l.t, cmd: l.kubectl(args...), closed: make(chan struct{})}
	var err error
	t.pty, err = pty.Start(t.cmd)
	must(l.t, err)
	l.t.Cleanup(func() { t.pty.Close() })
	t.echoing = t.state()
	go func() {
		defer close(t.closed)
		for buffer := make([]byte, 4096); ; {
			n, err := t.pty.Read(buffer)
			if err != nil {
				return
			}
			t.mu.Lock()
			t.screen.Write(buffer[:n])
			t.mu.Unlock()
		}
	}()
	return t
}

func (t *terminal) state() *term.State {
	state, err := term.GetState(int(t.pty.Fd()))
	must(t.t, err)
	return state
}

// await waits for a text, and returns what came before it since the last wait.
func (t *terminal) await(text string) (before string) {
	t.t.Helper()
	harness.Eventually(t.t, func() error {
		t.mu.Lock()
		defer t.mu.Unlock()
		var found bool
		if before, _, found = strings.Cut(t.screen.String()[t.seen:], text); !found {
			return fmt.Errorf("no %q in:\n%s", text, &t.screen)
		}
		t.seen += len(before) + len(text)
		return nil
	})
	return before
}

func (t *terminal) press(keys string) {
	t.t.Helper()
	_, err := t.pty.WriteString(keys)
	must(t.t, err)
}

func (t *terminal) awaitHidden(prompt string) {
	t.t.Helper()
	t.await(prompt)
	harness.Eventually(t.t, func() error {
		if *t.state() == *t.echoing {
			return fmt.Errorf("the answer to %q would be echoed", prompt)
		}
		return nil
	})
}

func (t *terminal) answerHidden(prompt, answer string) {
	t.t.Helper()
	t.awaitHidden(prompt)
	t.press(answer + "\n")
}

// finish waits for the command, and checks how it ended and what it left on the screen.
func (t *terminal) finish(succeeds bool, text string) {
	t.t.Helper()
	t.await(text)
	err := t.cmd.Wait()
	<-t.closed
	if screen := t.screen.String(); (err == nil) != succeeds || strings.Contains(screen, password) || *t.state() != *t.echoing {
		t.t.Fatalf("have %v; want success %v, no password on the screen and the echo back on:\n%s", err, succeeds, screen)
	}
}
