package login

import (
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/harness"
)

func TestOnlyAnAdministratorAddsAnIdentity(t *testing.T) {
	t.Parallel()
	const identities = `[{name: work, provider: sso, email: guarded@example.com}, {name: job, provider: ci, claims: {repository_id: "1", ref: main}}]`
	manifest := func(namespace, name, identities string) string {
		return `{apiVersion: admin.kuberoster.io/v1, kind: User, metadata: {name: ` + name + `, namespace: ` + namespace + `}, spec: {identities: ` + identities + `}}`
	}
	cluster.Apply(t, manifest(directory, "guarded", identities))
	cluster.Run(t, "create", "rolebinding", "identity-desk", "-n", directory, "--clusterrole=roster-help-desk", "--user=identity-desk")
	asDesk := func(input string, args ...string) (string, error) {
		return cluster.Kubectl(t.Context(), input, append(args, "--as=identity-desk", "-n", directory, "--dry-run=server")...)
	}
	patch := func(operation string) (string, error) {
		return asDesk("", "patch", "ruser", "guarded", "--type=json", "-p", "["+operation+"]")
	}
	for _, drop := range []string{"/spec/identities", "/spec/identities/0"} {
		harness.Eventually(t, func() error {
			_, err := patch(`{op: remove, path: ` + drop + `}`)
			return err
		})
	}
	expect := func(want string) func(string, error) {
		return func(out string, err error) {
			t.Helper()
			if err == nil || !strings.Contains(out, want) {
				t.Errorf("have %q, want a refusal with %q", out, want)
			}
		}
	}
	needsBind := expect(`spec.identities needs the verb "bind"`)
	needsBind(patch(`{op: add, path: /spec/identities/-, value: {name: mine, provider: sso, subject: me}}`))
	needsBind(patch(`{op: replace, path: /spec/identities/0/email, value: desk@example.com}`))
	needsBind(patch(`{op: replace, path: /spec/identities/0/provider, value: other}`))
	needsBind(patch(`{op: remove, path: /spec/identities/1/claims/ref}`))
	needsBind(asDesk(manifest(directory, "made-by-the-desk", identities), "create", "-f", "-"))
	expect("managedFields")(asDesk(manifest(directory, "guarded", identities), "apply", "--server-side", "--field-manager=desk", "-f", "-"))

	expect("only in the directory")(cluster.Kubectl(t.Context(), manifest("default", "tenant", identities), "create", "-f", "-"))
	expect("at least one of")(cluster.Kubectl(t.Context(), manifest(directory, "anyone", `[{name: a, provider: sso}]`), "create", "-f", "-"))
	expect("claims")(cluster.Kubectl(t.Context(), manifest(directory, "anyone", `[{name: a, provider: sso, claims: {}}]`), "create", "-f", "-"))
}
