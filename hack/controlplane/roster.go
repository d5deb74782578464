package controlplane

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
)

// ControllerAccount is the shipped ServiceAccount of the controller, in adminv1.SystemNamespace.
const ControllerAccount = "roster-controller"

// Install applies artifacts/install and waits until the API server enforces the admission policy.
func (c *ControlPlane) Install(ctx context.Context) error {
	if _, err := c.Kubectl(ctx, "", "apply", "-k", "artifacts/install"); err != nil {
		return err
	}
	// An impersonated superuser group would pass the policy, so the probe gets a role of its own.
	const probe = "install-probe"
	if _, err := c.Kubectl(ctx, "", "create", "clusterrolebinding", probe, "--clusterrole=roster-editor", "--user="+probe); err != nil {
		return err
	}
	config := rest.CopyConfig(c.Config)
	config.Impersonate.UserName = probe
	client, err := versioned.NewForConfig(config)
	if err != nil {
		return err
	}
	var last error
	if err := await(ctx, "the admission policy", c.apiServer, func(ctx context.Context) bool {
		group := &adminv1.Group{ObjectMeta: metav1.ObjectMeta{Name: probe}}
		_, last = client.AdminV1().Groups(adminv1.DefaultDirectory).Create(ctx, group, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if last == nil || !strings.Contains(last.Error(), `"bind"`) {
			return false
		}
		_, last = client.AdminV1().Users(adminv1.DefaultDirectory).List(ctx, metav1.ListOptions{Limit: 1})
		return last == nil
	}); err != nil {
		return fmt.Errorf("%w\nlast answer: %w", err, last)
	}
	return c.Kube.RbacV1().ClusterRoleBindings().Delete(ctx, probe, metav1.DeleteOptions{})
}

var controllerPath = sync.OnceValues(func() (string, error) { return Build("roster") })

// StartController runs the controller as its shipped ServiceAccount. A later --kubeconfig wins.
func (c *ControlPlane) StartController(ctx context.Context, flags ...string) (*Process, error) {
	path, err := controllerPath()
	if err != nil {
		return nil, err
	}
	config, err := c.ConfigFor(ctx, adminv1.SystemNamespace, ControllerAccount)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := c.WriteKubeconfig(config)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, append([]string{"--kubeconfig=" + kubeconfig}, flags...)...)
	return StartProcess(cmd, filepath.Join(filepath.Dir(kubeconfig), "controller.log"))
}
