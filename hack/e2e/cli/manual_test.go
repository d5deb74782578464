//go:build tools

package cli

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

// follow runs a page's shell examples in order, in a folder, and returns all that they printed.
func (p plugin) follow(page, dir string, env ...string) (printed string) {
	p.Helper()
	bash, err := exec.LookPath("bash")
	harness.Must(p, err)
	_, err = pluginPath()
	harness.Must(p, err)
	text, err := os.ReadFile(filepath.Join(controlplane.Root(), "docs", page))
	harness.Must(p, err)
	examples := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(text, -1)
	if len(examples) == 0 {
		p.Fatalf("%s has no examples", page)
	}
	for _, example := range examples {
		cmd := p.Command(p.Context(), bash, "-euo", "pipefail", "-c", string(example[1]))
		cmd.Dir, cmd.Env = dir, append(append(cmd.Env, "HOME="+dir), env...)
		out, err := cmd.CombinedOutput()
		p.Logf("\n%s%s", example[1], out)
		harness.Must(p, err)
		printed += string(out)
	}
	return printed
}

func newCluster(t *testing.T) plugin {
	c := harness.New(t, controlplane.Options{})
	c.RunController(t)
	return plugin{t, c}
}

func (p plugin) waitInvited(want ...string) {
	harness.Eventually(p, func() error {
		if got := strings.Fields(p.ok("list --invited -o name").stdout); !slices.Equal(got, want) {
			return fmt.Errorf("invited are %q, want %q", got, want)
		}
		return nil
	})
}

func TestManual(t *testing.T) {
	p, dir := newCluster(t), t.TempDir()
	p.follow("cli.md", dir)
	p.follow("review.md", dir)
}

func TestRunbooks(t *testing.T) {
	p, dir := newCluster(t), t.TempDir()
	harness.Must(t, invite.Publish(t.Context(), p.Kube.CoreV1(), directory, "https://login.example.com"))

	contains(t, p.follow("runbooks/joiner.md", dir), "Yes: priya may create deployments")
	p.waitInvited("amara", "lars", "priya", "tomas", "wei")
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "priya.kubeconfig"))
	harness.Must(t, err)
	priya, wei, lars := credential{Config: config}, p.kubeconfig("wei"), p.kubeconfig("lars")
	for _, c := range []credential{priya, wei, lars} {
		p.WaitStatus(t, c.BearerToken, harness.Secrets("web"), http.StatusOK)
		p.WaitStatus(t, c.BearerToken, "/api/v1/namespaces", http.StatusOK)
	}

	contains(t, p.follow("runbooks/mover.md", dir), "She is out of web.")
	for _, c := range []credential{priya, wei} {
		p.gets(c, harness.Secrets("web"), http.StatusForbidden)
		p.WaitStatus(t, c.BearerToken, harness.Secrets("payments"), http.StatusOK)
	}

	hasLine(t, p.follow("runbooks/leaver.md", dir), "ClusterRole/edit", "Group payments, grant work")
	p.waitDead(priya.BearerToken, lars.BearerToken)

	fresh := newCluster(t)
	both, err := clientcmd.LoadFromFile(p.Kubeconfig)
	harness.Must(t, err)
	both.Clusters["new"] = &clientcmdapi.Cluster{Server: fresh.Config.Host, CertificateAuthorityData: fresh.Config.CAData}
	both.AuthInfos["new"] = &clientcmdapi.AuthInfo{Token: fresh.Config.BearerToken}
	both.Contexts["new"] = &clientcmdapi.Context{Cluster: "new", AuthInfo: "new"}
	harness.Must(t, clientcmd.WriteToFile(*both, filepath.Join(dir, "both")))
	contains(t, p.follow("runbooks/lost-cluster.md", dir, "KUBECONFIG="+filepath.Join(dir, "both")), "wei restored, needs a new invite", "history restored")
	fresh.waitInvited("amara", "lars", "tomas", "wei")
	hasLine(t, fresh.ok("list").stdout, "wei", "invite expired")
	fresh.works(fresh.kubeconfig("wei"), "payments")
	fresh.refused("kubeconfig lars", "suspended")
	fresh.refused("kubeconfig priya", "no User")
}
