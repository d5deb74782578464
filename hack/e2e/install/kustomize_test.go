package install

import (
	"net/http"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestKustomizeFromDeployToUninstall(t *testing.T) {
	t.Parallel()
	c := emptyCluster(t)
	c.Run(t, "apply", "-k", "artifacts/deploy")
	c.refuses(t, "IMG=", "make", "deploy", "IMG=")
	c.exec(t, "make", "deploy", "IMG="+image, "CLUSTER_URL="+c.Config.Host)
	deployment := c.deployment(t, "roster-controller")
	contains(t, strings.Join(deployment.Spec.Template.Spec.Containers[0].Args, " "), "--leader-elect", "--cluster-url="+c.Config.Host)
	if replicas := *deployment.Spec.Replicas; replicas != 2 {
		t.Errorf("%d replicas, want 2", replicas)
	}

	controller := c.RunController(t)
	alice := c.onboard(t, directory, "alice")
	tenant := c.onboard(t, "web", "tenant")
	c.CreateGroup(t, directory, "sso", adminv1.GroupSpec{
		Grants:           []adminv1.Grant{{Name: "look", ClusterRole: "view", ClusterWide: true}},
		ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "oidc:web"}},
	})
	c.CreateGroup(t, directory, "ops", adminv1.GroupSpec{
		Grants:           []adminv1.Grant{{Name: "all", ClusterRole: "cluster-admin", ClusterWide: true}},
		ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "oidc:ops"}, {Kind: "User", Name: "oidc:sam"}},
	})
	c.Run(t, "wait", "--for=create", "clusterrolebinding/roster:clusterrole:cluster-admin:0")
	c.Onboard(t, directory, "root", adminv1.UserSpec{IsAdmin: true})
	harness.Must(t, controller.Stop())

	c.exec(t, "make", "undeploy")
	c.absent(t, "-n", system, "deployments,services,poddisruptionbudgets,networkpolicies")
	c.refuses(t, "your own access", "make", "uninstall", "CONFIRM=yes", "KUBECTL=kubectl --as=system:serviceaccount:roster-users:root")
	c.refuses(t, `external User "oidc:sam", and nothing else`, "make", "uninstall", "CONFIRM=yes", "KUBECTL=kubectl --as=oidc:sam")
	const member = "KUBECTL=kubectl --as=oidc:kim --as-group=oidc:ops"
	c.refuses(t, `external Group "oidc:ops", and nothing else`, "make", "uninstall", "CONFIRM=yes", member)
	c.Run(t, "create", "clusterrolebinding", "kim", "--clusterrole=cluster-admin", "--user=oidc:kim")
	c.refuses(t, "Nothing was removed", "make", "uninstall", member)
	harness.Must(t, c.Gets(t.Context(), alice, harness.Pods("web"), http.StatusOK)())

	contains(t, c.exec(t, "make", "uninstall", "CONFIRM=yes", member), "User roster-users/alice", "User web/tenant", `external Group "oidc:web"`)
	for _, token := range []string{alice, tenant} {
		c.WaitStatus(t, token, harness.Pods("web"), http.StatusUnauthorized, http.StatusForbidden)
	}
	c.absent(t, "-n", "web", "serviceaccount", "tenant")
	kinds := "crds,namespaces,clusterroles,clusterrolebindings,rolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings"
	if left := c.Run(t, "get", "-A", "-o", "name", kinds); strings.Contains(left, "roster") {
		t.Errorf("something of Roster's is left:\n%s", left)
	}
	contains(t, c.exec(t, "make", "uninstall", "CONFIRM=yes"), "nobody")
}
