// Package install tests each way to install Roster, on an empty control plane of its own. There are no
// nodes, so the tests run the programs that a Deployment names, as the ServiceAccount that it names.
package install

import (
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const (
	image     = "localhost/roster:1.10"
	system    = adminv1.SystemNamespace
	directory = harness.Directory
)

type cluster struct {
	*harness.Cluster
	// env is added to the environment of every command.
	env []string
}

// emptyCluster starts a control plane with a namespace "web" and nothing of Roster's.
func emptyCluster(t *testing.T) *cluster {
	t.Helper()
	cp, err := controlplane.Start(t.Context(), controlplane.Options{})
	harness.Must(t, err)
	t.Cleanup(cp.Stop)
	c := &cluster{Cluster: &harness.Cluster{ControlPlane: cp}}
	c.Namespace(t, "web", nil)
	return c
}

// try runs a program against the cluster, at the top of the checkout, and returns all that it printed.
func (c *cluster) try(t *testing.T, program string, args ...string) (string, error) {
	cmd := c.Command(t.Context(), program, args...)
	cmd.Env = append(cmd.Env, "MAKEFLAGS=")
	cmd.Env = append(cmd.Env, c.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (c *cluster) exec(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := c.try(t, program, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return out
}

// refuses checks that a program fails, and for the right reason.
func (c *cluster) refuses(t *testing.T, reason, program string, args ...string) {
	t.Helper()
	out, err := c.try(t, program, args...)
	if err == nil {
		t.Errorf("%s %s succeeded", program, strings.Join(args, " "))
	}
	contains(t, out, reason)
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

// absent checks that "kubectl get" finds nothing.
func (c *cluster) absent(t *testing.T, args ...string) {
	t.Helper()
	if out := c.Run(t, append([]string{"get", "--ignore-not-found", "-o", "name"}, args...)...); out != "" {
		t.Errorf("still there:\n%s", out)
	}
}

// deployment returns a Deployment, after checking its image and that the restricted level admits its pod.
func (c *cluster) deployment(t *testing.T, name string) *appsv1.Deployment {
	t.Helper()
	deployment, err := c.Kube.AppsV1().Deployments(system).Get(t.Context(), name, metav1.GetOptions{})
	harness.Must(t, err)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: deployment.Spec.Template.Spec}
	if got := pod.Spec.Containers[0].Image; got != image {
		t.Errorf("%s has the image %s, want %s", name, got, image)
	}
	c.Run(t, "label", "--overwrite", "namespace", system, "pod-security.kubernetes.io/enforce=restricted")
	_, err = c.Kube.CoreV1().Pods(system).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	harness.Must(t, err)
	return deployment
}

// viewsWeb waits until a User is Ready, proves that it can view "web" and no more, and returns its token.
func (c *cluster) viewsWeb(t *testing.T, namespace, name string) string {
	t.Helper()
	c.WaitReady(t, namespace, name)
	token := c.Mint(t, namespace, name)
	c.WaitStatus(t, token, harness.Pods("web"), http.StatusOK)
	c.WaitStatus(t, token, harness.Secrets("web"), http.StatusForbidden)
	return token
}

// onboard creates a User who may view "web" and proves it.
func (c *cluster) onboard(t *testing.T, namespace, name string) string {
	t.Helper()
	c.CreateUser(t, namespace, name, adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("view", "web")}})
	return c.viewsWeb(t, namespace, name)
}
