package cli

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/review/report"
)

func TestWhoCanReadSecretsInProdAndWhy(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.Namespace(t, "prod", nil)
	p.CreateGroup(t, directory, "on-call", adminv1.GroupSpec{
		Grants:           []adminv1.Grant{harness.Grant("edit", "prod")},
		ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "oidc:sre"}},
	})
	p.ok("create pager --group on-call")
	p.ok("create root --admin")
	p.ok("create fixer")
	p.ok("grant fixer hotfix --cluster-role admin --in prod --for 4h --reason INC-204")
	p.ok("create looker")
	p.ok("grant looker look --cluster-role view --in prod")
	p.ok("create favoured")
	p.Run(t, "create", "rolebinding", "favour", "-n", "prod", "--clusterrole=edit", "--user=system:serviceaccount:"+directory+":favoured")
	p.Run(t, "create", "role", "one-secret", "-n", "prod", "--verb=get", "--resource=secrets", "--resource-name=db")
	p.ok("grant looker db --role one-secret --in prod")
	for _, name := range []string{"pager", "root", "fixer", "looker"} {
		p.WaitReady(t, directory, name)
	}

	r := p.ok("who-can get secrets -n prod")
	hasLine(t, r.stdout, "pager", "Group on-call, grant edit", "roster:clusterrole:edit:", "never ends")
	hasLine(t, r.stdout, "Group:oidc:sre", "Group on-call, grant edit")
	hasLine(t, r.stdout, "root", "isAdmin", "(cluster-wide)")
	hasLine(t, r.stdout, "fixer", "grant hotfix", "UTC+09:00", "INC-204")
	hasLine(t, r.stdout, "favoured", "not managed by Roster", "favour ")
	if strings.Contains(r.stdout, "looker") {
		t.Errorf("looker can read only one Secret:\n%s", r.stdout)
	}
	hasLine(t, r.stderr, "only for certain objects", "db")
	hasLine(t, p.ok("who-can get secret/db -n prod").stdout, "looker", "Role/one-secret")
	hasLine(t, p.ok("who-can get secrets").stdout, "pager", "prod")

	hasLine(t, p.ok("access fixer").stdout, "ClusterRole/admin", "prod", "grant hotfix", "ends-soon", "INC-204")
	hasLine(t, p.ok("access favoured").stdout, "ClusterRole/edit", "not managed by Roster: binding favour")
	if pager := decode[review.Holder](t, p.ok("access pager -o json").stdout); len(pager.Access) != 1 || pager.Access[0].State != review.Bound {
		t.Errorf("want the Group's grant and none of the stock roles, have %+v", pager.Access)
	}

	table := p.ok("report").stdout
	hasLine(t, table, "root", "isAdmin", "never ends", "administrator")
	if strings.Contains(table, "system:") {
		t.Errorf("the report lists Kubernetes' own subjects:\n%s", table)
	}
	hasLine(t, p.ok("report --all-subjects").stdout, "Group:system:masters", "administrator")
	contains(t, p.ok("report -n prod -o json").stdout, `"only": "prod"`, `"subjects": []`)
	p.refused("report --directory-namespace elsewhere", "does not exist")
}

func TestWhoCanReadsTheQuestion(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	for line, want := range map[string]review.Question{
		"get deploy -n default":          {Verb: "get", Group: "apps", Resource: "deployments", Namespace: "default"},
		"get Deployment.v1.apps/web":     {Verb: "get", Group: "apps", Resource: "deployments", Name: "web", Anywhere: true},
		"create pods/exec":               {Verb: "create", Resource: "pods", Subresource: "exec", Anywhere: true},
		"get po/log --subresource log":   {Verb: "get", Resource: "pods", Name: "log", Subresource: "log", Anywhere: true},
		"list nodes -n default":          {Verb: "list", Resource: "nodes"},
		"delete ns/default":              {Verb: "delete", Resource: "namespaces", Name: "default", Namespace: "default"},
		"bind clusterroles -n default":   {Verb: "bind", Group: "rbac.authorization.k8s.io", Resource: "clusterroles", Namespace: "default"},
		"impersonate users":              {Verb: "impersonate", Resource: "users"},
		"get users --cluster-wide":       {Verb: "get", Group: adminv1.GroupName, Resource: "users"},
		"approve signers/example.com/ca": {Verb: "approve", Group: "certificates.k8s.io", Resource: "signers", Name: "example.com/ca"},
		"* * --cluster-wide":             {Verb: "*", Group: "*", Resource: "*"},
		"get /metrics":                   {Verb: "get", Path: "/metrics"},
	} {
		if got := decode[struct{ Question review.Question }](t, p.ok("who-can -o json "+line).stdout).Question; got != want {
			t.Errorf("%s: asked %+v, want %+v", line, got, want)
		}
	}
	p.refused("who-can get secrts", `no resource type "secrts"`)
	p.refused("who-can get secrets -n prdo", `no namespace "prdo"`)
	if r := p.try("who-can", "read", "secrets"); r.code != 2 {
		t.Errorf("an unknown verb got an answer: %+v", r)
	}
}

func TestPeoplesTextStaysText(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	const text = "=1+1 \x1b[2J\u009b\u202e\n</script><b>"
	p.ok("create joker --nickname", text, "--email", text)
	p.ok("grant joker g --cluster-role view --in default --reason", text)
	p.kubeconfig("joker --device", text)
	p.WaitReady(t, directory, "joker")
	if log := p.Controller.Log(); !strings.Contains(log, "=1+1") || strings.ContainsAny(log, "\x1b\u009b\u202e") {
		t.Error("the controller's log loses the text or passes on its control characters")
	}

	for _, line := range []string{
		"access joker", "access joker -o json", "sessions joker", "sessions joker -o json", "who-can get pods -n default",
		"report", "report -o json", "report -o csv", "report -o html",
	} {
		out := p.ok(line).stdout
		if !strings.Contains(out, "=1+1") || strings.ContainsAny(out, "\x1b\u009b\u202e") || strings.Contains(out, "\n</script><b>") {
			t.Errorf("%s loses the text or passes on its control characters", line)
		}
	}
	records, err := csv.NewReader(strings.NewReader(p.ok("report -o csv").stdout)).ReadAll()
	harness.Must(t, err)
	if !slices.ContainsFunc(records, func(record []string) bool { return record[1] == "joker" && strings.HasPrefix(record[2], "'=1+1") }) {
		t.Errorf("the nickname is not marked as text: %q", records)
	}
	subjects := decode[report.Report](t, p.ok("report -o json").stdout).Subjects
	if !slices.ContainsFunc(subjects, func(holder *review.Holder) bool { return holder.Nickname == text }) {
		t.Error("JSON does not give the text back as it was")
	}
}
