//go:build tools

package install

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
)

// python returns the interpreter that has kcl-lib.
func (c *cluster) python(t *testing.T) string {
	t.Helper()
	return tool(t, filepath.Join(strings.TrimSpace(c.exec(t, "hack/install-tools.sh", "--dir")), "kcl", "bin", "python"))
}

func TestKCLInstallsDevAndProd(t *testing.T) {
	t.Parallel()
	c := emptyCluster(t)
	python := c.python(t)
	main := []string{"hack/kcl.py", "artifacts/kcl/main.k"}
	apply := func(options ...string) {
		t.Helper()
		c.Apply(t, c.exec(t, python, append(main, options...)...))
	}
	wantReplicas := func(want int32) {
		t.Helper()
		if got := *c.deployment(t, "roster-controller").Spec.Replicas; got != want {
			t.Errorf("%d replicas, want %d", got, want)
		}
	}
	c.refuses(t, "-D image=", python, main...)
	c.refuses(t, "dev or prod", python, append(main, "-D", "image="+image, "-D", "env=production")...)

	apply("-D", "image="+image, "-D", "part=install")
	c.Run(t, "wait", "--for=condition=Established", "crd", "--all")
	apply("-D", "image="+image, "-Y", "artifacts/kcl/kcl.yaml")
	wantReplicas(1)
	c.RunController(t)
	c.WaitReady(t, directory, "alice")
	alice := c.Mint(t, directory, "alice")
	c.WaitStatus(t, alice, harness.Secrets(c.Namespace(t, "web-dev", nil)), http.StatusOK)
	c.WaitStatus(t, alice, harness.Pods("web"), http.StatusForbidden)

	apply("-D", "image="+image, "-D", "env=prod")
	wantReplicas(2)
	c.WaitStatus(t, alice, harness.Secrets("web-dev"), http.StatusForbidden)
	c.viewsWeb(t, directory, "alice")
	c.WaitStatus(t, c.Mint(t, directory, "bob"), harness.Secrets("web"), http.StatusOK)

	apply("-Y", write(t, filepath.Join(t.TempDir(), "kcl.yaml"), "kcl_options: [{key: image, value: '"+image+"'}, {key: replicas, value: 3}]"))
	wantReplicas(3)

	// Having passed through KCL's YAML reader and writer, the manifests are unchanged.
	apply("-D", "image=roster:unset", "-D", "env=prod")
	c.Run(t, "diff", "-f", "artifacts/kcl/install/manifests.yaml")
}

func TestKCLAgreesWithTheAPIServer(t *testing.T) {
	t.Parallel()
	c := &cluster{Cluster: harness.New(t, controlplane.Options{})}
	python, module := c.python(t), t.TempDir()
	harness.Must(t, os.CopyFS(module, os.DirFS(filepath.Join(controlplane.Root(), "artifacts", "kcl"))))

	named := func(kind, name, spec string) string {
		return fmt.Sprintf("{apiVersion: admin.kuberoster.io/v1, kind: %s, metadata: {name: %q, namespace: %s}, spec: {%s}}", kind, name, directory, spec)
	}
	user := func(spec string) string { return named("User", "alice", spec) }
	group := func(spec string) string { return named("Group", "team", spec) }
	grant := func(fields string) string { return user("grants: [{name: g, " + fields + "}]") }
	remote := func(fields string) string { return group("remoteGrants: [{name: g, " + fields + "}]") }
	selector := func(terms string) string { return grant("role: r, namespaceSelector: {" + terms + "}") }
	until := func(time string) string { return user(fmt.Sprintf("expiresAt: %q", time)) }
	namespaces := func(n int) string { return grant("role: r, namespaces: [" + strings.Repeat("a,", n) + "]") }

	for valid, objects := range map[bool][]string{
		true: {
			user(""), named("User", "a.b-c", ""), named("User", strings.Repeat("a", 253), ""),
			user("nickname: " + strings.Repeat("爱", 256)), user("tel: '+86 138', isAdmin: true, isActive: false, email: ''"),
			user("password: {secretKeyRef: {name: s, key: k}}"), user("kubeconfigSecret: {name: s, expirationSeconds: 600}"),
			user("groups: [{name: a}, {name: b}], grants: []"),
			until("2028-02-29T23:59:59Z"), until("2030-01-01T00:00:00.123+08:00"),
			grant("clusterRole: 'system:view', clusterWide: true"), grant("role: r, namespaces: ['*', 'a-*'], clusterWide: false"), namespaces(64),
			selector("matchLabels: {example.com/team: ''}"), selector("matchExpressions: [{key: a, operator: Exists}]"),
			selector("matchLabels: {a: b}, matchExpressions: [{key: a, operator: NotIn, values: [c]}]"),
			group("externalSubjects: [{kind: User, name: a}, {kind: Group, name: a}]"),
			remote("role: r, namespaces: [a], clusters: [prod, 'staging-*']"),
		},
		false: {
			named("User", "Alice", ""), named("User", "a_b", ""), named("User", strings.Repeat("a", 254), ""),
			user("nickname: " + strings.Repeat("爱", 257)), user("tel: 138"), user("isAdmin: 'true'"), user("expiresat: '2030-01-01T00:00:00Z'"),
			user("password: hunter2"), user("password: {}"), user("password: {secretKeyRef: {name: s}}"),
			user("kubeconfigSecret: {name: s, expirationSeconds: 599}"), user("kubeconfigSecret: {name: s, expirationSeconds: 0}"),
			user("kubeconfigSecret: {name: s, expirationSeconds: 31536001}"), user("groups: [{name: a}, {name: a}]"), user("groups: [a]"),
			until(""), until("2030-01-01"), until("2030-02-29T00:00:00Z"), until("2030-01-01T24:00:00Z"), until("2030-01-01T00:00:60Z"),
			until("2030-01-01t00:00:00z"), until("0001-01-01T00:00:00Z"),
			grant("namespaces: [a]"), grant("role: r"), grant("role: r, clusterRole: c, namespaces: [a]"), grant("role: '', namespaces: [a]"),
			grant("role: a/b, namespaces: [a]"), grant("role: r, clusterWide: true"), grant("clusterRole: c, clusterWide: false"),
			grant("clusterRole: c, clusterWide: true, namespaces: [a]"), grant("role: r, namespaces: [A]"), grant(`role: r, namespaces: ["a\n"]`),
			grant("role: r, namespaces: [a], namespaceSelector: {matchLabels: {a: b}}"), grant("role: r, namespaces: [a], expires: never"),
			namespaces(0), namespaces(65),
			selector(""), selector("matchLabels: {}"), selector("matchLabels: {'a b': c}"), selector("matchLabels: {a: 'b c'}"),
			selector("matchExpressions: [{key: a, operator: DoesNotExist}]"), selector("matchExpressions: [{key: a, operator: In}]"),
			selector("matchExpressions: [{key: a, operator: Exists, values: [b]}]"), selector("matchLabels: {a: b}, matchExpressions: [{key: a, operator: Gt}]"),
			group("externalSubjects: [{kind: Group, name: 'system:masters'}]"), group("externalSubjects: [{kind: ServiceAccount, name: a}]"),
			group("externalSubjects: [{kind: User, name: ''}]"), group("externalSubjects: [{kind: User, name: a}, {kind: User, name: a}]"),
			remote("role: r, namespaces: [a]"), remote("role: r, namespaces: [a], clusters: []"), remote("role: r, namespaces: [a], clusters: [Prod]"),
			remote("role: r, clusters: [prod]"), remote("role: r, clusterWide: true, clusters: [prod]"), grant("role: r, namespaces: [a], clusters: [prod]"),
		},
	} {
		for _, object := range objects {
			data, err := yaml.YAMLToJSON([]byte(object))
			harness.Must(t, err)
			kind, plural := "User", "users"
			if strings.Contains(object, "v1, kind: Group") {
				kind, plural = "Group", "groups"
			}
			// Strict, as kubectl is.
			err = c.Roster.AdminV1().RESTClient().Post().Namespace(directory).Resource(plural).
				Param("dryRun", "All").Param("fieldValidation", "Strict").Body(data).Do(t.Context()).Error()
			if (err == nil) != valid {
				t.Errorf("%s: want valid=%t, the API server says %v", object, valid, err)
			}
			literal := strings.NewReplacer(":true", ":True", ":false", ":False").Replace(string(data))
			program := write(t, filepath.Join(module, "case.k"), "import api\nobject = api."+kind+" "+literal+"\n")
			if out, err := c.try(t, python, "hack/kcl.py", program); (err == nil) != valid || strings.Contains(out, "InvalidSyntax") {
				t.Errorf("%s: want valid=%t, KCL says:\n%s", object, valid, out)
			}
		}
	}
}
