package controller

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// TestProcess needs a cluster of its own, since it stops the controller and counts all writes.
func TestProcess(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	t.Run("restart writes nothing", func(t *testing.T) { testRestart(t, c) })
	t.Run("deletion while down", func(t *testing.T) { testDeletionWhileDown(t, c) })
	t.Run("leader election, probes and metrics", func(t *testing.T) { testReplicas(t, c) })
	t.Run("unrelated Secrets", func(t *testing.T) { testUnrelatedSecrets(t, c) })
	t.Run("messages that name the fix", func(t *testing.T) { testStartUpErrors(t, c) })
}

func testRestart(t *testing.T, c *harness.Cluster) {
	controller := c.RunController(t)
	c.Run(t, "apply", "-k", "artifacts/examples")
	c.CreateUser(t, dir, "unresolved", adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("nothing", "nowhere")}})
	c.CreateUser(t, dir, "default", adminv1.UserSpec{})
	c.WaitReady(t, dir, "unresolved")
	c.WaitCondition(t, dir, "deploy-bot", adminv1.ConditionKubeconfigReady, "Issued")
	before := c.WaitSilent(t)
	harness.Must(t, controller.Stop())

	harness.WaitLog(t, c.RunController(t), "Controller started")
	time.Sleep(2 * time.Second)
	if after := c.Writes(t); after != before {
		t.Errorf("a restart made %d writes", after-before)
	}
}

func testDeletionWhileDown(t *testing.T, c *harness.Cluster) {
	harness.Must(t, c.RestartControllerManager(t.Context()))
	controller := c.RunController(t)
	leaver := c.Onboard(t, dir, "leaver", adminv1.UserSpec{IsAdmin: true})
	orphan := c.Onboard(t, dir, "orphan", adminv1.UserSpec{IsAdmin: true})
	c.WaitStatus(t, leaver, harness.Nodes, http.StatusOK)
	controller.Kill()

	c.Run(t, "delete", "-n", dir, "ruser", "leaver")
	c.Run(t, "delete", "-n", dir, "ruser", "orphan", "--cascade=orphan")
	c.WaitStatus(t, leaver, harness.Nodes, http.StatusUnauthorized)
	if owners := serviceAccount(t, c, dir, "orphan").OwnerReferences; len(owners) != 0 {
		t.Fatalf("the ServiceAccount was not orphaned: %v", owners)
	}
	c.RunController(t)
	c.WaitNoServiceAccount(t, dir, "orphan")
	c.WaitStatus(t, orphan, harness.Nodes, http.StatusUnauthorized, http.StatusForbidden)
}

func runObserved(t *testing.T, c *harness.Cluster, flags ...string) (*controlplane.Process, string) {
	t.Helper()
	address, err := controlplane.ReserveAddress()
	harness.Must(t, err)
	p := c.RunController(t, append(flags, "--metrics-bind-address="+address, "--health-probe-bind-address="+address)...)
	for _, path := range []string{"/healthz", "/readyz"} {
		harness.Eventually(t, func() error {
			response, err := http.Get("http://" + address + path)
			if err != nil {
				return err
			}
			if response.Body.Close(); response.StatusCode != http.StatusOK {
				return fmt.Errorf("%s gave %s", path, response.Status)
			}
			return nil
		})
	}
	return p, address
}

func scrape(t *testing.T, address string) map[string]float64 {
	t.Helper()
	values, err := controlplane.Scrape(address)
	harness.Must(t, err)
	return values
}

func testReplicas(t *testing.T, c *harness.Cluster) {
	first, firstAddress := runObserved(t, c, "--leader-elect")
	c.Onboard(t, dir, "counted", adminv1.UserSpec{})
	second, secondAddress := runObserved(t, c, "--leader-elect")

	values := scrape(t, firstAddress)
	for _, series := range []string{
		"roster_leader", "roster_policy_installed", `roster_users{state="active"}`, `roster_sync_total{loop="users",result="success"}`,
		`workqueue_adds_total{name="users"}`, `rest_client_requests_total{code="201",method="POST"}`,
	} {
		if values[series] < 1 {
			t.Errorf("%s is %v", series, values[series])
		}
	}
	for series := range values {
		if strings.Contains(series, "counted") {
			t.Errorf("a name is in a label: %s", series)
		}
	}
	if leads, there := scrape(t, secondAddress)["roster_leader"]; leads != 0 || !there {
		t.Error("the second replica does not report that it stands by")
	}

	harness.Must(t, first.Stop())
	if holder := c.Run(t, "get", "lease", "-n", adminv1.SystemNamespace, "roster-controller", "-o", "jsonpath={.spec.holderIdentity}"); holder != "" && harness.CountLog(second, "acquired lease") == 0 {
		t.Errorf("the Lease was not released: %s holds it", holder)
	}
	c.Onboard(t, dir, "after-handover", adminv1.UserSpec{})
	harness.Must(t, second.Stop())
}

func testUnrelatedSecrets(t *testing.T, c *harness.Cluster) {
	allocated := func() float64 {
		p, address := runObserved(t, c)
		defer p.Kill()
		return scrape(t, address)["go_memstats_alloc_bytes_total"] / (1 << 20)
	}
	before := allocated()
	var group errgroup.Group
	group.SetLimit(16)
	for i := range 8000 {
		group.Go(func() error {
			secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("other-", i)}, Data: map[string][]byte{"key": make([]byte, 1024)}}
			_, err := c.Kube.CoreV1().Secrets("default").Create(t.Context(), secret, metav1.CreateOptions{})
			return err
		})
	}
	harness.Must(t, group.Wait())
	// Reading them even once would allocate 8 MiB for their data alone.
	if after := allocated(); after > before+3 {
		t.Errorf("start-up allocated %.1f MiB before the Secrets and %.1f MiB after", before, after)
	}
}

func testStartUpErrors(t *testing.T, c *harness.Cluster) {
	path, err := controlplane.Build("roster")
	harness.Must(t, err)
	refuses := func(want string, args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), path, args...)
		cmd.Env = []string{"HOME=" + t.TempDir()}
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%v: want a failure that says %q, have %v: %s", args, want, err, out)
		}
	}
	write := func(config *rest.Config) string {
		file, err := c.WriteKubeconfig(config)
		harness.Must(t, err)
		return "--kubeconfig=" + file
	}
	admin := "--kubeconfig=" + c.Kubeconfig
	closed, err := controlplane.ReserveAddress()
	harness.Must(t, err)
	powerless, err := c.ConfigFor(t.Context(), "default", "default")
	harness.Must(t, err)

	refuses("pass --kubeconfig")
	refuses("no such file", "--kubeconfig="+filepath.Join(t.TempDir(), "absent"))
	refuses("cannot reach the cluster", admin, "--master=https://"+closed)
	refuses("does not accept these credentials", write(&rest.Config{Host: c.Config.Host, BearerToken: "wrong", TLSClientConfig: c.Config.TLSClientConfig}))
	refuses("no permission to watch users", write(powerless))
	refuses("--directory-namespace=roster-users", admin, "--directory-namespace=people")
	refuses("credentials in the log", admin, "-v=8")
	refuses("https://", admin, "--cluster-url=http://cluster.example")
	c.Run(t, "delete", "crd", "groups."+adminv1.GroupName)
	refuses("make install", admin)
}
