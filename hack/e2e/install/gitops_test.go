//go:build tools

package install

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// documented returns the first manifest of a kind on the GitOps page.
func documented(t *testing.T, kind string) []byte {
	t.Helper()
	page := read(t, controlplane.Root(), "docs", "gitops.md")
	manifest := regexp.MustCompile("(?s)\nkind: " + kind + "\n.*?\n(---|```)").FindStringSubmatch(page)
	if manifest == nil {
		t.Fatalf("docs/gitops.md has no %s", kind)
	}
	return []byte(strings.TrimSuffix(manifest[0], manifest[1]))
}

// kustomizePlugin returns a folder with a Helm plugin that labels everything through kustomize, as Flux does.
func kustomizePlugin(t *testing.T) string {
	t.Helper()
	plugins := t.TempDir()
	dir := filepath.Join(plugins, "label")
	write(t, filepath.Join(dir, "kustomization.yaml"), "{resources: [all.yaml], labels: [{pairs: {post: rendered}}]}")
	harness.Must(t, os.Chmod(write(t, filepath.Join(dir, "run"), "#!/bin/sh\ncd "+dir+" && cat >all.yaml && kubectl kustomize\n"), 0o755))
	write(t, filepath.Join(dir, "plugin.yaml"), `{apiVersion: v1, type: postrenderer/v1, name: label, version: 0.1.0, runtime: subprocess,
  runtimeConfig: {platformCommand: [{command: `+filepath.Join(dir, "run")+`}]}}`)
	return plugins
}

func TestChartUnderFlux(t *testing.T) {
	t.Parallel()
	helm, c := tool(t, "helm"), emptyCluster(t)
	c.env = []string{"HELM_PLUGINS=" + kustomizePlugin(t)}
	release := func(users string) {
		t.Helper()
		values := write(t, filepath.Join(t.TempDir(), "values.yaml"), `
groups: {developers: {grants: [{name: look, clusterRole: view, namespaces: [web]}]}}
users:
  alice: {groups: [{name: developers}]}
  away: {isActive: false}
  gone: {expiresAt: "2020-01-01T00:00:00Z"}
`+users)
		c.exec(t, helm, "upgrade", "--install", "roster", chart, "-n", system, "--create-namespace", "--post-renderer=label", "--set", "image="+image, "-f", values)
	}
	release("  bob: {}")
	contains(t, c.Run(t, "get", "ruser", "-n", directory, "-l", "post=rendered"), "alice", "bob")
	controller := c.RunController(t)
	alice := c.viewsWeb(t, directory, "alice")
	c.WaitCondition(t, directory, "away", adminv1.ConditionReady, adminv1.ReasonInactive)
	c.WaitCondition(t, directory, "gone", adminv1.ConditionReady, adminv1.ReasonExpired)
	release("")
	c.absent(t, "-n", directory, "ruser", "bob")

	controller.Kill()
	healthy := healthCheck(t, c)
	if !healthy("alice") || !healthy("away") || !healthy("gone") {
		t.Error("the documented health check fails for a User that is as declared")
	}
	c.PatchUser(t, directory, "away", `{"spec": {"nickname": "not seen by the controller"}}`)
	if healthy("away") {
		t.Error("the documented health check passes for a change that has not been carried out")
	}

	c.exec(t, helm, "uninstall", "roster", "-n", system)
	c.absent(t, "-n", system, "deployment/roster-controller")
	c.Run(t, "get", "-n", directory, "ruser/alice", "rgroup/developers")
	harness.Must(t, c.Gets(t.Context(), alice, harness.Pods("web"), http.StatusOK)())
}

// healthCheck evaluates the page's expression on a User, with the object's fields as variables.
func healthCheck(t *testing.T, c *cluster) func(name string) bool {
	t.Helper()
	var kustomization struct {
		Spec struct{ HealthCheckExprs []struct{ Current string } }
	}
	harness.Must(t, yaml.Unmarshal(documented(t, "Kustomization"), &kustomization))
	env, err := cel.NewEnv()
	harness.Must(t, err)
	parsed, issues := env.Parse(kustomization.Spec.HealthCheckExprs[0].Current)
	harness.Must(t, issues.Err())
	program, err := env.Program(parsed)
	harness.Must(t, err)
	return func(name string) bool {
		var user map[string]any
		harness.Must(t, yaml.Unmarshal([]byte(c.Run(t, "get", "ruser", name, "-n", directory, "-o", "json")), &user))
		result, _, err := program.Eval(user)
		harness.Must(t, err)
		return result.Value() == true
	}
}

func TestChartAsArgoCDRendersIt(t *testing.T) {
	t.Parallel()
	var application struct {
		Spec struct {
			Destination struct{ Namespace string }
			Source      struct {
				Helm struct {
					ReleaseName  string
					SkipCrds     bool
					ValuesObject map[string]any
				}
			}
		}
	}
	harness.Must(t, yaml.Unmarshal(documented(t, "Application"), &application))
	settings := application.Spec.Source.Helm
	values, err := yaml.Marshal(settings.ValuesObject)
	harness.Must(t, err)
	args := []string{
		"template", settings.ReleaseName, chart, "-n", application.Spec.Destination.Namespace, "--kube-version=1.30.0",
		"-f", write(t, filepath.Join(t.TempDir(), "values.yaml"), string(values)),
	}
	if !settings.SkipCrds {
		args = append(args, "--include-crds")
	}
	rendered := emptyCluster(t).exec(t, tool(t, "helm"), args...)
	if count := strings.Count(rendered, "\n  name: "+adminv1.UserCRD+"\n"); count != 1 {
		t.Errorf("the User CRD is rendered %d times", count)
	}
	// OpenShift refuses a pod that chooses its user.
	if strings.Contains(rendered, "runAsUser") || !strings.Contains(rendered, "runAsNonRoot: true") {
		t.Error("the pods must be non-root without naming a user")
	}
}
