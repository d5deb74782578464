//go:build tools

package install

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

func TestTerraformRosterModule(t *testing.T) {
	t.Parallel()
	program, c, dir := tool(t, cmp.Or(os.Getenv("TF"), "tofu")), emptyCluster(t), t.TempDir()
	c.env = []string{"TF_CLI_CONFIG_FILE=" + os.DevNull, "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color -input=false", "KUBE_CONFIG_PATH=" + c.Kubeconfig}
	harness.Must(t, os.CopyFS(filepath.Join(dir, "artifacts"), os.DirFS(filepath.Join(controlplane.Root(), "artifacts"))))
	in := func(args ...string) []string { return append([]string{"-chdir=" + dir}, args...) }
	declare := func(users string) {
		write(t, filepath.Join(dir, "main.tf"), `
module "roster" {
  source = "./artifacts/terraform/modules/roster"
  image  = "`+image+`"
  wait   = false
  values = { controller = { replicas = 3 } }
  groups = { developers = { grants = [{ name = "look", clusterRole = "view", namespaces = ["web"] }] } }
  users = {
    alice = { groups = [{ name = "developers" }] }
    `+users+`
  }
}`)
	}

	declare(`bob = { grants = [{ name = "look", clusterRole = "view", namespaces = ["web"], expiresAt = "2099-01-01T00:00:00Z" }] }`)
	tools := strings.TrimSpace(c.exec(t, "hack/install-tools.sh", "--dir"))
	c.exec(t, program, in("init", "-plugin-dir="+filepath.Join(tools, "terraform", "mirror"))...)
	c.exec(t, program, in("apply", "-auto-approve")...)
	c.exec(t, program, in("plan", "-detailed-exitcode")...)
	if replicas := *c.deployment(t, "roster-controller").Spec.Replicas; replicas != 3 {
		t.Errorf("%d replicas, want 3", replicas)
	}
	c.RunController(t)
	alice, bob := c.viewsWeb(t, directory, "alice"), c.viewsWeb(t, directory, "bob")

	declare(`bob = { expiresat = "2030-01-01T00:00:00Z" }`)
	c.refuses(t, "expiresat", program, in("plan")...)

	declare("")
	c.exec(t, program, in("apply", "-auto-approve")...)
	c.absent(t, "-n", directory, "ruser", "bob")
	c.WaitStatus(t, bob, harness.Pods("web"), http.StatusForbidden, http.StatusUnauthorized)

	changeCRD(t, filepath.Join(dir, chart))
	c.exec(t, program, in("apply", "-auto-approve")...)
	contains(t, c.shortNames(t), "changed")
	c.exec(t, program, in("plan", "-detailed-exitcode")...)

	c.exec(t, program, in("destroy", "-auto-approve")...)
	c.absent(t, "-n", system, "deployments")
	c.Run(t, "get", "-n", directory, "ruser/alice", "rgroup/developers", "resourcequota/no-pods", "validatingadmissionpolicybinding/roster")
	harness.Must(t, c.Gets(t.Context(), alice, harness.Pods("web"), http.StatusOK)())
}
