package access

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// TestDowntimeAndUninstall needs a cluster of its own, since it stops the controller and deletes the policy.
func TestDowntimeAndUninstall(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	harness.Must(t, c.RestartControllerManager(t.Context()))
	t.Run("successors across a restart", func(t *testing.T) { testSuccessors(t, c) })
	t.Run("repair after downtime", func(t *testing.T) { testRepairAfterDowntime(t, c) })
	t.Run("policy deleted", func(t *testing.T) { testPolicyDeleted(t, c) })
	t.Run("uninstall", func(t *testing.T) { testUninstall(t, c) })
}

func testSuccessors(t *testing.T, c *harness.Cluster) {
	namespace := c.Namespace(t, "succession", nil)
	controller := c.RunController(t)
	// The controller sees the first leave and cleans up after her. The second has no grant, so no
	// binding remembers her; she and the third leave while it is down.
	old := map[string]string{
		"seen":  c.Onboard(t, dir, "seen", with(grant("view", namespace))),
		"bound": c.Onboard(t, dir, "bound", with(grant("view", namespace))),
		"bare":  c.Onboard(t, dir, "bare", with()),
	}
	for _, token := range old {
		c.WaitStatus(t, token, secrets(namespace), forbidden)
	}
	c.DeleteUser(t, dir, "seen")
	c.WaitNoServiceAccount(t, dir, "seen")
	waitSubjects(t, c, namespace, 1)
	controller.Kill()
	c.DeleteUser(t, dir, "bare")
	c.DeleteUser(t, dir, "bound")
	for name := range old {
		c.WaitNoServiceAccount(t, dir, name)
		c.CreateUser(t, dir, name, with(grant("edit", namespace)))
	}
	c.CreateUser(t, dir, "fresh", with(grant("edit", namespace)))

	controller = c.RunController(t)
	c.WaitReady(t, dir, "fresh")
	for name, token := range old {
		c.WaitCondition(t, dir, name, adminv1.ConditionReady, adminv1.ReasonPending)
		never(t, c, token, secrets(namespace))
	}
	controller.Kill()
	controller = c.RunController(t)
	for name, token := range old {
		neverUntilReady(t, c, token, name, secrets(namespace))
	}

	// Once a successor has access, a restart must not hold the name again.
	c.WaitSilent(t)
	controller.Kill()
	controller = c.RunController(t)
	c.Onboard(t, dir, "marker", with(grant("edit", namespace)))
	if n := harness.CountLog(controller, "Subject unbound"); n > 0 {
		t.Errorf("a restart unbound %d subjects", n)
	}
}

func testRepairAfterDowntime(t *testing.T, c *harness.Cluster) {
	namespace := c.Namespace(t, "downtime", nil)
	controller := c.RunController(t)
	token := c.Onboard(t, dir, "dawn", with(grant("view", namespace)))
	for _, edit := range handEdits(namespace) {
		controller.Kill()
		c.Run(t, edit...)
		controller = c.RunController(t)
		waitRepaired(t, c, namespace, "dawn")
	}
	c.WaitStatus(t, token, pods(namespace), ok)

	controller.Kill()
	c.DeleteUser(t, dir, "dawn")
	c.WaitStatus(t, token, pods(namespace), dead)
	c.RunController(t)
	waitSubjects(t, c, namespace, 0)
}

func testPolicyDeleted(t *testing.T, c *harness.Cluster) {
	namespace := c.Namespace(t, "unguarded", nil)
	controller := c.RunController(t)
	leaver, stayer := c.Onboard(t, dir, "leaver", with(grant("view", namespace))), c.Onboard(t, dir, "stayer", with(grant("view", namespace)))
	for i, kind := range []string{"validatingadmissionpolicybinding", "validatingadmissionpolicy"} {
		c.Run(t, "delete", kind, "roster")
		if i == 1 {
			controller.Kill()
			controller = c.RunController(t)
		}
		name := fmt.Sprint("newcomer-", i)
		c.CreateUser(t, dir, name, adminv1.UserSpec{IsAdmin: true, Grants: []adminv1.Grant{grant("view", namespace)}})
		c.WaitCondition(t, dir, name, adminv1.ConditionReady, adminv1.ReasonPolicyMissing)
		newcomer := c.Mint(t, dir, name)
		c.PatchUser(t, dir, "leaver", `{"spec":{"grants":null}}`)
		c.WaitStatus(t, leaver, pods(namespace), forbidden)
		never(t, c, newcomer, pods(namespace))
		c.WaitStatus(t, stayer, pods(namespace), ok)

		c.Run(t, "apply", "-k", "artifacts/install")
		c.WaitReady(t, dir, name)
		c.WaitStatus(t, newcomer, harness.Nodes, ok)
	}
}

func testUninstall(t *testing.T, c *harness.Cluster) {
	for _, running := range []bool{true, false} {
		harness.Must(t, c.Install(t.Context()))
		harness.Must(t, c.RestartControllerManager(t.Context()))
		controller := c.RunController(t)
		c.Run(t, "apply", "-k", "artifacts/examples")
		name := fmt.Sprint("root-", running)
		token := c.Onboard(t, dir, name, adminv1.UserSpec{IsAdmin: true})
		c.WaitCondition(t, dir, "deploy-bot", adminv1.ConditionKubeconfigReady, "Issued")
		c.WaitStatus(t, token, harness.Nodes, ok)
		if !running {
			controller.Kill()
		}

		c.Run(t, "delete", "crd", "users."+adminv1.GroupName, "groups."+adminv1.GroupName)
		c.WaitStatus(t, token, harness.Nodes, forbidden, dead)
		harness.Eventually(t, func() error {
			left := c.Run(t, "get", "-A", "-o", "name", "-l", adminv1.LabelNoBackup, "serviceaccounts,secrets,configmaps,rolebindings,clusterrolebindings")
			if strings.TrimSpace(left) != "" {
				return fmt.Errorf("left behind (controller running: %t):\n%s", running, left)
			}
			return nil
		})
		controller.Kill()
	}
}
