package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
)

func TestOffboard(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	c := p.onboard("quitter")
	p.ok("set quitter --email Quitter@example.com")
	p.Apply(t, `
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: quitters, namespace: `+directory+`}
spec:
  grants: [{name: look, clusterRole: view, namespaces: [quitter]}]
  externalSubjects: [{kind: User, name: "oidc:quitter@example.com"}, {kind: User, name: "no-quitter@example.com"}]`)
	p.ok("group add quitters quitter")
	p.Run(t, "create", "rolebinding", "favour", "-n", "quitter", "--clusterrole=admin", "--serviceaccount="+directory+":quitter")

	preview := p.ok("offboard quitter --delete --dry-run").stdout
	contains(t, preview, "would be suspended and deleted")
	p.works(c, "quitter")

	record := p.ok("offboard quitter").stdout
	t.Log(record)
	if left := p.Run(t, "get", "rolebindings", "-n", "quitter", "-o", "jsonpath={.items[*].subjects[?(@.name=='quitter')].name}"); left != "quitter" {
		t.Errorf("only the hand-made binding should name it, but there are: %s", left)
	}
	for _, text := range []string{preview, record} {
		ended, remains, _ := strings.Cut(text, "Remains:")
		hasLine(t, ended, "By:", "admin")
		hasLine(t, ended, "ClusterRole/edit", "quitter", "grant work")
		hasLine(t, ended, "ClusterRole/view", "Group quitters, grant look")
		hasLine(t, ended, "Session", "laptop")
		hasLine(t, remains, "ClusterRole/admin", "binding favour names its ServiceAccount")
		hasLine(t, remains, "ClusterRole/view", "Group quitters has the external subject oidc:quitter@example.com")
		if strings.Count(remains, "ClusterRole/") != 2 {
			t.Errorf("too much remains:\n%s", remains)
		}
	}

	again := decode[struct {
		Was            string
		Deleted        bool
		Ended, Remains []struct{}
	}](t, p.ok("offboard quitter --delete -o json").stdout)
	if again.Was != "Inactive" || !again.Deleted || len(again.Ended) != 2 || len(again.Remains) != 2 {
		t.Errorf("the second record: %+v", again)
	}
	p.refused("create quitter", "quitter/favour")
	p.waitDead(c.BearerToken)
}

func TestAHelpDeskSaysWhatItCouldNotCheck(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("create front-desk")
	p.ok("grant front-desk duty --cluster-role roster-help-desk --in " + directory)
	as := " --kubeconfig " + p.kubeconfig("front-desk").path
	p.onboard("caller")

	contains(t, p.ok("create visitor"+as).stderr, "you may not list bindings")
	p.ok("ungrant caller work" + as)
	record := p.ok("offboard caller" + as).stdout
	contains(t, record, "front-desk", "Not checked, for lack of permission: bindings that Roster does not manage")
	if strings.Contains(record, "Remains") {
		t.Errorf("it claims to know what remains:\n%s", record)
	}
}

func TestAccessThatWasAskedForIsNotForgotten(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("group create night-shift")
	p.Apply(t, `
apiVersion: admin.kuberoster.io/v1
kind: Group
metadata: {name: glass, namespace: `+directory+`}
spec:
  grants: [{name: fix, clusterRole: view, namespaces: [default]}]
  requests: {from: [night-shift], approvals: 0, maxDurationSeconds: 3600}`)
	p.ok("create owl --group night-shift")
	as := " --kubeconfig " + p.kubeconfig("owl").path
	var id string
	harness.Eventually(t, func() error {
		r := p.try(strings.Fields("request glass --for 1h --reason fire --wait -o name" + as)...)
		if id = strings.TrimSpace(r.stdout); r.code != 0 {
			return errors.New(r.stderr)
		}
		return nil
	})

	hasLine(t, p.ok("list --group glass").stdout, "owl", "night-shift,glass")
	hasLine(t, p.ok("group show glass").stdout, "owl", id)
	p.why("owl list pods -n default", 0, "Group glass, grant fix", id)
	p.refused("group remove glass owl", "kubectl roster end")
	ended := "request " + id + " for Group glass (Active)"
	contains(t, p.ok("suspend owl --dry-run").stdout, ended)
	contains(t, p.ok("offboard owl").stdout, ended)
}
