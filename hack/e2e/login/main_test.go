// Package login tests the login service and its commands against a real API server. The service runs as
// its shipped ServiceAccount.
package login

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

const (
	directory   = harness.Directory
	password    = "plum orbit seven kettle"
	newPassword = "床前明月光 and a new moon"
)

var (
	cluster *harness.Cluster
	must    = harness.Must

	servicePath = sync.OnceValues(func() (string, error) { return controlplane.Build("roster-login") })
	pluginPath  = sync.OnceValues(func() (string, error) { return controlplane.Build("kubectl-roster") })
	keyPair     = sync.OnceValue(func() error {
		certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
		if err == nil {
			err = os.WriteFile(certFile(), certificate, 0o600)
		}
		if err == nil {
			err = os.WriteFile(keyFile(), key, 0o600)
		}
		return err
	})
)

func TestMain(m *testing.M) { harness.Main(m, &cluster) }

func certFile() string { return filepath.Join(cluster.Dir, "login.crt") }
func keyFile() string  { return filepath.Join(cluster.Dir, "login.key") }

// replica is a running login service. Each test has its own, and so its own limit per address.
type replica struct {
	*controlplane.Process
	*client.Client
	url  string
	http *http.Client
}

func startReplica(t testing.TB, flags ...string) *replica {
	t.Helper()
	return launch(t, "https", append([]string{"--tls-cert-file=" + certFile(), "--tls-key-file=" + keyFile()}, flags...))
}

func launch(t testing.TB, scheme string, flags []string) *replica {
	t.Helper()
	path, err := servicePath()
	must(t, err)
	_, err = pluginPath()
	must(t, err)
	must(t, keyPair())
	config, err := cluster.ConfigFor(t.Context(), adminv1.SystemNamespace, "roster-login")
	must(t, err)
	kubeconfig, err := cluster.WriteKubeconfig(config)
	must(t, err)
	address, err := controlplane.ReserveAddress()
	must(t, err)

	r := &replica{url: scheme + "://" + address}
	r.Client, err = client.New("https://"+address, certFile())
	must(t, err)
	r.http, err = rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: certFile()}})
	must(t, err)
	flags = append([]string{"--kubeconfig=" + kubeconfig, "--listen=" + address, "--url=https://" + address, "--cluster-url=" + cluster.Config.Host}, flags...)
	r.Process, err = controlplane.StartProcess(exec.Command(path, flags...), filepath.Join(filepath.Dir(kubeconfig), "login.log"))
	must(t, err)
	t.Cleanup(func() {
		r.http.CloseIdleConnections()
		if err := r.Stop(); err != nil {
			t.Error(err)
		} else if t.Failed() {
			t.Log("end of the service's log:\n" + r.Tail())
		}
	})
	harness.Eventually(t, func() error {
		select {
		case <-r.Done():
			t.Fatal("the service did not start")
		default:
		}
		response, err := r.http.Get(r.url + "/readyz")
		if err != nil {
			return err
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			return fmt.Errorf("/readyz gave %d", response.StatusCode)
		}
		return nil
	})
	return r
}

// link points an invite at this replica, since each one that starts publishes its own URL.
func (r *replica) link(printed string) string {
	return r.url + invite.Path + tokenOf(printed)
}

func tokenOf(printed string) string {
	_, token, _ := strings.Cut(printed, invite.Path)
	token, _, _ = strings.Cut(token, "\n")
	return token
}

// person is a User, with an authenticator.
type person struct {
	t          testing.TB
	name, seed string
	uid        types.UID
}

// newPerson adds a User, who may view a namespace of the same name.
func newPerson(t testing.TB, name string) *person {
	t.Helper()
	return newPersonWith(t, name, adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("view", cluster.Namespace(t, name, nil))}})
}

func newPersonWith(t testing.TB, name string, spec adminv1.UserSpec) *person {
	t.Helper()
	user := cluster.CreateUser(t, directory, name, spec)
	cluster.WaitReady(t, directory, name)
	return &person{t: t, name: name, seed: authenticator.NewSeed(), uid: user.UID}
}

func (p *person) invite(flags ...string) string {
	p.t.Helper()
	return cluster.Run(p.t, append([]string{"roster", "invite", p.name}, flags...)...)
}

func (p *person) code() string {
	p.t.Helper()
	code, err := totp.GenerateCode(p.seed, time.Now())
	must(p.t, err)
	return code
}

// unusedCode saves waiting 30 s for one, by having the service forget the last that was used.
func (p *person) unusedCode() string {
	p.t.Helper()
	_, err := cluster.Kube.CoreV1().Secrets(directory).Patch(p.t.Context(), credential.SecretName(p.uid), types.MergePatchType,
		[]byte(`{"data":{"totpLastStep":null}}`), metav1.PatchOptions{})
	must(p.t, err)
	return p.code()
}

func (p *person) acceptance(printed string) protocol.Acceptance {
	return protocol.Acceptance{InviteToken: protocol.InviteToken{Token: tokenOf(printed)}, Password: password, Seed: p.seed, Code: p.code(), Device: "laptop"}
}

// enrol invites the person and accepts through the API.
func (p *person) enrol(r *replica) protocol.Session {
	p.t.Helper()
	session, err := r.Accept(p.t.Context(), p.acceptance(p.invite()))
	must(p.t, err)
	return session
}

func (r *replica) mint(t testing.TB, session protocol.Session) string {
	t.Helper()
	token, err := r.Token(t.Context(), session.Ticket)
	must(t, err)
	return token.Token
}

func refused(t testing.TB, err error, kind protocol.Kind) {
	t.Helper()
	if !client.Is(err, kind) {
		t.Fatalf("have %v, want a refusal of kind %s", err, kind)
	}
}
