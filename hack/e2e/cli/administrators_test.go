package cli

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/review/report"
)

// kubectl splits the line at spaces, and runs it as the administrator.
func (p plugin) kubectl(lines ...string) {
	p.Helper()
	for _, line := range lines {
		p.Run(p, strings.Fields(line)...)
	}
}

// csvRows returns each line of a report by its headings.
func csvRows(t testing.TB, document string) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(document, "\ufeff"))).ReadAll()
	harness.Must(t, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, heading := range records[0] {
			row[heading] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// addOperators makes what a cluster in use has besides Roster. It needs the namespace prod.
func (p plugin) addOperators() {
	p.kubectl("create namespace flux-system", "create namespace ci",
		"create serviceaccount kustomize-controller -n flux-system",
		"create clusterrolebinding cluster-reconciler --clusterrole=cluster-admin --serviceaccount=flux-system:kustomize-controller",
		"create serviceaccount admin-user -n kube-system",
		"set subject clusterrolebinding cluster-admin --serviceaccount=kube-system:admin-user",
		"create serviceaccount jenkins -n ci",
		"create rolebinding jenkins -n prod --clusterrole=edit --serviceaccount=ci:jenkins")
}

func TestTheReviewOfAClusterInUse(t *testing.T) {
	t.Parallel()
	p := plugin{t, harness.New(t, controlplane.Options{})}
	p.RunController(t)
	p.Namespace(t, "prod", nil)
	p.addOperators()
	p.kubectl("create role mint-root -n "+directory+" --verb=create --resource=serviceaccounts/token --resource-name=root",
		"create clusterrole be-flux --verb=impersonate --resource=serviceaccounts --resource-name=kustomize-controller",
		"create clusterrole be-jenkins --verb=impersonate --resource=serviceaccounts --resource-name=jenkins",
		"create clusterrole webhooks --verb=create --resource=mutatingwebhookconfigurations")
	p.ok("create root --admin")
	for name, grant := range map[string]string{
		"minter": "--role mint-root --in " + directory, "actor": "--cluster-role be-flux --cluster-wide", "editor": "--cluster-role edit --in flux-system",
		"hooker": "--cluster-role webhooks --cluster-wide", "extra": "--cluster-role be-jenkins --cluster-wide", "viewer": "--cluster-role view --in *",
	} {
		p.ok("create " + name)
		p.ok("grant " + name + " g " + grant)
	}
	p.ok("create deployer -n prod")

	t.Run("administrators", func(t *testing.T) {
		p := plugin{t, p.Cluster}
		whole := decode[report.Report](t, p.ok("report -o json").stdout)
		var administrators []string
		for _, holder := range whole.Subjects {
			if holder.Administrator {
				administrators = append(administrators, strings.TrimPrefix(holder.ID, "ServiceAccount:"))
			}
		}
		want := "actor editor hooker minter root flux-system/kustomize-controller kube-system/admin-user roster-system/roster-controller roster-system/roster-login"
		if got := strings.Join(administrators, " "); got != want {
			t.Errorf("the administrators are %s, want %s", got, want)
		}
		if !slices.Contains(whole.LeftOut, "ServiceAccount:kube-system/job-controller") {
			t.Errorf("left out: %q", whole.LeftOut)
		}
		var fromYAML report.Report
		harness.Must(t, yaml.UnmarshalStrict([]byte(p.ok("report -o yaml").stdout), &fromYAML))
		if diff := cmp.Diff(whole.Subjects, fromYAML.Subjects); diff != "" {
			t.Errorf("YAML differs from JSON: %s", diff)
		}

		minter := p.ok("access minter").stdout
		hasLine(t, minter, "Role mint-root in "+directory+" can mint tokens for ServiceAccount "+directory+"/root")
		hasLine(t, minter, "gives it ClusterRole cluster-admin cluster-wide")
		// The API server agrees with each path's first step.
		as := func(name string) string { return "--kubeconfig=" + p.kubeconfig(name).path }
		p.kubectl(as("minter")+" create token root -n "+directory, as("editor")+" create token kustomize-controller -n flux-system",
			as("actor")+" --as=system:serviceaccount:flux-system:kustomize-controller auth can-i * *")
	})

	t.Run("patterns", func(t *testing.T) {
		p := plugin{t, p.Cluster}
		p.ok("create wide")
		hints := p.ok("grant wide all --cluster-role edit --in *").stderr
		hasLine(t, hints, "passes over flux-system", "ServiceAccount flux-system/kustomize-controller", "binding cluster-reconciler")
		hasLine(t, hints, "protected namespaces", "kube-system")
		hasLine(t, p.ok("grant wide one --cluster-role admin --in flux-system --dry-run").stderr, "become a cluster administrator")
		wide := p.ok("access wide").stdout
		hasLine(t, wide, "ClusterRole/edit", "read,write,secrets", "ci,default,prod", "pattern(*)")
		hasLine(t, wide, "grant all", "edit in flux-system: it would make an administrator")
		hasLine(t, wide, "grant all", "kube-system", directory, ": protected")
		hasLine(t, p.ok("access viewer").stdout, "ClusterRole/view", " read ", "flux-system")
	})

	t.Run("in", func(t *testing.T) {
		p := plugin{t, p.Cluster}
		table := p.ok("report --in prod").stdout
		hasLine(t, table, "ServiceAccount:ci/jenkins", "ClusterRole/edit", "binding jenkins")
		hasLine(t, table, "root", "(cluster-wide)")
		hasLine(t, table, "Left out:", "--all-subjects")
		for _, row := range csvRows(t, p.ok("report --in prod -o csv").stdout) {
			if row["namespace"] != "prod" && row["namespace"] != "(cluster-wide)" || row["cluster"] != p.Config.Host || row["generatedAt"] == "" {
				t.Errorf("a line of the CSV is %v", row)
			}
		}
		p.refused("report --in prdo", `no namespace "prdo"`)
		hasLine(t, p.ok("access prod/deployer").stdout, "User:", "prod/deployer")
		hasLine(t, p.ok("access ServiceAccount:ci/jenkins").stdout, "ClusterRole/edit", "prod")
		p.refused("access Group:nobody", "no binding or Group names Group:nobody")
		p.refused("access nobody", `there is no User "nobody"`)
	})

	t.Run("more bindings than one page holds", func(t *testing.T) {
		p := plugin{t, p.Cluster}
		const count = 300
		for i := range count {
			_, err := p.Kube.RbacV1().RoleBindings("ci").Create(t.Context(), &rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("many-", i)}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
				Subjects: []rbacv1.Subject{{Kind: "User", Name: "busy"}},
			}, metav1.CreateOptions{})
			harness.Must(t, err)
		}
		if busy := decode[review.Holder](t, p.ok("access User:busy -o json").stdout); len(busy.Access) != count {
			t.Errorf("%d of %d bindings are listed", len(busy.Access), count)
		}
	})

	t.Run("not in force", func(t *testing.T) {
		p := plugin{t, p.Cluster}
		for _, name := range []string{"away", "gone"} {
			p.ok("create " + name)
			p.kubectl("create clusterrolebinding for-" + name + " --clusterrole=cluster-admin --serviceaccount=" + directory + ":" + name)
		}
		p.kubectl("create rolebinding typo -n prod --clusterrole=eddit --serviceaccount=ci:jenkins")
		p.ok("suspend away")
		p.DeleteUser(t, directory, "gone")
		p.WaitNoServiceAccount(t, directory, "gone")

		table := p.ok("report").stdout
		hasLine(t, table, "away (Inactive)", "binding for-away", "not in force", "no-account")
		hasLine(t, table, directory+"/gone (NoUser)", "binding for-gone", "not in force")
		hasLine(t, table, "ci/jenkins", "ClusterRole/eddit", "not in force", "no-such-role")
		if allowed := p.ok("who-can * * -o name").stdout; strings.Contains(allowed, "away") || strings.Contains(allowed, "gone") {
			t.Errorf("who-can lists an account that does not exist:\n%s", allowed)
		}
		gone := p.try("access", "gone", "-o", "json")
		if holder := decode[review.Holder](t, gone.stdout); gone.code != 1 || holder.Administrator || holder.Access[0].Binding != "for-gone" {
			t.Errorf("access for a deleted User gives %+v", gone)
		}
		contains(t, gone.stderr, "would inherit")
	})
}

func TestWhoCanKnowsTheKubeletsSubresources(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.kubectl("create clusterrole node-scraper --verb=get --resource=nodes/metrics", "create clusterrole node-reader --verb=get --resource=nodes",
		"create clusterrolebinding node-scraper --clusterrole=node-scraper --user=scraper", "create clusterrolebinding node-reader --clusterrole=node-reader --user=reader")
	allowed := strings.Fields(p.ok("who-can get nodes/metrics -o name").stdout)
	if !slices.Contains(allowed, "User:scraper") || slices.Contains(allowed, "User:reader") {
		t.Errorf("listed: %q", allowed)
	}
}
