package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"
)

// Command returns a command that runs at the top of the checkout with this cluster's kubectl first on
// its PATH, the administrator's kubeconfig, and a cache of its own.
func (c *ControlPlane) Command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = Root()
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+c.path("cache"), "KUBERC=off", "PATH="+c.Path())
	return cmd
}

// Path returns a PATH that starts with kubectl and the programs from Build.
func (c *ControlPlane) Path() string {
	return strings.Join([]string{c.Tools, filepath.Join(Root(), "bin", "dev"), os.Getenv("PATH")}, string(os.PathListSeparator))
}

// Kubectl runs kubectl as the administrator and returns all that it printed.
func (c *ControlPlane) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := c.Command(ctx, filepath.Join(c.Tools, "kubectl"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// Token returns a day's token for a ServiceAccount.
func (c *ControlPlane) Token(ctx context.Context, namespace, name string) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](86400)}}
	request, err := c.Kube.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return request.Status.Token, nil
}

// ConfigFor returns a client configuration that acts as a ServiceAccount.
func (c *ControlPlane) ConfigFor(ctx context.Context, namespace, name string) (*rest.Config, error) {
	token, err := c.Token(ctx, namespace, name)
	config := rest.CopyConfig(c.Config)
	config.BearerToken, config.WarningHandler = token, rest.NoWarnings{}
	return config, err
}

// WriteKubeconfig writes a configuration's server, CA and token to a new file and returns its path.
func (c *ControlPlane) WriteKubeconfig(config *rest.Config) (string, error) {
	dir, err := os.MkdirTemp(c.Dir, "client-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"dev": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"dev": {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"dev": {Cluster: "dev", AuthInfo: "dev"}},
		CurrentContext: "dev",
	}, path)
}

// stockRolesFilled reports whether aggregation has carried view's rules through edit into admin.
func (c *ControlPlane) stockRolesFilled(ctx context.Context) bool {
	role, err := c.Kube.RbacV1().ClusterRoles().Get(ctx, "admin", metav1.GetOptions{})
	return err == nil && slices.ContainsFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, "pods/log")
	})
}
