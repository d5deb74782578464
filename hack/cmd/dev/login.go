package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/kuberoster/roster/hack/controlplane"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// startLogin runs the login service as its shipped ServiceAccount, invites a new person, and says how to accept.
func startLogin(ctx context.Context, cluster *controlplane.ControlPlane) (*controlplane.Process, error) {
	path, err := controlplane.Build("roster-login")
	if err != nil {
		return nil, err
	}
	config, err := cluster.ConfigFor(ctx, adminv1.SystemNamespace, "roster-login")
	if err != nil {
		return nil, err
	}
	kubeconfig, err := cluster.WriteKubeconfig(config)
	if err != nil {
		return nil, err
	}
	address, err := controlplane.ReserveAddress()
	if err != nil {
		return nil, err
	}
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	certFile, keyFile := filepath.Join(cluster.Dir, "login.crt"), filepath.Join(cluster.Dir, "login.key")
	if err := errors.Join(err, os.WriteFile(certFile, certificate, 0o600), os.WriteFile(keyFile, key, 0o600)); err != nil {
		return nil, err
	}

	// Passkeys need a host name.
	url := "https://" + strings.Replace(address, "127.0.0.1", "localhost", 1)
	service, err := controlplane.StartProcess(exec.Command(path, "--kubeconfig="+kubeconfig, "--listen="+address, "--url="+url, "--cluster-url="+cluster.Config.Host,
		"--tls-cert-file="+certFile, "--tls-key-file="+keyFile, "--ca-file="+certFile), filepath.Join(cluster.Dir, "login.log"))
	if err != nil {
		return nil, err
	}
	link, err := inviteLena(ctx, cluster, service)
	if err != nil {
		service.Kill()
		return nil, err
	}
	fmt.Printf(`
# The login service
Lena, one of the developers, has this invite:

  %s

Your browser will warn of the certificate, which was made just now. Chrome makes no passkey until you trust it,
but a password works. Or accept in a terminal, with a kubeconfig of Lena's own:

  KUBECONFIG=%s kubectl roster login --certificate-authority %s

The service's log is %s
`, link, filepath.Join(cluster.Dir, "lena.kubeconfig"), certFile, service.LogFile())
	return service, nil
}

func inviteLena(ctx context.Context, cluster *controlplane.ControlPlane, service *controlplane.Process) (string, error) {
	if _, err := cluster.Kubectl(ctx, "", "roster", "create", "lena", "--nickname=Lena", "--group=developers"); err != nil {
		return "", err
	}
	for !strings.Contains(service.Log(), `"Serving"`) {
		select {
		case <-service.Done():
			return "", errors.New("the login service has stopped:\n" + service.Tail())
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	printed, err := cluster.Kubectl(ctx, "", "roster", "invite", "lena")
	link, _, _ := strings.Cut(printed, "\n")
	return link, err
}
