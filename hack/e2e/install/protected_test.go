//go:build tools

package install

import (
	"os/exec"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// The controller and the plugin read the list from the admission policy.
func TestTheChartPutsProtectedNamespacesInThePolicy(t *testing.T) {
	t.Parallel()
	render := exec.CommandContext(t.Context(), tool(t, "helm"), "template", "roster", chart, "-n", system, "--kube-version=1.30.0",
		"--set", "image="+image, "--set", "protectedNamespaces={vault,infra-*}", "--show-only=templates/policy.yaml")
	render.Dir = controlplane.Root()
	policy, err := render.Output()
	harness.Must(t, err)
	contains(t, string(policy), "- name: protectedNamespaces\n    expression: '[\"vault\",\"infra-*\"]'\n")
}
