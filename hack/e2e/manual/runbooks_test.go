//go:build tools

package manual

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// runbooks follows a person from joining to leaving, and then restores the cluster in another.
func runbooks(t *testing.T, m manual) {
	c := runningCluster(t)
	sh := m.newTerminal(t, c).withPlugin()
	publishLoginURL(sh)

	contains(t, sh.follow("docs/runbooks/joiner.md"), "Yes: priya may create deployments")
	sh.waitInvited("amara", "lars", "priya", "tomas", "wei")
	priya, wei, lars := sh.tokenIn("priya.kubeconfig"), sh.as("wei").tokenIn("kubeconfig"), sh.as("lars").tokenIn("kubeconfig")
	for _, token := range []string{priya, wei, lars} {
		c.WaitStatus(t, token, harness.Secrets("web"), http.StatusOK)
		c.WaitStatus(t, token, "/api/v1/namespaces", http.StatusOK)
	}

	sh.follow("docs/runbooks/mover.md")
	for _, token := range []string{priya, wei} {
		harness.Must(t, c.Gets(t.Context(), token, harness.Secrets("web"), http.StatusForbidden)())
		c.WaitStatus(t, token, harness.Secrets("payments"), http.StatusOK)
	}

	matches(t, sh.follow("docs/runbooks/leaver.md"), "ClusterRole/edit .*Group payments, grant work")
	fresh := runningCluster(t)
	for _, token := range []string{priya, lars} {
		c.WaitStatus(t, token, "/api", http.StatusUnauthorized)
	}

	sh.addContext("new", fresh)
	contains(t, sh.follow("docs/runbooks/lost-cluster.md"), "wei restored, needs a new invite", "history restored")
	sh = m.newTerminal(t, fresh).withPlugin()
	sh.waitInvited("amara", "lars", "tomas", "wei")
	matches(t, sh.do("kubectl roster list"), "wei .*invite expired")
	contains(t, sh.as("wei").do("kubectl get pods"), "No resources found in payments")
	contains(t, sh.do("kubectl roster kubeconfig lars # fails"), "suspended")
	contains(t, sh.do("kubectl roster kubeconfig priya # fails"), "no User")
}

func runningCluster(t *testing.T) *harness.Cluster {
	c := harness.New(t, controlplane.Options{})
	c.RunController(t)
	return c
}

func (sh *terminal) waitInvited(want ...string) {
	harness.Eventually(sh, func() error {
		if got := strings.Fields(sh.do("kubectl roster list --invited -o name")); !slices.Equal(got, want) {
			return fmt.Errorf("invited are %q, want %q", got, want)
		}
		return nil
	})
}

func (sh *terminal) tokenIn(kubeconfig string) string {
	config, err := clientcmd.BuildConfigFromFlags("", sh.path(kubeconfig))
	harness.Must(sh, err)
	return config.BearerToken
}

func matches(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Fatalf("want %q in:\n%s", pattern, text)
	}
}
