//go:build tools

package manual

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// job is an example that is running.
type job struct {
	sh      *terminal
	example *example
	process *controlplane.Process
	input   io.WriteCloser
}

// await waits for output that matches, and returns the pattern's last group.
func (j *job) await(pattern string) (found string) {
	j.sh.Helper()
	expression := regexp.MustCompile(pattern)
	harness.Eventually(j.sh, func() error {
		ended := j.ended()
		if match := expression.FindStringSubmatch(j.process.Log()); match != nil {
			found = match[len(match)-1]
			return nil
		}
		err := fmt.Errorf("no %q from:\n%s\n%s", pattern, j.example.script, j.process.Tail())
		if ended {
			j.sh.Fatal(err)
		}
		return err
	})
	return found
}

func (j *job) answer(lines ...string) *job {
	j.sh.Helper()
	_, err := fmt.Fprintln(j.input, strings.Join(lines, "\n"))
	harness.Must(j.sh, err)
	return j
}

// wait expects success and the output that the page shows, and returns all that was printed.
func (j *job) wait() string {
	j.sh.Helper()
	j.input.Close()
	select {
	case <-j.process.Done():
	case <-time.After(10 * time.Minute):
		j.interrupt()
	}
	printed := j.process.Log()
	j.sh.Logf("\n%s\n%s", strings.TrimSpace(j.example.script), printed)
	if state := j.process.State(); !state.Success() {
		j.sh.Errorf("the commands above ended with %s", state)
	}
	for line := range strings.Lines(j.sh.typed(j.example.shown)) {
		if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")).MatchString(printed) {
			j.sh.Errorf("the page shows %q, which is not in the output above", line)
		}
	}
	return printed
}

func (j *job) ended() bool {
	select {
	case <-j.process.Done():
		return true
	default:
		return false
	}
}

// interrupt ends the shell's process group, so that what make has started goes too.
func (j *job) interrupt() {
	if !j.ended() {
		_ = syscall.Kill(-j.process.Pid(), syscall.SIGKILL) // It may have ended just now.
		j.process.Kill()
	}
}
