package login

import (
	"net/http"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// world is a site with passwords off, and its providers.
type world struct {
	*site
	// providers is the flag that names them.
	providers                        string
	sso, github, flaky, ci, stranger *issuer
}

// declare adds a User with identities, who may view a namespace of the same name.
func declare(t testing.TB, name, identities string) *person {
	t.Helper()
	spec := adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("view", cluster.Namespace(t, name, nil))}}
	must(t, yaml.UnmarshalStrict([]byte(identities), &spec.Identities))
	return newPersonWith(t, name, spec)
}

func works(t testing.TB, token, namespace string) {
	t.Helper()
	must(t, cluster.Gets(t.Context(), token, harness.Pods(namespace), http.StatusOK)())
}

func dies(t testing.TB, token, namespace string) {
	t.Helper()
	cluster.WaitStatus(t, token, harness.Pods(namespace), http.StatusUnauthorized)
}

func TestWaysToSignIn(t *testing.T) {
	w := &world{sso: startIssuer(t), github: startIssuer(t), flaky: startIssuer(t), ci: startIssuer(t), stranger: startIssuer(t)}
	w.providers = providers(t,
		[3]string{"sso", "OIDC", w.sso.url}, [3]string{"github", "GitHub", w.github.url}, [3]string{"flaky", "OIDC", w.flaky.url}, [3]string{"ci", "Workload", w.ci.url})
	w.site = newSite(t).start(t, "--passwords=false", "--max-workload-sessions=5", w.providers)
	t.Run("strangers make no object", w.strangersMakeNoObject)
	t.Run("together", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T){
			"a declared email": w.declaredEmail, "subjects and claims": w.subjectsAndClaims, "two Users": w.twoUsers, "a bad return": w.badReturn,
			"a link": w.linking, "a provider is down": w.providerDown, "an identity goes": w.identityGoes,
			"passkeys": w.passkeys, "a passkey's answer": w.passkeyAnswer,
			"the terminal": w.terminal, "a pasted code": w.pastedCode,
			"a job's rules": w.jobRules, "a job's kubeconfig": w.jobKubeconfig, "the limit on jobs": w.jobLimit, "a job's login": w.jobLogin,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
		}
	})
	t.Run("a declared password", w.declaredPassword)
	t.Run("a provider goes", w.providerGoes)
	if log := w.log(); strings.Contains(log, clientSecret) || strings.Contains(log, "eyJ") {
		t.Error("the log has a secret or a token")
	}
}
