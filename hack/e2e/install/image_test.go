//go:build tools

package install

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// pod is a Deployment's container, run from the image's files as a kubelet would run it.
type pod struct {
	*controlplane.Process
	// addresses has the loopback address that stands for each named port.
	addresses map[string]string
	client    *http.Client
}

func TestImageRunsAsThePodsThatTheChartDescribes(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Fatal("this test needs root, to mount the image read-only and to become its user")
	}
	tool(t, "buildah")
	helm, c, dir := tool(t, "helm"), emptyCluster(t), t.TempDir()
	c.exec(t, "hack/e2e/install/testdata/build-image.sh", image, dir)
	root := filepath.Join(dir, "root")

	var built struct {
		OCIv1 struct {
			Config struct {
				User       string
				Entrypoint []string
			}
		}
	}
	harness.Must(t, json.Unmarshal([]byte(read(t, dir, "image.json")), &built))
	if config := built.OCIv1.Config; config.User != imageUser || !slices.Equal(config.Entrypoint, []string{"/roster"}) {
		t.Errorf("the image's configuration is %+v", config)
	}
	if files := strings.Fields(c.exec(t, "ls", "-A", root)); !slices.Equal(files, []string{"LICENSE", "etc", "roster", "roster-login"}) {
		t.Errorf("the image holds %v", files)
	}
	for _, program := range []string{"roster", "roster-login"} {
		contains(t, c.exec(t, filepath.Join(root, program), "--version"), "v1.2.3")
	}

	c.exec(t, helm, "install", "roster", chart, "-n", system, "--create-namespace", "--set", "image="+image, "--set",
		"clusterURL="+c.Config.Host+",login.enabled=true,login.url=https://login.example.com,login.tlsSecret=tls")
	controller := c.runPod(t, root, "roster-controller")
	c.onboard(t, directory, "alice")
	// A second replica must become ready too, or a rollout would never finish.
	standby := c.runPod(t, root, "roster-controller")
	c.runPod(t, root, "roster-login")

	metrics, err := controller.get("http", "metrics", "/metrics")
	harness.Must(t, err)
	standbyMetrics, err := standby.get("http", "metrics", "/metrics")
	harness.Must(t, err)
	contains(t, metrics, "\nroster_leader 1\n")
	contains(t, standbyMetrics, "\nroster_leader 0\n")
	files := filepath.Join(controlplane.Root(), chart, "files")
	queries := read(t, files, "alerts.yaml") + read(t, files, "dashboard.json")
	if !json.Valid([]byte(read(t, files, "dashboard.json"))) {
		t.Error("the dashboard is not JSON")
	}
	// Only a hub has these, so e2e/clusters checks them.
	perMember := []string{"roster_member_reachable", "roster_member_behind_seconds", "roster_member_credential_seconds"}
	for _, name := range regexp.MustCompile(`\b(roster|workqueue|rest_client)_\w+`).FindAllString(queries, -1) {
		if !slices.Contains(perMember, name) && !regexp.MustCompile(`(?m)^`+name+`[ {]`).MatchString(metrics) {
			t.Errorf("an alert or the dashboard uses %s, which the controller does not export", name)
		}
	}
	harness.Must(t, controller.Stop())
}

// imageUser is who a pod runs as, since the chart leaves that to the image.
const imageUser = "65532:65532"

// runPod starts a Deployment's container and waits until both of its probes pass.
func (c *cluster) runPod(t *testing.T, imageRoot, name string) *pod {
	t.Helper()
	spec := c.deployment(t, name).Spec.Template.Spec
	container, root := spec.Containers[0], filepath.Join(t.TempDir(), "root")
	c.exec(t, "cp", "-al", imageRoot, root)
	harness.Must(t, os.Chmod(root, 0o755))

	account := filepath.Join(root, "var/run/secrets/kubernetes.io/serviceaccount")
	write(t, filepath.Join(account, "token"), c.Mint(t, system, spec.ServiceAccountName))
	write(t, filepath.Join(account, "ca.crt"), string(c.Config.CAData))
	write(t, filepath.Join(account, "namespace"), system)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	harness.Must(t, err)
	for _, mount := range container.VolumeMounts {
		write(t, filepath.Join(root, mount.MountPath, corev1.TLSCertKey), string(certificate))
		write(t, filepath.Join(root, mount.MountPath, corev1.TLSPrivateKeyKey), string(key))
	}
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(certificate)

	p := &pod{addresses: map[string]string{}, client: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}}}}
	for _, port := range container.Ports {
		i := slices.IndexFunc(container.Args, func(arg string) bool { return strings.HasSuffix(arg, fmt.Sprintf("=:%d", port.ContainerPort)) })
		if i < 0 {
			t.Fatalf("no flag of %s listens on the port %s", name, port.Name)
		}
		p.addresses[port.Name], err = controlplane.ReserveAddress()
		harness.Must(t, err)
		flag, _, _ := strings.Cut(container.Args[i], "=")
		container.Args[i] = flag + "=" + p.addresses[port.Name]
	}

	host, port, err := net.SplitHostPort(strings.TrimPrefix(c.Config.Host, "https://"))
	harness.Must(t, err)
	cmd := exec.Command("unshare", slices.Concat([]string{"--mount", "testdata/run-image.sh", root, imageUser}, container.Command, container.Args)...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port}
	p.Process, err = controlplane.StartProcess(cmd, root+".log")
	harness.Must(t, err)
	t.Cleanup(p.Kill)

	for _, probe := range []*corev1.HTTPGetAction{container.LivenessProbe.HTTPGet, container.ReadinessProbe.HTTPGet} {
		harness.Eventually(t, func() error {
			if _, err := p.get(string(probe.Scheme), probe.Port.StrVal, probe.Path); err != nil {
				return fmt.Errorf("%w\n%s", err, p.Tail())
			}
			return nil
		})
	}
	proc := fmt.Sprint("/proc/", p.Pid())
	contains(t, read(t, proc, "status"), "Uid:\t65532\t65532", "CapEff:\t0000000000000000")
	contains(t, read(t, proc, "mountinfo"), " / ro,")
	return p
}

func (p *pod) get(scheme, port, path string) (string, error) {
	response, err := p.client.Get(scheme + "://" + p.addresses[port] + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("GET %s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}
