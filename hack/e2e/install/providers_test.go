//go:build tools

package install

import (
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/pkg/login/provider"
)

// TestChartProviders lays out the pod's volumes as a kubelet would, and loads the list as the service does.
func TestChartProviders(t *testing.T) {
	t.Parallel()
	helm, c := tool(t, "helm"), emptyCluster(t)
	values := []string{"roster", chart, "-n", system, "--set", "image=" + image, "-f", "hack/e2e/install/testdata/everything.yaml",
		"--set", "monitoring.serviceMonitor=false,monitoring.alerts=false,networkPolicy.providerPorts={3128}"}
	for value, reason := range map[string]string{"login.providers[0].issuer=http://sso": "issuer", "login.providers[2].clientID=a": "clientID", "login.providers[1].kind=OIDC": "issuer"} {
		c.refuses(t, reason, helm, append(append([]string{"template", "--kube-version=1.30.0"}, values...), "--set", value)...)
	}
	c.exec(t, helm, append([]string{"install", "--create-namespace"}, values...)...)

	pod, root := c.deployment(t, "roster-login").Spec.Template, t.TempDir()
	contains(t, strings.Join(pod.Spec.Containers[0].Args, " "), "--providers=/providers/providers.yaml", "--passwords=false", "--ca-file=/ca/ca.crt", "--plugin-url=https://tools")
	volumes := map[string]corev1.Volume{}
	for _, volume := range pod.Spec.Volumes {
		volumes[volume.Name] = volume
	}
	for _, mount := range pod.Spec.Containers[0].VolumeMounts {
		switch volume, dir := volumes[mount.Name], filepath.Join(root, mount.MountPath); {
		case volume.Secret != nil:
			write(t, filepath.Join(dir, "clientSecret"), volume.Secret.SecretName)
		case volume.ConfigMap != nil:
			write(t, filepath.Join(dir, "ca.crt"), string(c.Config.CAData))
		default:
			item := volume.DownwardAPI.Items[0]
			list := pod.Annotations[strings.Split(item.FieldRef.FieldPath, "'")[1]]
			write(t, filepath.Join(dir, item.Path), strings.ReplaceAll(list, `File":"`, `File":"`+root))
		}
	}
	providers, err := provider.Load(filepath.Join(root, "providers", "providers.yaml"))
	harness.Must(t, err)
	if len(providers) != 3 || providers[0].CAFile == "" || read(t, providers[1].ClientSecretFile) != "github-login" {
		t.Errorf("have %+v", providers)
	}
	if ports := c.Run(t, "get", "-n", system, "networkpolicy/roster-login", "-o", "jsonpath={.spec.egress[0].ports[*].port}"); !strings.HasSuffix(ports, " 443 6443 8443 9443 3128") {
		t.Errorf("the service may reach providers at %q", ports)
	}
}
