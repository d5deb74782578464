//go:build tools

package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

// demo needs no cluster, since make demo starts its own.
func demo(t *testing.T, m manual) {
	none := &harness.Cluster{ControlPlane: &controlplane.ControlPlane{Dir: t.TempDir(), Tools: t.TempDir(), Kubeconfig: os.DevNull}}
	contains(t, m.newTerminal(t, none).follow("README.md"), "approved by bob")
}

// guide starts from an empty cluster, and goes on to the pages that need only the controller.
func guide(t *testing.T, m manual) {
	const page = "docs/getting-started.md"
	sh := m.newTerminal(t, emptyCluster(t))
	sh.run(page, "make install")
	sh.start(page, "make run").await(controllerRuns)
	contains(t, sh.follow(page), "is active (approved by bob)", "ended by alice")

	publishLoginURL(sh)
	sh.follow("docs/access.md", "docs/api.md", "docs/cli.md", "docs/review.md")

	pages := sh.do("kubectl get configmaps -n roster-system -o name | grep -o 'roster-history-.*-main-.*'")
	sh.replace(" NAME ", " "+strings.Fields(pages)[0]+" ")
	contains(t, sh.follow("docs/history.md"), "approved by bob")

	addPeers(sh)
	sh.follow("docs/import.md")
	contains(t, sh.do("kubectl roster list -o name"), "kira", "ulla", "ci.books")

	sh.write("secret.txt", "a client secret")
	sh.write("staff.csv", "email\nnoor@example.com\n")
	sh.follow("docs/sso.md")
	sh.run("docs/ci.md", "--identity actions:") // The example for GitLab makes a User of the same name.
	sh.follow("docs/gitops.md")
}

const controllerRuns = `"Controller started"`

// publishLoginURL lets invite make links. Nobody opens them.
func publishLoginURL(sh *terminal) {
	harness.Must(sh, invite.Publish(sh.Context(), sh.cluster.Kube.CoreV1(), directory, "https://login.example.com"))
}

// addPeers gives the cluster the kinds of the tools that one can move from, and some of their objects.
func addPeers(sh *terminal) {
	for _, peer := range []struct{ kind, group, version string }{
		{"User", "klum.cattle.io", "v1alpha1"},
		{"Kubeconfig", "klum.cattle.io", "v1alpha1"},
		{"User", "auth.openkube.io", "v1alpha1"},
		{"RBACDefinition", "rbacmanager.reactiveops.io", "v1beta1"},
	} {
		sh.cluster.Apply(sh, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]ss.%[2]s}
spec:
  group: %[2]s
  scope: Cluster
  names: {plural: %[1]ss, kind: %[3]s}
  versions:
  - {name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, strings.ToLower(peer.kind), peer.group, peer.kind, peer.version))
	}
	sh.cluster.Run(sh, "wait", "--for=condition=Established", "crd", "--all")
	for _, file := range []string{"klum.yaml", "kubeuser.yaml", "rbac-manager.yaml"} {
		sh.cluster.Run(sh, "create", "-f", filepath.Join("pkg", "cli", "importer", "testdata", file))
	}
}
