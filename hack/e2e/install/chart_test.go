//go:build tools

package install

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

const chart = "artifacts/chart"

// chartWithChangedCRD returns a copy of the chart whose User CRD has one more short name, "changed".
func chartWithChangedCRD(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(controlplane.Root(), chart))))
	changeCRD(t, dir)
	return dir
}

func changeCRD(t *testing.T, chart string) {
	t.Helper()
	crd := filepath.Join(chart, "files", "crds", "admin.kuberoster.io_users.yaml")
	write(t, crd, strings.Replace(read(t, crd), "    - ruser\n", "    - ruser\n    - changed\n", 1))
}

func (c *cluster) shortNames(t *testing.T) string {
	t.Helper()
	return c.Run(t, "get", "crd", "users.admin.kuberoster.io", "-o", "jsonpath={.spec.names.shortNames}")
}

func TestChartFromInstallToUninstall(t *testing.T) {
	t.Parallel()
	helm, c := tool(t, "helm"), emptyCluster(t)
	const people = "people"
	release := func(chart, users string) string {
		t.Helper()
		values := write(t, filepath.Join(t.TempDir(), "values.yaml"), `
directory: people
groups:
  developers:
    grants: [{name: look, clusterRole: view, namespaces: [web]}]
    remoteGrants: [{name: work, clusterRole: edit, namespaces: [web], clusters: ["staging-*"]}]
users:
  "007": {}
  alice: {nickname: "爱丽丝 {{ no }}", groups: [{name: developers, expiresAt: 2099-01-01T00:00:00Z}]}
`+users)
		return c.exec(t, helm, "upgrade", "--install", "roster", chart, "-n", system, "--create-namespace", "--set", "image="+image, "-f", values)
	}

	const labelHint = "kubectl label namespace roster-system"
	contains(t, release(chart, "  bob: {groups: [{name: developers}]}"), labelHint)
	contains(t, strings.Join(c.deployment(t, "roster-controller").Spec.Template.Spec.Containers[0].Args, " "), "--directory-namespace=people")
	c.absent(t, "-n", system, "serviceaccount", "roster-login")
	contains(t, c.Run(t, "get", "rgroup", "developers", "-n", people, "-o", "jsonpath={.spec.remoteGrants[0].clusters}"), "staging-*")
	controller := c.RunController(t, "--directory-namespace="+people)
	alice, bob, carol := c.viewsWeb(t, people, "alice"), c.viewsWeb(t, people, "bob"), c.onboard(t, people, "carol")
	contains(t, c.Run(t, "get", "ruser", "alice", "-n", people), "爱丽丝 {{ no }}")
	c.PatchUser(t, people, "007", `{"spec": {"isActive": false}}`)

	c.refuses(t, "set directory=people", helm, "upgrade", "roster", chart, "-n", system, "--set", "image="+image)
	if notes := release(chartWithChangedCRD(t), ""); strings.Contains(notes, labelHint) {
		t.Errorf("the notes ask for a label that is there:\n%s", notes)
	}
	contains(t, c.shortNames(t), "changed")
	c.absent(t, "-n", people, "ruser", "bob")
	c.WaitStatus(t, bob, harness.Pods("web"), http.StatusForbidden, http.StatusUnauthorized)
	if active := c.Run(t, "get", "ruser", "007", "-n", people, "-o", "jsonpath={.spec.isActive}"); active != "false" {
		t.Errorf("the upgrade undid a suspension: isActive is %s", active)
	}

	controller.Kill()
	c.exec(t, helm, "uninstall", "roster", "-n", system)
	c.absent(t, "-n", system, "deployment/roster-controller", "clusterrolebinding/roster-controller")
	c.Run(t, "get", "-n", people, "ruser/alice", "ruser/carol", "rgroup/developers", "resourcequota/no-pods")
	c.Run(t, "create", "clusterrolebinding", "editor", "--clusterrole=roster-editor", "--user=editor")
	c.refuses(t, `needs the verb "bind"`, "sh", "-c", `kubectl --as=editor -n people patch ruser alice --type=merge -p '{"spec": {"isAdmin": true}}'`)

	// A token is tied to its ServiceAccount's UID, so these are the very accounts of the first install.
	release(chart, "")
	c.RunController(t, "--directory-namespace="+people)
	c.onboard(t, people, "dave")
	for _, token := range []string{alice, carol} {
		harness.Must(t, c.Gets(t.Context(), token, harness.Pods("web"), http.StatusOK)())
	}

	c.exec(t, "make", "uninstall", "CONFIRM=yes")
	c.absent(t, "namespace", people, system)
}

func TestChartOptions(t *testing.T) {
	t.Parallel()
	helm, c := tool(t, "helm"), emptyCluster(t)
	install := []string{"install", "roster", chart, "-n", system, "--create-namespace", "--set", "image=" + image}
	const login = "login.enabled=true,login.url=https://login.example.com,clusterURL=https://k8s.example.com,"

	for values, reason := range map[string]string{
		"image=":                                                          "set image",
		"contoller.replicas=1":                                            "contoller",
		"directory=kube-system":                                           "directory",
		"users.Alice.isAdmin=true":                                        "Alice",
		"users.alice.expiresat=2030":                                      "expiresat",
		"users.alice.expiresAt=2030-01-01":                                "expiresAt",
		"users.alice.password=hunter2":                                    "password",
		"groups.g.remoteGrants[0].name=work":                              "clusters",
		"groups.g.grants[0].namespace=web":                                "namespace",
		login + "login.replicas=1":                                        "exactly one of login.tlsSecret and login.insecureHTTP",
		login + "login.tlsSecret=a,login.insecureHTTP=true":               "exactly one of",
		login + "login.tlsSecret=a,clusterURL=":                           "needs clusterURL",
		login + "login.insecureHTTP=true,login.ingress.enabled=true":      "trustedProxies",
		login + "login.insecureHTTP=true,login.service.type=LoadBalancer": "in the clear",
	} {
		c.refuses(t, reason, helm, "template", "roster", chart, "-n", system, "--kube-version=1.30.0", "--set", "image="+image, "--set", values)
	}
	c.refuses(t, "as the release roster", helm, "template", "other", chart, "-n", system, "--kube-version=1.30.0", "--set", "image="+image)

	const everything = "hack/e2e/install/testdata/everything.yaml"
	c.Run(t, "apply", "-f", "hack/e2e/install/testdata/monitoring-crds.yaml")
	c.Run(t, "wait", "--for=condition=Established", "crd", "--all")
	c.exec(t, helm, append(install, "-f", everything)...)
	for _, name := range []string{"roster-controller", "roster-login"} {
		pod := c.deployment(t, name).Spec.Template.Spec
		if len(pod.ImagePullSecrets) != 1 || len(pod.Tolerations) != 1 || pod.NodeSelector["pool"] != "system" {
			t.Errorf("%s lacks a setting of %s: %+v", name, everything, pod)
		}
	}
	contains(t, c.Run(t, "get", "-n", system, "-o", "yaml", "ingress/roster-login", "networkpolicy/roster-login", "pdb/roster-login", "deployment/roster-login"),
		"host: login.example.com", "secretName: login-tls", "mountPath: /cluster-ca", "kubernetes.io/metadata.name: ingress")
	contains(t, c.Run(t, "get", "-n", system, "-o", "yaml", "deployment/roster-controller"), "--name-hold=1m", "--cluster-ca-file=/cluster-ca/ca.crt", "mountPath: /cluster-ca")
	contains(t, c.Run(t, "get", "-n", system, "-o", "yaml", "-l", "release=prometheus", "servicemonitors,prometheusrules,configmaps"),
		"port: metrics", "alert: RosterNoLeader", "{{ $labels.loop }}", `"uid": "roster"`)
}
