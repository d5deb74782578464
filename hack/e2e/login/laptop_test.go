package login

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kuberoster/roster/pkg/cli/login/cache"
)

// laptop is a person's machine: a home folder, kubectl and the plugin, and no credential.
type laptop struct {
	t    testing.TB
	home string
	env  []string
}

func newLaptop(t testing.TB) *laptop { return &laptop{t: t, home: t.TempDir()} }

func (l *laptop) kubectl(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.t.Context(), filepath.Join(cluster.Tools, "kubectl"), args...)
	cmd.Dir, cmd.Env = l.home, append([]string{"HOME=" + l.home, "PATH=" + cluster.Path()}, l.env...)
	return cmd
}

// run runs kubectl with no terminal, and checks whether it succeeds and that it prints a text.
func (l *laptop) run(input string, succeeds bool, text string, args ...string) string {
	l.t.Helper()
	cmd := l.kubectl(args...)
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if (err == nil) != succeeds || !strings.Contains(string(out), text) {
		l.t.Fatalf("kubectl %s: %v; want success %v and %q in:\n%s", args[:2], err, succeeds, text, out)
	}
	return string(out)
}

func (l *laptop) logIn(r *replica, p *person, password string) {
	l.t.Helper()
	l.run(p.name+"\n"+password+"\n"+p.unusedCode()+"\n", true, "Logged in as "+p.name, "roster", "login", r.url, "--certificate-authority", certFile())
}

// failsAtOnce gives kubectl a standard input that never ends, on which a prompt would hang.
func (l *laptop) failsAtOnce(text string) {
	l.t.Helper()
	silent, open, err := os.Pipe()
	must(l.t, err)
	defer silent.Close()
	defer time.AfterFunc(time.Minute, func() { l.t.Error("it waited for input"); open.Close() }).Stop()
	defer open.Close()
	cmd := l.kubectl("get", "pods")
	cmd.Stdin = silent
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), text) {
		l.t.Fatalf("have %v; want a failure with %q in:\n%s", err, text, out)
	}
}

func (l *laptop) cache(r *replica, p *person) cache.Cache {
	l.t.Helper()
	file, err := cache.Open(filepath.Join(l.home, ".kube", "cache", "roster"), r.url, p.name)
	must(l.t, err)
	return file
}

func (l *laptop) entry(r *replica, p *person) cache.Entry {
	l.t.Helper()
	entry, err := l.cache(r, p).Read()
	must(l.t, err)
	return entry
}

// ageToken stands in for a quarter of an hour passing.
func (l *laptop) ageToken(r *replica, p *person) {
	l.t.Helper()
	must(l.t, l.cache(r, p).Update(l.t.Context(), func(entry *cache.Entry) error {
		entry.TokenExpires = entry.TokenExpires.Add(-15 * time.Minute)
		return nil
	}))
}
