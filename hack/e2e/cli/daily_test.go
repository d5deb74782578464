package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
)

// gets checks at once, so after a command it shows that the command waited.
func (p plugin) gets(c credential, path string, status int) {
	p.Helper()
	harness.Must(p, p.Gets(p.Context(), c.BearerToken, path, status)())
}

func TestSet(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.ok("create renamed --nickname Old --tel 1 --email a@example.com --expires 1d --admin")
	c := p.kubeconfig("renamed")
	p.gets(c, harness.Nodes, http.StatusOK)
	p.ok("set renamed --nickname New --tel= --admin=false")
	p.WaitStatus(t, c.BearerToken, harness.Nodes, http.StatusForbidden)
	if spec := p.user("renamed").Spec; spec.Nickname != "New" || spec.Tel != "" || spec.Email != "a@example.com" || spec.ExpiresAt == nil {
		t.Errorf("spec: %+v", spec)
	}
	contains(t, p.ok("set renamed --nickname New").stdout, "unchanged")

	p.ok("suspend renamed")
	contains(t, p.ok("set renamed --expires 2999-01-01").stdout, "ends at 2999-01-01 23:59:59")
	if *p.user("renamed").Spec.IsActive {
		t.Error("a later end lifted the suspension")
	}
}

func TestGroups(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.Namespace(t, "kitchen", nil)
	p.ok("create cook --nickname Cook")
	p.ok("create temp")
	p.refused("group add cooks cook", `no Group "cooks"`)
	p.ok("group create cooks")
	p.ok("group grant cooks stove --cluster-role edit --in kitchen --reason lunch")
	contains(t, p.ok("group grant cooks typo --cluster-role veiw --selector floor=1").stderr, "ClusterRole veiw does not exist")
	p.ok("group add cooks cook")
	p.ok("group add cooks temp --for 7d")
	p.refused("group add cooks temp", "--overwrite")
	c := p.kubeconfig("cook")
	p.works(c, "kitchen")

	shown := p.ok("group show cooks").stdout
	hasLine(t, shown, "stove", "ClusterRole/edit", "kitchen", "never ends", "lunch")
	hasLine(t, shown, "typo", "labels floor=1")
	hasLine(t, shown, "cook ", "Active", "never ends", "Cook")
	hasLine(t, shown, "temp", "(in 7d)")

	if names := p.ok("list --group cooks -o name").stdout; names != "cook\ntemp\n" {
		t.Errorf("the members: %q", names)
	}
	hasLine(t, p.ok("list").stdout, "cook ", "Active", "cooks", "Cook")
	p.refused("list --group coks", `no Group "coks"`)

	p.ok("group grant cooks pantry --cluster-role view --in default")
	p.WaitStatus(t, c.BearerToken, harness.Pods("default"), http.StatusOK)
	contains(t, p.ok("group ungrant cooks pantry").stdout, "group.admin.kuberoster.io/cooks no longer has pantry")
	p.WaitStatus(t, c.BearerToken, harness.Pods("default"), http.StatusForbidden)

	p.refused("group remove coks cook", "it is in: cooks")
	contains(t, p.ok("group remove cooks cook temp").stdout, "cook is no longer in cooks", "temp is no longer in cooks")
	p.WaitStatus(t, c.BearerToken, harness.Pods("kitchen"), http.StatusForbidden)
	if members := decode[struct{ Members []struct{} }](t, p.ok("group show cooks -o json").stdout).Members; len(members) != 0 {
		t.Errorf("%d members are left", len(members))
	}
}

func TestSuspendGoesOnPastAWrongName(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.onboard("first")
	p.onboard("last")
	r := p.try("suspend", "first", "mistyped", "last", "first")
	if want := "user.admin.kuberoster.io/first suspended\nuser.admin.kuberoster.io/last suspended\n"; r.code != 1 || r.stdout != want {
		t.Errorf("%+v", r)
	}
	contains(t, r.stderr, `no User "mistyped"`)
	if left := p.Run(t, "get", "serviceaccounts", "first", "last", "-n", directory, "--ignore-not-found"); left != "" {
		t.Errorf("left: %s", left)
	}
}

func TestCreateRefusesANameWithLeftoverBindings(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	p.Namespace(t, "vault", nil)
	p.Run(t, "create", "rolebinding", "by-hand", "-n", "vault", "--clusterrole=admin", "--serviceaccount="+directory+":heir")
	p.Run(t, "create", "clusterrolebinding", "as-user", "--clusterrole=view", "--user=system:serviceaccount:"+directory+":heir")
	for _, line := range []string{"create heir", "create heir --dry-run"} {
		p.refused(line, "RoleBinding vault/by-hand (ClusterRole admin)", "ClusterRoleBinding as-user", "--inherit-bindings")
	}
	p.ok("create heir -n vault")
	contains(t, p.ok("create heir --inherit-bindings").stderr, "heir inherits", "vault/by-hand")
	p.refused("create heir", "already exists")
	p.Run(t, "delete", "clusterrolebinding", "as-user")
}

// newerCRD adds fields to the User CRD, as a later release would.
func (p plugin) newerCRD() {
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/"
	var operations []string
	for _, path := range []string{"later", "grants/items/properties/later", "groups/items/properties/later"} {
		operations = append(operations, fmt.Sprintf(`{"op": "add", "path": "%s", "value": {"type": "string"}}`, spec+path))
	}
	p.Run(p, "patch", "crd", "users.admin.kuberoster.io", "--type=json", "-p", "["+strings.Join(operations, ",")+"]")
}

func testEditsKeepLaterFields(t *testing.T, p plugin) {
	p.Apply(t, `
apiVersion: admin.kuberoster.io/v1
kind: User
metadata: {name: newer, namespace: `+directory+`}
spec:
  later: a
  groups: [{name: old}, {name: web, later: b, expiresAt: "2999-01-01T00:00:00Z"}]
  grants:
  - {name: old, clusterRole: view, namespaces: [default]}
  - {name: work, clusterRole: view, namespaces: [default], later: c, expiresAt: "2999-01-01T00:00:00Z"}`)
	for _, line := range []string{
		"group create web", "ungrant newer old", "grant newer work --cluster-role view --in default --for 1h", "group remove old newer",
		"group add web newer --for 1h", "set newer --nickname N", "suspend newer", "resume newer",
	} {
		p.ok(line)
	}
	if got := p.Run(t, "get", "ruser", "newer", "-n", directory, "-o", "jsonpath={.spec.later}{.spec.groups[*].later}{.spec.grants[*].later}"); got != "abc" {
		t.Errorf("of the later fields, %q is left", got)
	}
}
