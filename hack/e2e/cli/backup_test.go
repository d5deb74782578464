package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	stored "github.com/kuberoster/roster/pkg/identity/credential"
)

func (p plugin) enrol(name, hash string) {
	p.Helper()
	secret, err := stored.Restored(p.user(name), map[string][]byte{"passwordHash": []byte(hash), "later": []byte("kept")})
	harness.Must(p, err)
	_, err = p.Kube.CoreV1().Secrets(directory).Create(p.Context(), secret, metav1.CreateOptions{})
	harness.Must(p, err)
}

func (p plugin) credentialOf(name string) string {
	p.Helper()
	return p.Run(p, "get", "secret", "-n", directory, stored.SecretName(p.user(name).UID), "--ignore-not-found",
		"-o", "go-template={{range .data}}{{base64decode .}} {{end}}")
}

func (p plugin) gitops(name, spec string) {
	harness.Eventually(p, func() error {
		_, err := p.Kubectl(p.Context(), "{apiVersion: admin.kuberoster.io/v1, kind: User, metadata: {name: "+name+", namespace: "+directory+"}, spec: {"+spec+"}}",
			"apply", "--server-side", "--field-manager=gitops", "-f", "-")
		return err
	})
}

// testBackup takes an old cluster to a fresh one. Both have a later release's CRD.
func testBackup(t *testing.T, old, fresh plugin) {
	token := old.onboard("kept").BearerToken
	old.enrol("kept", "hash-of-kept")
	old.ok("group create readers")
	old.ok("group grant readers look --cluster-role view --in default")
	old.gitops("declared", "later: a, groups: [{name: readers}], password: {secretKeyRef: {name: passwords, key: declared}}")
	old.Run(t, "create", "secret", "generic", "passwords", "-n", directory, "--from-literal=declared=plum orbit", "--from-literal=other=unrelated")
	old.gitops("gone", "groups: [{name: readers}]")
	old.ok("suspend gone")
	old.ok("create namesake --email first@example.com")
	old.enrol("namesake", "hash-of-first")
	old.Namespace(t, "tenant", nil)
	old.ok("create bot -n tenant")

	path := filepath.Join(t.TempDir(), "backup.json")
	harness.Must(t, old.Command(t.Context(), "sh", "-c", `umask 022; kubectl roster backup > "$0"`, path).Run())
	info, err := os.Stat(path)
	harness.Must(t, err)
	saved, err := os.ReadFile(path)
	harness.Must(t, err)
	if text := string(saved); info.Mode().Perm() != 0o600 || strings.Contains(text, "session") || strings.Contains(text, `"other"`) {
		t.Errorf("the file has mode %s, and holds:\n%s", info.Mode(), text)
	}
	old.refused("backup --as stranger", "no backup was made")

	// Git got there first, with a leaver whom it still has as active. So did a new hire.
	fresh.Namespace(t, "kept", nil)
	fresh.gitops("gone", "groups: [{name: readers}]")
	fresh.ok("create namesake --email second@example.com")
	harness.Must(t, os.WriteFile(path+".cut", saved[:len(saved)/2], 0o600))
	fresh.refused("restore "+path+".cut", "nothing was restored", "cut short")
	fresh.refused("restore --directory-namespace tenant "+path, "would gain the whole cluster")
	hasLine(t, fresh.try("restore", path, "--dry-run").stdout, "user "+directory+"/kept restored, with its credential (server dry run)")
	fresh.refused("access kept", "no User")

	first := fresh.try("restore", path)
	if first.code != 1 || fresh.credentialOf("namesake") != "" {
		t.Fatalf("%+v", first)
	}
	contains(t, first.stderr, "safe to run it again", `user tenant/bot: namespaces "tenant" not found`, "namesake: its email or nickname is not the backup's")
	hasLine(t, first.stdout, "gone exists, suspended")
	fresh.Namespace(t, "tenant", nil)
	fresh.enrol("namesake", "hash-of-second")
	contains(t, fresh.ok("restore "+path).stdout, "user tenant/bot restored", "secret "+directory+"/passwords restored")
	if again := fresh.ok("restore " + path).stdout; strings.Count(again, " exists\n") != strings.Count(again, "\n") {
		t.Errorf("a repeated restore did something:\n%s", again)
	}

	for got, want := range map[string]string{
		fresh.credentialOf("kept"):     "kept hash-of-kept ",
		fresh.credentialOf("namesake"): "kept hash-of-second ",
		fresh.Run(t, "get", "ruser", "declared", "gone", "-n", directory, "-o", "jsonpath={.items[*].spec['later','isActive']}"): "a true false",
		fresh.Run(t, "get", "secret", "passwords", "-n", directory, "-o", "go-template={{base64decode .data.declared}}"):         "plum orbit",
	} {
		if got != want {
			t.Errorf("have %q, want %q", got, want)
		}
	}
	fresh.works(fresh.kubeconfig("kept"), "kept")
	fresh.waitDead(token)

	reader := fresh.kubeconfig("declared")
	fresh.WaitStatus(t, reader.BearerToken, harness.Pods("default"), http.StatusOK)
	fresh.gitops("declared", "later: a")
	fresh.WaitStatus(t, reader.BearerToken, harness.Pods("default"), http.StatusForbidden)
}

func TestWithALaterReleasesFields(t *testing.T) {
	t.Parallel()
	var clusters [2]*harness.Cluster
	for i := range clusters {
		clusters[i] = harness.New(t, controlplane.Options{})
		clusters[i].RunController(t)
		plugin{t, clusters[i]}.newerCRD()
	}
	t.Run("backup and restore", func(t *testing.T) { testBackup(t, plugin{t, clusters[0]}, plugin{t, clusters[1]}) })
	t.Run("history", func(t *testing.T) { testRestoredHistory(t, plugin{t, clusters[1]}) })
	t.Run("an interrupted restore", func(t *testing.T) { testInterruptedRestore(t, plugin{t, clusters[0]}, plugin{t, clusters[1]}) })
	t.Run("edits", func(t *testing.T) { testEditsKeepLaterFields(t, plugin{t, clusters[0]}) })
}
