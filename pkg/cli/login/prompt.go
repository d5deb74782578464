package login

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// prompter asks on standard error, which kubectl passes through, and reads standard input.
type prompter struct {
	env   *cli.Env
	lines *bufio.Scanner
	// fd is the terminal, or -1 if the answers come from a pipe or a file.
	fd int
}

func newPrompter(env *cli.Env) *prompter {
	p := &prompter{env: env, lines: bufio.NewScanner(env.In), fd: -1}
	if file, ok := env.In.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.fd = int(file.Fd())
	}
	return p
}

func (p *prompter) terminal() bool { return p.fd >= 0 }

func (p *prompter) line(ctx context.Context, question string) (string, error) {
	return p.ask(ctx, question, func() (string, error) {
		if !p.lines.Scan() {
			return "", errors.Join(io.EOF, p.lines.Err())
		}
		return strings.TrimPrefix(p.lines.Text(), "\ufeff"), nil
	})
}

func (p *prompter) secret(ctx context.Context, question string) (string, error) {
	if !p.terminal() {
		return p.line(ctx, question)
	}
	// An interrupt leaves ReadPassword waiting, with the echo off.
	state, err := term.GetState(p.fd)
	if err != nil {
		return "", err
	}
	defer fmt.Fprintln(p.env.ErrOut)
	defer func() { _ = term.Restore(p.fd, state) }()
	return p.ask(ctx, question, func() (string, error) {
		answer, err := term.ReadPassword(p.fd)
		return string(answer), err
	})
}

// ask gives up on a read when the command is interrupted.
func (p *prompter) ask(ctx context.Context, question string, read func() (string, error)) (string, error) {
	if p.terminal() {
		fmt.Fprint(p.env.ErrOut, question+": ")
	}
	var answer string
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", errors.New("interrupted")
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("no answer on standard input for %q: %w", question, err)
		}
	}
	// JSON would turn every stray byte into the same character.
	if !utf8.ValidString(answer) {
		return "", fmt.Errorf("the answer for %q is not UTF-8", question)
	}
	return answer, nil
}

func (p *prompter) code(ctx context.Context, info protocol.Info) (string, error) {
	if info.CodeRequired {
		return p.line(ctx, "Code from your authenticator")
	}
	code, err := p.line(ctx, "Code from your authenticator (Enter for none)")
	if errors.Is(err, io.EOF) && !p.terminal() {
		return "", nil
	}
	return code, err
}

// newPassword, at a terminal, asks twice and until the rules are met.
func (p *prompter) newPassword(ctx context.Context, user string) (string, error) {
	for {
		chosen, err := p.secret(ctx, fmt.Sprintf("New password (at least %d characters)", password.MinLength))
		if err != nil {
			return "", err
		}
		problem := password.Check(chosen, user)
		if !p.terminal() {
			return chosen, problem
		}
		if problem == nil {
			again, err := p.secret(ctx, "New password again")
			if err != nil || password.Normalize(again) == password.Normalize(chosen) {
				return chosen, err
			}
			problem = errors.New("the two passwords differ")
		}
		p.env.Notef("Try again: %v.", problem)
	}
}

func (p *prompter) showKey(uri, seed string) error {
	if p.terminal() && allowEscapes(p.env.ErrOut) {
		rows, err := authenticator.QR(uri)
		if err != nil {
			return err
		}
		fmt.Fprint(p.env.ErrOut, "\nScan this with an authenticator app:\n\n", drawQR(rows), "\n")
	}
	p.env.Notef("Authenticator key: %s", authenticator.Spaced(seed))
	return nil
}

// drawQR puts two rows on a line, in black on white whatever the terminal's own colours.
func drawQR(rows [][]bool) string {
	var out strings.Builder
	for y := 0; y < len(rows); y += 2 {
		out.WriteString("\x1b[38;5;16;48;5;231m")
		for x, top := range rows[y] {
			switch bottom := y+1 < len(rows) && rows[y+1][x]; {
			case top && bottom:
				out.WriteRune('█')
			case top:
				out.WriteRune('▀')
			case bottom:
				out.WriteRune('▄')
			default:
				out.WriteRune(' ')
			}
		}
		out.WriteString("\x1b[0m\n")
	}
	return out.String()
}
