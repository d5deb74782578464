package faults

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/proxy"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// With the policy gone, anyone who may write a User can ask for anything.
func TestALaggingCacheDoesNotVouchForADeletedPolicy(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	p, kubeconfig := throughProxy(t, c, 0)
	c.RunController(t, kubeconfig)
	for _, resource := range []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings"} {
		name := "without-" + resource
		token := c.Onboard(t, dir, name, adminv1.UserSpec{})
		p.Set(proxy.Faults{Stall: []string{resource}})
		c.Run(t, "delete", resource, "roster")
		c.PatchUser(t, dir, name, fmt.Sprintf(`{"spec":{"isAdmin":true,"kubeconfigSecret":{"name":%q}}}`, name))
		harness.Consistently(t, time.Second, c.Gets(t.Context(), token, harness.Nodes, http.StatusForbidden))
		if secret := c.Run(t, "get", "secret", "-n", dir, name, "--ignore-not-found", "-o", "name"); secret != "" {
			t.Errorf("with no %s, the controller issued %s", resource, secret)
		}

		p.Set(proxy.Faults{})
		c.WaitCondition(t, dir, name, adminv1.ConditionReady, adminv1.ReasonPolicyMissing)
		harness.Must(t, c.Install(t.Context()))
		c.WaitStatus(t, token, harness.Nodes, http.StatusOK)
		c.WaitCondition(t, dir, name, adminv1.ConditionKubeconfigReady, "Issued")
	}
}

// In each case two changes give nothing when seen in order, and access when only the second is seen.
func TestALaggingCacheGivesNobodyAccess(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	p, kubeconfig := throughProxy(t, c, 0)
	metrics, err := controlplane.ReserveAddress()
	harness.Must(t, err)
	controller := c.RunController(t, kubeconfig, "--metrics-bind-address="+metrics)
	patch := func(kind, name, body string) { c.Run(t, "patch", "-n", dir, kind, name, "--type=merge", "-p", body) }
	member := func(group string) adminv1.UserSpec {
		return adminv1.UserSpec{Groups: []adminv1.Membership{{Name: group}}}
	}
	whileStalled := func(resource, token, namespace string, changes func()) {
		t.Helper()
		c.WaitSilent(t)
		p.Set(proxy.Faults{Stall: []string{resource}})
		changes()
		harness.Consistently(t, time.Second, c.Gets(t.Context(), token, harness.Pods(namespace), http.StatusForbidden))
		p.Set(proxy.Faults{})
	}
	const viewDefault = `{"spec":{"grants":[{"name":"view","clusterRole":"view","namespaces":["default"]}]}}`

	// The second Group is large enough for its members to be confirmed by a list.
	for group, others := range map[string]int{"few": 1, "many": 120} {
		c.CreateGroup(t, dir, group, adminv1.GroupSpec{})
		for i := 1; i < others; i++ {
			c.CreateUser(t, dir, fmt.Sprint(group, "-", i), member(group))
		}
		leaver, stayer := c.Onboard(t, dir, group+"-leaver", member(group)), c.Onboard(t, dir, group+"-stayer", member(group))
		whileStalled("users", leaver, "default", func() {
			patch("ruser", group+"-leaver", `{"spec":{"groups":null}}`)
			patch("rgroup", group, viewDefault)
			c.WaitStatus(t, stayer, harness.Pods("default"), http.StatusOK)
		})
	}

	joiner := c.Onboard(t, dir, "joiner", adminv1.UserSpec{})
	whileStalled("groups", joiner, "default", func() {
		patch("rgroup", "few", `{"spec":{"grants":null}}`)
		patch("ruser", "joiner", `{"spec":{"groups":[{"name":"few"}]}}`)
	})

	c.Namespace(t, "relabelled", map[string]string{"team": "web"})
	whileStalled("namespaces", joiner, "relabelled", func() {
		c.Run(t, "label", "namespace", "relabelled", "team-")
		patch("ruser", "joiner", `{"spec":{"grants":[{"name":"web","clusterRole":"view","namespaceSelector":{"matchLabels":{"team":"web"}}}]}}`)
	})
	whileStalled("users", joiner, "relabelled", func() {
		patch("ruser", "joiner", `{"spec":{"grants":null}}`)
		c.Run(t, "label", "namespace", "relabelled", "team=web")
	})

	// Nor does a stalled watch of bindings hold back a removal from one that was just made.
	c.WaitSilent(t)
	p.Set(proxy.Faults{Stall: []string{"rolebindings"}})
	patch("ruser", "joiner", `{"spec":{"grants":[{"name":"edit","clusterRole":"edit","namespaces":["default"]}]}}`)
	c.WaitStatus(t, joiner, harness.Secrets("default"), http.StatusOK)
	patch("ruser", "joiner", `{"spec":{"grants":null}}`)
	c.WaitStatus(t, joiner, harness.Secrets("default"), http.StatusForbidden)

	c.WaitSilent(t)
	patch("ruser", "joiner", `{"spec":{"grants":[{"name":"web","clusterRole":"view","namespaceSelector":{"matchLabels":{"team":"brief"}}}]}}`)
	c.WaitStatus(t, joiner, harness.Pods(c.Namespace(t, "brief", map[string]string{"team": "brief"})), http.StatusOK)
	c.Run(t, "label", "namespace", "brief", "team-")
	c.WaitStatus(t, joiner, harness.Pods("brief"), http.StatusForbidden)

	// A removal that cannot be written shows in the metric, and finishes when it can.
	stayer := c.Mint(t, dir, "many-stayer")
	p.Set(proxy.Faults{Refuse: 1})
	patch("ruser", "many-stayer", `{"spec":{"groups":null}}`)
	waitOldestRemoval := func(holds func(float64) bool) {
		harness.Eventually(t, func() error {
			values, err := controlplane.Scrape(metrics)
			if age := values["roster_oldest_pending_removal_seconds"]; err == nil && !holds(age) {
				return fmt.Errorf("the oldest removal is %v s old", age)
			}
			return err
		})
	}
	waitOldestRemoval(func(age float64) bool { return age > 1 })
	p.Set(proxy.Faults{})
	c.WaitStatus(t, stayer, harness.Pods("default"), http.StatusForbidden)
	waitOldestRemoval(func(age float64) bool { return age == 0 })

	// An addition whose reply is lost is still logged with its cause.
	c.WaitSilent(t)
	p.Set(proxy.Faults{LoseReply: 1})
	patch("ruser", "joiner", `{"spec":{"grants":[{"name":"lost","clusterRole":"view","namespaces":["default"],"reason":"INC-1"}]}}`)
	harness.WaitLog(t, controller, "Subject bound", "joiner", "grant lost", "INC-1")
	p.Set(proxy.Faults{})

	// If the watch of Users misses the uninstall, the controller must not fight the garbage collector.
	p.Set(proxy.Faults{Stall: []string{"users"}})
	c.Run(t, "delete", "crd", adminv1.UserCRD)
	c.WaitNoServiceAccount(t, dir, "joiner")
	c.WaitSilent(t)
}
