// Package cli tests the plugin's commands from create to report, as a program, on a real control plane.
package cli

import (
	"encoding/json"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const directory = harness.Directory

var (
	shared     *harness.Cluster
	pluginPath = sync.OnceValues(func() (string, error) { return controlplane.Build("kubectl-roster") })
)

func TestMain(m *testing.M) {
	// Most of the time goes in waiting out the API server's token cache, which takes no CPU.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	harness.Main(m, &shared)
}

// plugin runs kubectl-roster against a cluster, in a time zone that is not UTC.
type plugin struct {
	testing.TB
	*harness.Cluster
}

type result struct {
	stdout, stderr string
	code           int
	cpu            time.Duration
}

func (p plugin) try(args ...string) result {
	p.Helper()
	path, err := pluginPath()
	harness.Must(p, err)
	var stdout, stderr strings.Builder
	cmd := p.Command(p.Context(), path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TZ=Asia/Tokyo"), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

// ok splits the line at spaces, adds the rest as they are, and expects success.
func (p plugin) ok(line string, rest ...string) result {
	p.Helper()
	r := p.try(append(strings.Fields(line), rest...)...)
	if r.code != 0 {
		p.Fatalf("%s: exit code %d\n%s", line, r.code, r.stderr)
	}
	return r
}

// refused expects exit code 1, nothing on standard output, and an error with each of the phrases.
func (p plugin) refused(line string, phrases ...string) {
	p.Helper()
	r := p.try(strings.Fields(line)...)
	if r.code != 1 || r.stdout != "" {
		p.Fatalf("%s: want a refusal, got %+v", line, r)
	}
	contains(p, r.stderr, phrases...)
}

func (p plugin) user(name string) *adminv1.User {
	p.Helper()
	user, err := p.Roster.AdminV1().Users(directory).Get(p.Context(), name, metav1.GetOptions{})
	harness.Must(p, err)
	return user
}

// credential is a kubeconfig that the plugin printed.
type credential struct {
	path, notes string
	*rest.Config
}

func (p plugin) kubeconfig(line string, rest ...string) credential {
	p.Helper()
	r := p.ok("kubeconfig "+line, rest...)
	path := filepath.Join(p.TempDir(), "kubeconfig")
	harness.Must(p, os.WriteFile(path, []byte(r.stdout), 0o600))
	config, err := clientcmd.BuildConfigFromFlags("", path)
	harness.Must(p, err)
	return credential{path, r.stderr, config}
}

// works checks at once, with kubectl and nothing but the kubeconfig, that it may list pods in its
// default namespace.
func (p plugin) works(c credential, namespace string) {
	p.Helper()
	contains(p, p.Run(p, "--kubeconfig", c.path, "get", "pods"), "No resources found in "+namespace)
}

func (p plugin) waitDead(tokens ...string) {
	p.Helper()
	for _, token := range tokens {
		p.WaitStatus(p, token, "/api", http.StatusUnauthorized)
	}
}

func contains(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}

// hasLine checks that one line has all the phrases.
func hasLine(t testing.TB, text string, phrases ...string) {
	t.Helper()
lines:
	for line := range strings.Lines(text) {
		for _, phrase := range phrases {
			if !strings.Contains(line, phrase) {
				continue lines
			}
		}
		return
	}
	t.Fatalf("want a line with %q in:\n%s", phrases, text)
}

func decode[T any](t testing.TB, document string) (value T) {
	t.Helper()
	harness.Must(t, json.Unmarshal([]byte(document), &value))
	return value
}
