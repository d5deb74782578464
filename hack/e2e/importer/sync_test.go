package importer

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func versions(t *testing.T, namespace string) map[string]string {
	t.Helper()
	byName := map[string]string{}
	for _, user := range users(t, namespace) {
		byName[user.Name] = user.ResourceVersion
	}
	return byName
}

func TestSyncOfJoinersMoversAndLeavers(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "monthly", nil)
	in := func(flags ...string) []string { return append(flags, "-n", namespace) }
	cluster.CreateGroup(t, namespace, "editors", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("edit", namespace)}})
	cluster.CreateGroup(t, namespace, "viewers", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("view", namespace)}})
	const header, stayers = "Employee ID,Work Email,groups\n", "4,di@example.com,\n5,ed@example.com,\n"
	run(t, "5 created", header+"1,mover@example.com,editors\n2,leaver@example.com,editors\n3,ann.old@example.com,viewers\n"+stayers, in()...)
	run(t, "1 created", "username\ncontractor\n", in("--sync", "--list=contractors")...)
	tokens := map[string]string{}
	for _, name := range []string{"mover", "leaver", "ann.old"} {
		cluster.WaitReady(t, namespace, name)
		tokens[name] = cluster.Mint(t, namespace, name)
	}
	cluster.WaitStatus(t, tokens["mover"], harness.Secrets(namespace), http.StatusOK)

	february := header + "1,mover@example.com,viewers\n3,ann.new@example.com,viewers\n" + stayers + "6,joiner@example.com,\n"
	refused(t, "4 of 5 people", header+"1,mover@example.com,editors\n", in("--sync")...)
	run(t, "1 not in the file, and still active: leaver", february, in("--dry-run")...)
	out := run(t, "1 created, 2 updated, 2 unchanged, 1 suspended", february, in("--sync")...)
	for _, line := range []string{
		"user/mover updated: groups +viewers -editors\n",
		"user/leaver suspended: isActive true -> false; not in the file\n",
		`user/ann.old updated: email "ann.old@example.com" -> "ann.new@example.com"` + "\n",
	} {
		if !strings.Contains(out, line) {
			t.Errorf("no %q in:\n%s", line, out)
		}
	}
	cluster.WaitStatus(t, tokens["mover"], harness.Secrets(namespace), http.StatusForbidden)
	cluster.WaitStatus(t, tokens["mover"], harness.Pods(namespace), http.StatusOK)
	cluster.WaitStatus(t, tokens["ann.old"], harness.Pods(namespace), http.StatusOK)
	cluster.WaitStatus(t, tokens["leaver"], harness.Pods(namespace), http.StatusUnauthorized, http.StatusForbidden)

	cluster.WaitCondition(t, namespace, "leaver", adminv1.ConditionReady, adminv1.ReasonInactive)
	for _, name := range []string{"mover", "ann.old", "di", "ed", "joiner", "contractor"} {
		cluster.WaitReady(t, namespace, name)
	}
	// Someone who may only read can run it, so it does not even try to write.
	cluster.Run(t, "create", "role", "reader", "-n", namespace, "--verb=list", "--resource=users.admin.kuberoster.io,groups.admin.kuberoster.io")
	cluster.Run(t, "create", "rolebinding", "reader", "-n", namespace, "--role=reader", "--user=reader")
	before := versions(t, namespace)
	harness.Eventually(t, func() error {
		_, _, err := try(t, february, in("--sync", "--as=reader")...)
		return err
	})
	run(t, "0 created, 0 updated, 5 unchanged\n", february, in("--sync")...)
	if diff := cmp.Diff(before, versions(t, namespace)); diff != "" {
		t.Errorf("an unchanged file changed Users:\n%s", diff)
	}
}

func TestAHelpDeskEndsAccessButCannotRewriteTheRecord(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "records", nil)
	const header = "employee id,username,groups\n"
	run(t, "3 created", header+"1,desk,ops;web\n2,al,\n3,bo,\n", "-n", namespace)
	cluster.Run(t, "create", "rolebinding", "helpdesk", "-n", namespace, "--clusterrole=roster-editor", "--user=helpdesk")
	harness.Eventually(t, func() error {
		_, _, err := try(t, "username\nal\n", "-n", namespace, "--as=helpdesk")
		return err
	})
	for _, change := range []string{"id=9", "id-", "address=desk@example.com", "list=other", "list-", "groups=ops", "groups-"} {
		_, err := cluster.Kubectl(t.Context(), "", "annotate", "--overwrite", "--as=helpdesk", "-n", namespace, "ruser/desk", "admin.kuberoster.io/imported-"+change)
		if err == nil || !strings.Contains(err.Error(), "that an import recorded") {
			t.Errorf("%s gave %v", change, err)
		}
	}
	run(t, "1 updated, 1 unchanged, 1 suspended", header+"1,desk,web\n2,al,\n", "-n", namespace, "--as=helpdesk", "--sync")
}

func TestANameThatBindingsStillPointAtIsRefused(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "heirs", nil)
	cluster.Run(t, "create", "rolebinding", "left-behind", "-n", namespace, "--clusterrole=admin", "--serviceaccount=heirs:sam")
	refused(t, "sam: a new User would inherit access from RoleBinding heirs/left-behind", "username\nal\nsam\n", "-n", namespace)
	wantUsers(t, namespace, 0)
	run(t, "sam: inherits", "username\nal\nsam\n", "-n", namespace, "--inherit-bindings")
	run(t, "2 unchanged", "username\nal\nsam\n", "-n", namespace)
}

// One cluster of its own serves the cases that need no controller, or another CRD.
func TestOnAClusterThatIsNotAsExpected(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	imports := func(t *testing.T, succeeds bool, want, file string, flags ...string) {
		t.Helper()
		if out, err := command(t, c, file, flags...).CombinedOutput(); (err == nil) != succeeds || !strings.Contains(string(out), want) {
			t.Fatalf("want %q and success %t, have %v:\n%s", want, succeeds, err, out)
		}
	}

	t.Run("the controller is down", func(t *testing.T) {
		c.Namespace(t, "shop", nil)
		c.CreateGroup(t, directory, "web", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("view", "shop")}})
		controller := c.RunController(t)
		const header = "username,active,expires,groups\n"
		imports(t, true, "6 created", header+"marked,,,web\nexpired,,,web\nabsent,,,web\nmover,,,web\nlate,,,web\nstays,,,\n")
		tokens := map[string]string{}
		for _, name := range []string{"marked", "expired", "absent", "mover", "late"} {
			c.WaitReady(t, directory, name)
			tokens[name] = c.Mint(t, directory, name)
		}
		controller.Kill()

		file := header + "marked,no,,web\nexpired,,2020-01-01,web\nmover,,,web\nlate,,,web\nstays,,,\n"
		imports(t, true, "3 suspended", file, "--sync")
		for _, name := range []string{"marked", "expired", "absent"} {
			harness.Must(t, c.Gets(t.Context(), tokens[name], harness.Pods("shop"), http.StatusUnauthorized)())
		}

		// A help desk cannot delete the ServiceAccount, and must not claim that the tokens are dead.
		c.Run(t, "create", "rolebinding", "helpdesk", "-n", directory, "--clusterrole=roster-editor", "--user=helpdesk")
		harness.Eventually(t, func() error { return command(t, c, "username\nstays\n", "--as=helpdesk").Run() })
		imports(t, false, "late is marked inactive, but its tokens may still work", "username,active\nlate,no\n", "--as=helpdesk", "--timeout=1s")
		imports(t, true, "1 unchanged", "username,active\nlate,no\n")
		harness.Must(t, c.Gets(t.Context(), tokens["late"], harness.Pods("shop"), http.StatusUnauthorized)())

		// Only the controller can end a membership's access.
		file = strings.Replace(file, "mover,,,web", "mover,,,", 1)
		for range 2 {
			imports(t, false, "mover: the controller has not acted", file, "--sync", "--timeout=1s")
		}
		imports(t, true, "0 updated", file, "--sync", "--wait=false")
		harness.Must(t, c.Gets(t.Context(), tokens["mover"], harness.Pods("shop"), http.StatusOK)())
		c.RunController(t)
		imports(t, true, "0 updated", file, "--sync", "--timeout=90s")
		c.WaitStatus(t, tokens["mover"], harness.Pods("shop"), http.StatusForbidden)
	})

	t.Run("the CRDs have fields from a later release", func(t *testing.T) {
		const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/"
		addFields := func(crd string, places ...string) {
			var patch []map[string]any
			for _, place := range places {
				patch = append(patch, map[string]any{"op": "add", "path": spec + place + "later", "value": map[string]string{"type": "string"}})
			}
			body, err := json.Marshal(patch)
			harness.Must(t, err)
			c.Run(t, "patch", "crd", crd+".admin.kuberoster.io", "--type=json", "-p", string(body))
		}
		addFields("users", "", "groups/items/properties/", "grants/items/properties/")
		addFields("groups", "", "grants/items/properties/")
		peers := fixture(t, "klum.yaml") + "\n---\n" + fixture(t, "rbac-manager.yaml")
		imports(t, true, "8 created", peers, "--group=old")
		for object, places := range map[string][]string{"ruser/kira": {"", "/groups/0", "/grants/0"}, "rgroup/store-clerks": {"", "/grants/0"}} {
			for _, place := range places {
				harness.Eventually(t, func() error {
					_, err := c.Kubectl(t.Context(), "", "patch", "-n", directory, object, "--warnings-as-errors", "--type=json",
						"-p", `[{"op": "add", "path": "/spec`+place+`/later", "value": "kept"}]`)
					return err
				})
			}
		}
		imports(t, true, "store-clerks updated", strings.Replace(peers, "namespace: books", "namespace: films", 2), "--group=new", "--wait=false")
		imports(t, true, "kira updated", "username,nickname,groups\nkira,Kira,newer\n", "--wait=false")
		if got := c.Run(t, "get", "-n", directory, "ruser/kira", "rgroup/store-clerks", "-o", "jsonpath={..spec..later}"); got != strings.TrimSpace(strings.Repeat("kept ", 5)) {
			t.Errorf("of five unknown fields, these are left: %q", got)
		}
	})
}

func TestAfterTheHandOverGitIsTheTruth(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "handed-over", nil)
	const file = "username,nickname,groups,expires\nmei,Mei,ops;web,2099-01-31\naway,Away,web,\nbare,,,\n"
	run(t, "3 created", file, "-n", namespace)
	// The manifests will state neither of these, so their next apply must not lift them.
	run(t, "1 suspended", "username,active,expires\naway,no,2098-01-01\n", "-n", namespace)
	cluster.Run(t, "patch", "ruser", "mei", "-n", namespace, "--field-manager=roster-cli", "--type=json", "-p", `[{"op": "add", "path": "/spec/groups/-", "value": {"name": "oncall"}}]`)
	manifests := run(t, "", file, "-n", namespace, "--dry-run", "-o", "yaml")
	apply := func(manifests string) {
		t.Helper()
		_, err := cluster.Kubectl(t.Context(), manifests, "apply", "--server-side", "-f", "-")
		harness.Must(t, err)
	}
	want := func(name, want string) {
		t.Helper()
		if got := cluster.Run(t, "get", "ruser", name, "-n", namespace, "-o", "jsonpath={.spec.groups[*].name} {.spec.isActive} {.spec.expiresAt}"); got != want {
			t.Errorf("%s has %q, want %q", name, got, want)
		}
	}
	refused(t, "apply the manifests server-side first", file, "-n", namespace, "--hand-over")
	apply(manifests)
	edited := strings.NewReplacer("  - name: ops\n", "", "  expiresAt: \"2099-01-31T23:59:59Z\"\n", "").Replace(manifests)
	apply(edited)
	want("mei", "ops web oncall true 2099-01-31T23:59:59Z")
	apply(manifests)

	run(t, "user/mei updated (server dry run): handed over to kubectl", file, "-n", namespace, "--hand-over", "--dry-run")
	run(t, "2 updated", file, "-n", namespace, "--hand-over")
	run(t, "0 updated", file, "-n", namespace, "--hand-over")
	apply(edited)
	want("mei", "web oncall true ")
	want("away", "web false 2098-01-01T23:59:59Z")
}
