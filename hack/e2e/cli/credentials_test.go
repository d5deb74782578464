package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

type listedSession struct {
	ID, Origin, Device, Issuer string
	CreatedAt, ExpiresAt       time.Time
}

func (p plugin) sessions(name string) []listedSession {
	p.Helper()
	return decode[[]listedSession](p, p.ok("sessions -o json "+name).stdout)
}

func (p plugin) onboard(name string) credential {
	p.Helper()
	p.Namespace(p, name, nil)
	p.ok("create " + name)
	p.ok("grant " + name + " work --cluster-role edit --in " + name)
	return p.kubeconfig(name + " --device laptop")
}

func lasts(t *testing.T, s listedSession, want time.Duration) {
	t.Helper()
	if got := s.ExpiresAt.Sub(s.CreatedAt); (got - want).Abs() > time.Minute {
		t.Errorf("the session lasts %s, want %s", got, want)
	}
}

func TestOnboard(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	c := p.onboard("newcomer")
	p.works(c, "newcomer")
	harness.Must(t, p.Gets(t.Context(), c.BearerToken, harness.Pods("default"), http.StatusForbidden)())
	contains(t, c.notes, "expires at", "UTC+09:00 (in 8h)", "works only on this machine")

	sessions := p.sessions("newcomer")
	if len(sessions) != 1 || sessions[0].Device != "laptop" || sessions[0].Issuer != "admin" {
		t.Fatalf("sessions: %+v", sessions)
	}
	lasts(t, sessions[0], 8*time.Hour)
	hasLine(t, p.ok("sessions newcomer").stdout, sessions[0].ID, "kubeconfig", "admin", "laptop")

	stored := p.Run(t, "get", "ruser,serviceaccounts,events,secrets", "-n", directory, "-o", "go-template",
		"--template", "{{range .items}}{{.}}{{range .data}}{{base64decode .}}{{end}}{{end}}")
	if strings.Contains(stored+c.notes, c.BearerToken) {
		t.Error("the token is somewhere besides the kubeconfig")
	}
}

func TestKubeconfigEmbedsTheCAAndTakesAnotherAddress(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.onboard("remote")
	ca := filepath.Join(t.TempDir(), "ca.crt")
	harness.Must(t, os.WriteFile(ca, p.Config.CAData, 0o600))
	address := strings.Replace(p.Config.Host, "127.0.0.1", "localhost", 1)

	c := p.kubeconfig("remote -o json --certificate-authority " + ca + " --cluster-url " + address)
	harness.Must(t, os.Remove(ca))
	if c.Host != address {
		t.Errorf("the server is %s, want %s", c.Host, address)
	}
	p.works(c, "remote")
	p.refused("kubeconfig remote --insecure-skip-tls-verify", "does not verify")
}

func TestKubeconfigFileIsPrivate(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("create private")
	path := filepath.Join(t.TempDir(), "kubeconfig")
	harness.Must(t, p.Command(t.Context(), "sh", "-c", `umask 022; kubectl roster kubeconfig private > "$0"`, path).Run())
	info, err := os.Stat(path)
	harness.Must(t, err)
	if info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("the file has mode %s and %d bytes", info.Mode(), info.Size())
	}
}

func TestLostLaptop(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	laptop := p.onboard("traveller")
	lost := strings.TrimSpace(p.ok("sessions traveller -o name").stdout)
	desktop := p.kubeconfig("traveller --device desktop")
	p.works(laptop, "traveller")

	p.ok("create bystander")
	p.refused("revoke bystander "+lost, "has no session")
	p.ok("revoke traveller --dry-run " + lost)
	p.ok("revoke traveller --dry-run --all")
	if sessions := p.sessions("traveller"); len(sessions) != 2 {
		t.Fatalf("nothing should have ended yet: %+v", sessions)
	}

	p.ok("revoke traveller " + lost)
	p.waitDead(laptop.BearerToken)
	p.ok("grant traveller more --cluster-role view --in default")
	p.WaitReady(t, directory, "traveller")
	harness.Must(t, p.Gets(t.Context(), laptop.BearerToken, "/api", http.StatusUnauthorized)())
	p.works(desktop, "traveller")
	if sessions := p.sessions("traveller"); len(sessions) != 1 || sessions[0].Device != "desktop" {
		t.Errorf("sessions: %+v", sessions)
	}
}

func TestRevokeAllEndsTokensMintedElsewhere(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	old := p.onboard("phished")
	stray := p.Mint(t, directory, "phished")
	p.WaitStatus(t, stray, harness.Pods("phished"), http.StatusOK)

	p.ok("revoke phished --all")
	p.works(p.kubeconfig("phished --timeout 90s"), "phished")
	for _, token := range []string{old.BearerToken, stray} {
		harness.Must(t, p.Gets(t.Context(), token, "/api", http.StatusUnauthorized)())
	}
	if sessions := p.sessions("phished"); len(sessions) != 1 {
		t.Errorf("sessions: %+v", sessions)
	}
}

func TestSuspendAndRestore(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	old := p.onboard("on-leave")
	p.works(old, "on-leave")

	p.ok("suspend on-leave")
	p.refused("kubeconfig on-leave", "suspended", "kubectl roster resume on-leave")
	contains(t, p.ok("access on-leave").stdout, "Inactive")
	p.ok("resume on-leave")
	p.works(p.kubeconfig("on-leave --timeout 90s"), "on-leave")
	harness.Must(t, p.Gets(t.Context(), old.BearerToken, "/api", http.StatusUnauthorized)())
}

func TestExpiry(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("create contractor --expires 2h")
	contains(t, p.kubeconfig("contractor --ttl 30d").notes, "because the User expires")
	lasts(t, p.sessions("contractor")[0], 2*time.Hour)

	p.PatchUser(t, directory, "contractor", `{"spec": {"expiresAt": "2020-01-01T00:00:00Z"}}`)
	p.refused("kubeconfig contractor", "expired at 2020-01-01 09:00:00 UTC+09:00", "--expires")
	p.refused("resume contractor", "--expires")
	p.ok("resume contractor --expires never --wait=false")
	if end := p.user("contractor").Spec.ExpiresAt; end != nil {
		t.Errorf("the User still ends at %s", end)
	}
}

func TestSomeoneElsesServiceAccountIsLeftAlone(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.Namespace(t, "taken", nil)
	p.Run(t, "create", "serviceaccount", "app", "-n", "taken")
	p.Run(t, "create", "rolebinding", "app", "-n", "taken", "--clusterrole=view", "--serviceaccount=taken:app")
	p.ok("create app -n taken")
	p.WaitCondition(t, "taken", "app", "Ready", "ServiceAccountConflict")

	p.refused("kubeconfig app -n taken", "conflict", "Roster did not make")
	contains(t, p.ok("access app -n taken").stdout, "ServiceAccountConflict", "No access")
	contains(t, p.ok("who-can get pods -n taken -o name").stdout, "ServiceAccount:taken/app\n")
	contains(t, p.ok("revoke app --all -n taken").stdout, "no tokens")
	p.ok("suspend app -n taken")
	p.ok("resume app -n taken")
	_, err := p.Kube.CoreV1().ServiceAccounts("taken").Get(t.Context(), "app", metav1.GetOptions{})
	harness.Must(t, err)
}

// The steps share a cluster, since each needs one that differs from the usual.
func TestOnASecondCluster(t *testing.T) {
	t.Parallel()
	second := harness.New(t, controlplane.Options{APIServerFlags: []string{"--service-account-max-token-expiration=1h"}})
	controller := second.RunController(t)
	p := plugin{t, second}
	here := p.onboard("twin")
	forgotten := p.onboard("forgotten")

	t.Run("tokens capped at an hour", func(t *testing.T) {
		p := plugin{t, second}
		contains(t, here.notes, "less than the 8h asked for, because the API server shortened the token")
		lasts(t, p.sessions("twin")[0], time.Hour)
		p.works(here, "twin")
	})

	t.Run("kubeconfigs of two clusters merge", func(t *testing.T) {
		there := plugin{t, shared}.onboard("twin")
		merged, err := (&clientcmd.ClientConfigLoadingRules{Precedence: []string{here.path, there.path}}).Load()
		harness.Must(t, err)
		if len(merged.Contexts) != 2 || len(merged.Clusters) != 2 || len(merged.AuthInfos) != 2 {
			t.Fatalf("%d contexts, %d clusters, %d users", len(merged.Contexts), len(merged.Clusters), len(merged.AuthInfos))
		}
		harness.Must(t, clientcmd.WriteToFile(*merged, there.path))
		for name := range merged.Contexts {
			shared.Run(t, "--kubeconfig", there.path, "--context", name, "get", "pods")
		}
	})

	controller.Kill()

	t.Run("controller down", func(t *testing.T) {
		p := plugin{t, second}
		p.ok("suspend twin")
		hasLine(t, p.ok("access twin").stdout, "ClusterRole/edit", "no grant, awaiting removal")
		p.PatchUser(t, directory, "forgotten", `{"spec": {"isActive": false}}`)
		p.refused("resume forgotten --timeout 1s", "cannot return until its old access has ended", "Is it running?")
		contains(t, p.ok("create early").stderr, "Is it running?")
		p.refused("kubeconfig early --timeout 1s", "no ServiceAccount yet", "Is it running?")
		p.ok("grant early look --cluster-role view --in twin --wait=false")
		hasLine(t, p.ok("access early").stdout, "ClusterRole/view", "not-bound-yet")
		p.waitDead(here.BearerToken, forgotten.BearerToken)
	})

	t.Run("custom directory", func(t *testing.T) {
		p := plugin{t, second}
		p.Namespace(t, "people", nil)
		p.Run(t, "patch", "validatingadmissionpolicy", "roster", "--type=json",
			"-p", `[{"op": "replace", "path": "/spec/variables/0/expression", "value": "'people'"}]`)
		contains(t, p.ok("create x --dry-run -o yaml").stdout, "namespace: people")
		contains(t, p.ok("create x --dry-run -o yaml --directory-namespace twin").stdout, "namespace: twin")
	})

	t.Run("not installed", func(t *testing.T) {
		p := plugin{t, second}
		p.Run(t, "delete", "crd", "users.admin.kuberoster.io")
		for _, line := range []string{"access twin", "create x", "report"} {
			p.refused(line, "Roster is not installed")
		}
	})
}
