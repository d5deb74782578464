package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
)

// why expects the exit code, and a line with the phrases.
func (p plugin) why(line string, code int, phrases ...string) {
	p.Helper()
	r := p.try(strings.Fields("why " + line)...)
	if r.code != code || r.stderr != "" {
		p.Fatalf("why %s: want exit code %d, got %+v", line, code, r)
	}
	hasLine(p, r.stdout, phrases...)
}

func TestWhy(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	for _, name := range []string{"why-dev", "why-prod", "why-old", "why-left", "why-flux", "why-favour"} {
		p.Namespace(t, name, nil)
	}
	p.Run(t, "create", "serviceaccount", "deployer", "-n", "why-flux")
	p.Run(t, "create", "clusterrolebinding", "why-flux", "--clusterrole=cluster-admin", "--serviceaccount=why-flux:deployer")
	p.Run(t, "create", "rolebinding", "favour", "-n", "why-favour", "--clusterrole=edit", "--serviceaccount="+directory+":asker")
	p.Apply(t, `
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: why-left, namespace: `+directory+`}
spec: {grants: [{name: work, clusterRole: edit, namespaces: [why-left]}]}
---
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: why-sre, namespace: `+directory+`}
spec: {grants: [{name: work, clusterRole: edit, namespaces: [why-prod]}]}
---
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: why-urgent, namespace: `+directory+`}
spec:
  grants: [{name: work, clusterRole: edit, namespaces: [why-prod]}]
  requests: {from: [why-team], maxDurationSeconds: 1800}
---
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: why-team, namespace: `+directory+`}
---
apiVersion: admin.kuberoster.io/v1
kind: User
metadata: {name: asker, namespace: `+directory+`}
spec:
  groups: [{name: why-team}, {name: why-left, expiresAt: "2021-01-01T00:00:00Z"}]
  grants:
  - {name: dev, clusterRole: edit, namespaces: [why-dev], expiresAt: "2999-01-01T00:00:00Z"}
  - {name: look, clusterRole: view, namespaces: [why-prod]}
  - {name: old, clusterRole: edit, namespaces: [why-old], expiresAt: "2020-01-01T00:00:00Z"}
  - {name: typo, clusterRole: edit, namespaces: ["why-prdo*"]}
  - {name: tools, clusterRole: edit, namespaces: ["why-fl*", "kube-pub*"]}
  - {name: misspelt, clusterRole: eidt, namespaces: [why-prod]}`)
	c := p.kubeconfig("asker")

	for _, answer := range []struct {
		namespace, phrase string
		allowed           bool
	}{
		{"why-dev", "grant dev: ClusterRole edit in why-dev, until 2999-01-01 09:00:00", true},
		{"why-favour", "not managed by Roster: ClusterRole edit in why-favour, by binding favour", true},
		{"why-old", "grant old would allow it, but it ended at 2020-01-01 09:00:00 UTC+09:00", false},
		{"why-left", "Group why-left, grant work would allow it, but the membership ended at 2021", false},
		{"why-flux", "grant tools matches why-flux but passes over it (it would make an administrator", false},
		{"kube-public", "grant tools matches kube-public but passes over it (protected namespace)", false},
		{"why-prod", "grant look gives ClusterRole view in why-prod, which does not allow it", false},
		{"why-prod", "grant dev allows it only in why-dev", false},
		{"why-prod", "grant typo would allow it, but its pattern why-prdo* gives no namespace", false},
		{"why-prod", "ClusterRole eidt does not exist", false},
		{"why-prod", "kubectl roster request why-urgent --for 30m", false},
		{"why-prod", "to a Group that allows it: why-sre", false},
	} {
		code, status := 1, http.StatusForbidden
		if answer.allowed {
			code, status = 0, http.StatusOK
		}
		p.WaitStatus(t, c.BearerToken, harness.Secrets(answer.namespace), status)
		p.why("asker list secrets -n "+answer.namespace, code, answer.phrase)
	}
	p.why("asker list secrets", 1, "holds it only in why-dev, not cluster-wide")
	p.why(directory+"/asker list nodes", 1, "No: asker may not list nodes cluster-wide.")
	p.refused("why nobody list nodes", `no User "nobody"`)
	p.refused("why asker list pods -n why-nowhere", "no namespace")

	as := " --kubeconfig " + c.path
	p.why("asker list secrets -n why-dev"+as, 0, "Yes")
	p.why("asker list secrets -n why-prod"+as, 1, "No")
	p.refused("why someone-else list secrets -n why-dev"+as, "A review needs")
	p.refused("access"+as, "kubectl auth can-i --list")

	p.ok("suspend asker")
	p.why("asker list secrets -n why-favour", 1, "asker is suspended")
	p.why("asker list secrets -n why-dev", 1, "grant dev would allow it, but the User is not active")
}

func TestListingNamespacesTakesOneRole(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	c := p.onboard("browser")
	p.gets(c, "/api/v1/namespaces", http.StatusForbidden)
	p.why("browser list namespaces", 1, "roster-namespace-viewer")
	if r := p.ok("grant browser names --cluster-role roster-namespace-viewer --cluster-wide"); r.stderr != "" {
		t.Errorf("warned: %s", r.stderr)
	}
	p.WaitStatus(t, c.BearerToken, "/api/v1/namespaces", http.StatusOK)
	p.gets(c, harness.Pods("default"), http.StatusForbidden)
}
