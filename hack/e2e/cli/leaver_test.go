package cli

import (
	"strings"
	"testing"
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
