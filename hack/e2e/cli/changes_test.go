package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kuberoster/roster/hack/harness"
)

func (p plugin) hasGrants(name string, want ...string) {
	p.Helper()
	var got []string
	for _, grant := range p.user(name).Spec.Grants {
		got = append(got, grant.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		p.Fatalf("%s has the grants %q, want %q", name, got, want)
	}
}

func TestGrantEndsByItself(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	c := p.onboard("firefighter")
	prod := p.Namespace(t, "burning", map[string]string{"state": "burning"})
	p.ok("grant firefighter hotfix --cluster-role edit --selector state=burning --for 4h --reason INC-204")
	p.WaitStatus(t, c.BearerToken, harness.Secrets(prod), http.StatusOK)

	contains(t, p.ok("grant firefighter hotfix --cluster-role edit --selector state=burning --for 2s").stdout, "UTC+09:00")
	p.WaitStatus(t, c.BearerToken, harness.Secrets(prod), http.StatusForbidden)
	p.works(c, "firefighter")

	p.ok("ungrant firefighter work")
	p.WaitStatus(t, c.BearerToken, harness.Pods("firefighter"), http.StatusForbidden)
	p.refused("ungrant firefighter work", "it has: hotfix")
}

func TestTemporaryGrantsSurviveGitOps(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	// With no --force-conflicts, this fails if the plugin has taken over a field.
	apply := func(grants string) {
		t.Helper()
		_, err := p.Kubectl(t.Context(), `
apiVersion: admin.kuberoster.io/v1
kind: User
metadata: {name: managed, namespace: `+directory+`}
spec:
  isActive: true
  expiresAt: "2999-01-01T08:00:00+08:00"
  `+grants, "apply", "--server-side", "--field-manager=gitops", "-f", "-")
		harness.Must(t, err)
	}
	const base = "grants: [{name: base, clusterRole: view, namespaces: [default]}]"

	apply("")
	p.ok("grant managed first --cluster-role edit --in default --for 4h")
	apply(base)
	p.ok("grant managed second --cluster-role admin --in default --for 1h")
	apply(base)
	p.hasGrants("managed", "base", "first", "second")
	apply("")
	p.hasGrants("managed", "first", "second")

	apply(base)
	p.refused("grant managed base --cluster-role view --in default --for 1h", "--overwrite")
	contains(t, p.ok("ungrant managed base").stderr, "gitops applies grant base")
	contains(t, p.ok("suspend managed").stderr, "gitops applies spec.isActive")
}

func TestGrantsAtOnceAllLand(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("create popular")
	names := []string{"a", "b", "c", "d", "e", "f"}
	var group sync.WaitGroup
	for _, name := range names {
		group.Go(func() {
			if r := p.try("grant", "popular", name, "--cluster-role=view", "--in=default", "--for=1h", "--wait=false"); r.code != 0 {
				t.Error(r.stderr)
			}
		})
	}
	group.Wait()
	p.hasGrants("popular", names...)
}

func TestCreate(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	r := p.ok("create full --email a@example.com --group nowhere --expires 2999-03-01 --nickname 爱丽丝 --tel", "+86 138")
	contains(t, r.stdout, "user.admin.kuberoster.io/full created until 2999-03-01 23:59:59 UTC+09:00")
	spec := p.user("full").Spec
	if spec.Nickname != "爱丽丝" || spec.Tel != "+86 138" || spec.Email != "a@example.com" || spec.IsAdmin ||
		!spec.ExpiresAt.Time.Equal(time.Date(2999, 3, 1, 14, 59, 59, 0, time.UTC)) {
		t.Errorf("spec: %+v", spec)
	}
	p.refused("create full", "already exists")
	p.WaitReady(t, directory, "full")
	contains(t, p.ok("grant full typo --cluster-role veiw --in default").stderr, "ClusterRole veiw does not exist", "Group nowhere does not exist")
	contains(t, p.ok("grant full wide --cluster-role edit --cluster-wide --dry-run").stderr, "become a cluster administrator")
	p.ok("suspend full")
	p.WaitNoServiceAccount(t, directory, "full")
	contains(t, p.ok("grant full late --cluster-role view --in default").stderr, "full has no access (Inactive)")
}

func TestDryRunsChangeNothing(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	c := p.onboard("untouched")
	for _, mode := range []string{" --dry-run", " --dry-run=client"} {
		for _, line := range []string{"create ghost", "grant untouched more --cluster-role view --in default", "ungrant untouched work", "suspend untouched"} {
			contains(t, p.ok(line+mode).stdout, "dry run)")
		}
		if r := p.ok("kubeconfig untouched" + mode); r.stdout != "" {
			t.Error("a dry run printed a kubeconfig")
		}
	}
	p.refused("access ghost", `no User "ghost"`)
	p.refused("grant untouched bad --cluster-role view --in Not_A_Namespace --dry-run", "namespaces")
	p.hasGrants("untouched", "work")
	if sessions := p.sessions("untouched"); len(sessions) != 1 {
		t.Errorf("sessions: %+v", sessions)
	}
	p.works(c, "untouched")
	p.Apply(t, p.ok("create ghost --dry-run -o yaml").stdout)
}

func TestHelpDesk(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("create desk")
	p.ok("grant desk duty --cluster-role roster-help-desk --in " + directory)
	desk := p.kubeconfig("desk")
	as := " --kubeconfig " + desk.path

	p.ok("create walk-in --nickname Walk-in" + as)
	p.WaitReady(t, directory, "walk-in")
	p.refused("create boss --admin"+as, `"bind"`)
	p.refused("grant walk-in all --cluster-role cluster-admin --cluster-wide"+as, `"bind"`)
	p.refused("kubeconfig walk-in"+as, "forbidden")
	p.refused("kubeconfig walk-in --dry-run"+as, "you may not create")
	p.refused("report"+as, "A review needs")
	p.ok("suspend walk-in" + as)
	p.WaitNoServiceAccount(t, directory, "walk-in")
	p.refused("resume walk-in"+as, `"bind"`)
	p.refused("create nobody --as stranger", "forbidden", "stranger")
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.onboard("tabbed")
	path, err := pluginPath()
	harness.Must(t, err)
	links := t.TempDir()
	harness.Must(t, os.Symlink(path, filepath.Join(links, "kubectl_complete-roster")))
	for line, want := range map[string]string{
		"access tabb":                       "tabbed",
		"ungrant tabbed w":                  "work",
		"grant tabbed x --cluster-role edi": "edit",
		"who-can get deployment":            "deployments.apps",
		"revoke tabbed ":                    p.sessions("tabbed")[0].ID,
	} {
		cmd := p.Command(t.Context(), filepath.Join(p.Tools, "kubectl"), strings.Split("__complete roster "+line, " ")...)
		cmd.Env = append(cmd.Env, fmt.Sprintf("PATH=%s%c%s", links, os.PathListSeparator, p.Path()))
		out, err := cmd.Output()
		if first, _, _ := strings.Cut(string(out), "\n"); err != nil || first != want {
			t.Errorf("%q completes to %q, %v; want %s", line, out, err, want)
		}
	}
}
