package importer

import (
	"bufio"
	"encoding/csv"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

func TestAListGivesAccessAndImportingAgainKeepsLaterChanges(t *testing.T) {
	t.Parallel()
	site, lab := cluster.Namespace(t, "site", nil), cluster.Namespace(t, "lab", nil)
	cluster.CreateGroup(t, directory, "web", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("edit", site)}})
	file := strings.Replace(fixture(t, "people.csv"), "2030", "2099", 1)
	const admins = "--column=is_admin=is_admin"

	refused(t, "would make administrators", file)
	run(t, "user/mei created (server dry run)", file, admins, "--dry-run")
	run(t, "3 created, 0 updated, 0 unchanged", file, admins)
	mei, noor := token(t, "mei"), token(t, "noor")
	cluster.WaitStatus(t, mei, harness.Secrets(site), http.StatusOK)
	cluster.WaitStatus(t, mei, harness.Nodes, http.StatusForbidden)
	cluster.WaitStatus(t, noor, harness.Nodes, http.StatusOK)
	cluster.WaitCondition(t, directory, "rene", adminv1.ConditionReady, adminv1.ReasonInactive)

	cluster.PatchUser(t, directory, "mei", `{"spec": {"grants": [{"name": "lab", "clusterRole": "edit", "namespaces": ["lab"]}]}}`)
	cluster.PatchUser(t, directory, "noor", `{"spec": {"isActive": false}}`)
	run(t, "0 created, 0 updated, 3 unchanged", file, admins)
	run(t, "0 created, 3 updated, 0 unchanged", file, admins, "--group", "staff")
	cluster.WaitCondition(t, directory, "noor", adminv1.ConditionReady, adminv1.ReasonInactive)
	cluster.WaitStatus(t, token(t, "mei"), harness.Secrets(lab), http.StatusOK)

	run(t, "noor: reactivated", strings.Replace(file, "true,true", "false,true", 1), "--reactivate")
	noor = token(t, "noor")
	cluster.WaitStatus(t, noor, harness.Secrets(site), http.StatusOK)
	cluster.WaitStatus(t, noor, harness.Nodes, http.StatusForbidden)
}

func TestARefusedFileWritesNothing(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "refusals", nil)
	refused(t, "row 3: expires", "username,expires\na,\nb,03/04/2027\n", "-n", namespace)
	wantUsers(t, namespace, 0)

	// This caller may create the first User, but not the second.
	cluster.Run(t, "create", "rolebinding", "helpdesk", "-n", namespace, "--clusterrole=roster-editor", "--user=helpdesk")
	harness.Eventually(t, func() error {
		_, _, err := try(t, "username\na\n", "-n", namespace, "--as=helpdesk", "--dry-run")
		return err
	})
	refused(t, `"bind"`, "username,groups\na,\nb,ops\n", "-n", namespace, "--as=helpdesk")
	wantUsers(t, namespace, 0)

	run(t, "1 created", "email\njo@example.com\n", "-n", namespace, "--as=helpdesk")
	refused(t, "may be someone else", "email\nal@example.org\njo@example.org\n", "-n", namespace)
	wantUsers(t, namespace, 1)
}

func TestManifestsNeedNoClusterAndApply(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "gitops", nil)
	atTheBounds := "username,nickname,tel,expires\n" + strings.Repeat("n", 253) + "," + strings.Repeat("é", 256) + "," + strings.Repeat("1", 64) + ",9999-12-31\n"
	for _, file := range []string{
		atTheBounds, fixture(t, "entra-create.csv"), fixture(t, "klum.yaml"), fixture(t, "kubeuser.yaml"), fixture(t, "rbac-manager.yaml"),
	} {
		for _, format := range []string{"yaml", "json"} {
			cluster.Apply(t, run(t, "", file, "-n", namespace, "--dry-run", "-o", format, "--kubeconfig", "no-such-file"))
		}
		run(t, "0 created, 0 updated", file, "-n", namespace)
	}
}

func TestAnInterruptedImportIsFinishedByAnother(t *testing.T) {
	t.Parallel()
	const count = 400
	namespace := cluster.Namespace(t, "interrupted", nil)
	file := strings.Replace(staff(count), "Person 0", "=1+1", 1) + "earlier\nleaver,,,,,no\n"
	run(t, "1 created", "username\nearlier\n", "-n", namespace)
	refused(t, "no login service", file, "-n", namespace, "--invite")
	wantUsers(t, namespace, 1)
	harness.Must(t, invite.Publish(t.Context(), cluster.Kube.CoreV1(), namespace, "https://login.example.com"))

	cmd := command(t, cluster, file, "-n", namespace, "--invite")
	pipe, err := cmd.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, cmd.Start())
	out := bufio.NewReader(pipe)
	_, err = out.Peek(1)
	harness.Must(t, err)
	harness.Must(t, cmd.Process.Signal(os.Interrupt))
	first, err := io.ReadAll(out)
	harness.Must(t, err)
	if err := cmd.Wait(); err == nil || len(users(t, namespace)) > count {
		t.Fatalf("the import was not cut short: %v", err)
	}
	second := run(t, "invited", file, "-n", namespace, "--invite")
	wantUsers(t, namespace, count+2)

	invited := sets.New[string]()
	for _, links := range []string{string(first), second} {
		rows, err := csv.NewReader(strings.NewReader(links)).ReadAll()
		harness.Must(t, err)
		for _, row := range rows[1:] {
			if invited.Has(row[0]) || strings.HasPrefix(row[1], "=") || !strings.HasPrefix(row[3], "https://login.example.com/invite/") {
				t.Errorf("the row of %s is a repeat, or is malformed", row[0])
			}
			invited.Insert(row[0])
		}
	}
	if len(invited) != count || invited.HasAny("earlier", "leaver") {
		t.Errorf("%d people were invited, want the %d new and active ones", len(invited), count)
	}
	run(t, "0 invited", file, "-n", namespace, "--invite")
}
