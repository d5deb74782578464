package install

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// The ways that docs/install.md gives in place of "kubectl auth can-i impersonate users".
func TestAskingAboutImpersonation(t *testing.T) {
	t.Parallel()
	c := &cluster{Cluster: harness.New(t, controlplane.Options{})}
	c.Apply(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: stand-in},
  rules: [{apiGroups: [""], resources: [users], verbs: [impersonate]}]}`)
	c.Run(t, "create", "clusterrolebinding", "stand-in", "--clusterrole=stand-in", "--serviceaccount=roster-system:roster-login")
	as := "--as=system:serviceaccount:roster-system:roster-login"
	harness.Eventually(t, func() error {
		if list := c.Run(t, "auth", "can-i", "--list", as); !regexp.MustCompile(`(?m)^users .*\[impersonate\]`).MatchString(list) {
			return fmt.Errorf("no rule in:\n%s", list)
		}
		return nil
	})
	// Once kubectl gets this right, the section can go.
	c.refuses(t, "no", "kubectl", "auth", "can-i", "impersonate", "users", as)
}
