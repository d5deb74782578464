// Package controlplane runs a real etcd, kube-apiserver and kube-controller-manager on loopback for
// the demo, the end-to-end tests and the benchmark. It never touches the user's own kubeconfig.
package controlplane

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
)

// EnvBinaries names a folder with the kube-apiserver and kube-controller-manager of another release.
const EnvBinaries = "ROSTER_KUBE_BIN"

// Options change a control plane from the usual.
type Options struct {
	// APIServerFlags are added to kube-apiserver's own.
	APIServerFlags []string
	// Servers, if set, is a folder like the one that EnvBinaries names, for this control plane alone.
	Servers string
	// Sync makes etcd wait for the disk at each write, as a real cluster's does.
	Sync bool
}

// ControlPlane is a running cluster with no nodes.
type ControlPlane struct {
	// Dir holds its data and logs until Stop.
	Dir string
	// Kubeconfig is the path of an administrator's kubeconfig; Config, Kube and Roster use the same.
	Kubeconfig string
	Config     *rest.Config
	Kube       kubernetes.Interface
	Roster     versioned.Interface
	// EtcdURL is where etcd serves clients.
	EtcdURL string
	// Tools is a folder with kubectl.
	Tools string

	servers                  string
	apiServerFlags           []string
	etcd, apiServer, manager *Process
}

// Start runs a new control plane and waits until it is ready.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	tools, err := Binaries()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "roster-cluster-")
	if err != nil {
		return nil, err
	}
	c := &ControlPlane{Dir: dir, Tools: tools, servers: cmp.Or(options.Servers, os.Getenv(EnvBinaries), tools)}
	if err := c.start(ctx, options); err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

func (c *ControlPlane) start(ctx context.Context, options Options) error {
	var addresses [3]string
	for i := range addresses {
		var err error
		if addresses[i], err = ReserveAddress(); err != nil {
			return err
		}
	}
	c.EtcdURL = "http://" + addresses[0]
	peerURL := "http://" + addresses[1]
	host, port, err := net.SplitHostPort(addresses[2])
	if err != nil {
		return err
	}
	if err := c.writeCredentials(host, "https://"+addresses[2]); err != nil {
		return err
	}

	// Always our own etcd: those packaged with older releases cannot serve streaming lists.
	c.etcd, err = c.run(c.Tools, "etcd", "--data-dir="+c.path("etcd"), fmt.Sprint("--unsafe-no-fsync=", !options.Sync), "--log-level=warn",
		"--listen-client-urls="+c.EtcdURL, "--advertise-client-urls="+c.EtcdURL, "--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL)
	if err != nil {
		return err
	}
	c.apiServerFlags = append([]string{
		"--etcd-servers=" + c.EtcdURL, "--bind-address=" + host, "--advertise-address=" + host, "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16", "--authorization-mode=RBAC",
		"--tls-cert-file=" + c.path("tls.crt"), "--tls-private-key-file=" + c.path("tls.key"), "--token-auth-file=" + c.path("tokens.csv"),
		"--service-account-issuer=https://kubernetes.default.svc", "--service-account-key-file=" + c.path("sa.key"),
		"--service-account-signing-key-file=" + c.path("sa.key"),
	}, options.APIServerFlags...)
	if err := c.startAPIServer(ctx); err != nil {
		return err
	}
	return c.RestartControllerManager(ctx)
}

func (c *ControlPlane) writeCredentials(host, server string) error {
	certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, []string{"localhost"})
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	token := rand.Text()
	if err := errors.Join(
		os.WriteFile(c.path("tls.crt"), certificate, 0o600),
		os.WriteFile(c.path("tls.key"), key, 0o600),
		os.WriteFile(c.path("sa.key"), signingKey, 0o600),
		os.WriteFile(c.path("tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600),
	); err != nil {
		return err
	}
	c.Config = &rest.Config{Host: server, BearerToken: token, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}}
	if c.Kubeconfig, err = c.WriteKubeconfig(c.Config); err != nil {
		return err
	}
	if c.Kube, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	c.Roster, err = versioned.NewForConfig(c.Config)
	return err
}

func (c *ControlPlane) startAPIServer(ctx context.Context) (err error) {
	if c.apiServer, err = c.run(c.servers, "kube-apiserver", c.apiServerFlags...); err != nil {
		return err
	}
	return await(ctx, "kube-apiserver", c.apiServer, func(ctx context.Context) bool {
		return c.Kube.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error() == nil
	})
}

// RestartAPIServer kills kube-apiserver and starts it again at the same address.
func (c *ControlPlane) RestartAPIServer(ctx context.Context) error {
	c.apiServer.Kill()
	return c.startAPIServer(ctx)
}

// APIServer returns the running kube-apiserver.
func (c *ControlPlane) APIServer() *Process { return c.apiServer }

// RestartControllerManager starts kube-controller-manager afresh. Its garbage collector then knows the
// CRDs at once, not up to 40 s later.
func (c *ControlPlane) RestartControllerManager(ctx context.Context) (err error) {
	if c.manager != nil {
		c.manager.Kill()
	}
	c.manager, err = c.run(c.servers, "kube-controller-manager", "--kubeconfig="+c.Kubeconfig, "--secure-port=0",
		"--leader-elect=false", "--root-ca-file="+c.path("tls.crt"), "--kube-api-qps=500", "--kube-api-burst=1000",
		"--controllers=garbagecollector,namespace,serviceaccount,clusterrole-aggregation,root-ca-cert-publisher,resourcequota")
	if err != nil {
		return err
	}
	return await(ctx, "kube-controller-manager", c.manager, c.stockRolesFilled)
}

// Stop ends every process and removes the data.
func (c *ControlPlane) Stop() {
	for _, p := range []*Process{c.manager, c.apiServer, c.etcd} {
		if p != nil {
			p.Kill()
		}
	}
	_ = os.RemoveAll(c.Dir) // It is in the system's temporary folder at worst.
}

func (c *ControlPlane) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *ControlPlane) run(dir, name string, args ...string) (*Process, error) {
	return StartProcess(exec.Command(filepath.Join(dir, name), args...), c.path(name+".log"))
}

func await(ctx context.Context, what string, p *Process, ready func(context.Context) bool) error {
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		select {
		case <-p.Done():
			return false, errors.New(p.State().String())
		default:
			return ready(ctx), nil
		}
	})
	if err != nil {
		return fmt.Errorf("waiting for %s: %w\n%s", what, err, p.Tail())
	}
	return nil
}
