//go:build tools

// Package upgrade installs the last release, uses it, and upgrades it under people who keep working.
package upgrade

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/ledger"
)

const (
	dir      = harness.Directory
	password = "plum orbit seven kettle"
)

var must = harness.Must

type installation struct {
	*harness.Cluster
	t       *testing.T
	address string
	servers []*controlplane.Process
}

func TestUpgradeFromTheLastRelease(t *testing.T) {
	source, err := controlplane.Released()
	must(t, err)
	var built string
	for _, name := range []string{"roster", "roster-login", "kubectl-roster"} {
		built, err = controlplane.Build(name)
		must(t, err)
	}
	released, current := filepath.Join(source, "bin"), filepath.Dir(built)
	plane, err := controlplane.Start(t.Context(), controlplane.Options{})
	must(t, err)
	t.Cleanup(plane.Stop)
	in := &installation{Cluster: &harness.Cluster{ControlPlane: plane}, t: t}
	in.address, err = controlplane.ReserveAddress()
	must(t, err)

	in.Run(t, "apply", "-k", filepath.Join(source, "artifacts", "install"))
	in.Run(t, "wait", "--for=condition=Established", "crd", "--all")
	in.start(released)
	in.Namespace(t, "flux-system", nil)
	in.Run(t, "create", "clusterrolebinding", "flux", "--clusterrole=cluster-admin", "--serviceaccount=flux-system:controller")
	in.CreateGroup(t, dir, "web", adminv1.GroupSpec{Grants: []adminv1.Grant{harness.Grant("edit", "*")}})
	member := adminv1.UserSpec{Groups: []adminv1.Membership{{Name: "web"}}}
	in.Onboard(t, dir, "alice", member)
	in.Onboard(t, dir, "invited", member)
	member.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: "bot"}
	in.CreateUser(t, dir, "bot", member)
	in.WaitCondition(t, dir, "bot", adminv1.ConditionKubeconfigReady, "Issued")
	in.admin(released, "create", "contractor", "--expires", "30d")
	in.admin(released, "grant", "contractor", "work", "--cluster-role", "edit", "--in", "default", "--for", "7d")
	alice := &laptop{installation: in, home: t.TempDir()}
	alice.accept(released, in.admin(released, "invite", "alice"))
	invite := in.admin(released, "invite", "invited")
	tokens := map[string]string{
		"a login":      alice.token(released, "alice"),
		"a kubeconfig": tokenIn(t, in.admin(released, "kubeconfig", "contractor")),
		"a bot":        tokenIn(t, in.botKubeconfig()),
	}
	in.WaitStatus(t, tokens["a bot"], harness.Secrets("flux-system"), http.StatusOK)
	bot := in.botKubeconfig()

	if report := in.admin(current, "report"); !regexp.MustCompile(`flux-system.*passed over by`).MatchString(report) {
		t.Errorf("before the upgrade, the report does not say who will lose flux-system:\n%s", report)
	}
	stopPolling := in.poll(tokens)
	must(t, in.Install(t.Context()))
	for _, server := range in.servers {
		must(t, server.Stop())
	}
	in.start(current)
	in.WaitStatus(t, tokens["a bot"], harness.Secrets("flux-system"), http.StatusForbidden)
	in.WaitSilent(t)
	// The API server would go on trusting a token that the new controller has ended.
	forgotten := time.After(ledger.MinHold)
	for _, name := range []string{"alice", "invited", "bot", "contractor"} {
		in.WaitReady(t, dir, name)
	}
	if in.botKubeconfig() != bot {
		t.Error("the upgrade replaced the bot's kubeconfig")
	}

	// Both plugins renew from the released one's cache. That one also still logs in and accepts an invite.
	last := tokens["a login"]
	for _, plugin := range []string{released, current} {
		alice.ageToken()
		renewed := alice.token(plugin, "alice")
		if renewed == last {
			t.Errorf("%s did not renew the token", plugin)
		}
		last = renewed
		must(t, in.Gets(t.Context(), renewed, harness.Secrets("default"), http.StatusOK)())
	}
	code, err := totp.GenerateCode(alice.seed, time.Now().Add(30*time.Second)) // The last one is spent.
	must(t, err)
	second := &laptop{installation: in, home: t.TempDir()}
	second.run(released, "alice\n"+password+"\n"+code+"\n", "login", "https://"+in.address)
	newcomer := &laptop{installation: in, home: t.TempDir()}
	newcomer.accept(released, invite)
	for name, machine := range map[string]*laptop{"alice": second, "invited": newcomer} {
		must(t, in.Gets(t.Context(), machine.token(released, name), harness.Secrets("default"), http.StatusOK)())
	}
	<-forgotten
	stopPolling()
}

// start runs the controller and the login service of one version, as their shipped ServiceAccounts.
func (in *installation) start(bin string) {
	run := func(program, account string, flags ...string) *controlplane.Process {
		config, err := in.ConfigFor(in.t.Context(), adminv1.SystemNamespace, account)
		must(in.t, err)
		kubeconfig, err := in.WriteKubeconfig(config)
		must(in.t, err)
		flags = append(flags, "--kubeconfig="+kubeconfig, "--cluster-url="+in.Config.Host)
		p, err := controlplane.StartProcess(exec.Command(filepath.Join(bin, program), flags...), kubeconfig+".log")
		must(in.t, err)
		in.t.Cleanup(func() {
			if p.Kill(); in.t.Failed() {
				in.t.Logf("end of the log of %s/%s:\n%s", bin, program, p.Tail())
			}
		})
		return p
	}
	in.servers = []*controlplane.Process{
		run("roster", controlplane.ControllerAccount),
		run("roster-login", "roster-login", "--listen="+in.address, "--url=https://"+in.address,
			"--tls-cert-file="+in.certificate(), "--tls-key-file="+filepath.Join(in.Dir, "tls.key")),
	}
	harness.WaitLog(in.t, in.servers[0], "Controller started")
	client, err := rest.HTTPClientFor(rest.AnonymousClientConfig(in.Config))
	must(in.t, err)
	harness.Eventually(in.t, func() error {
		response, err := client.Get("https://" + in.address + "/readyz")
		if err != nil {
			return err
		}
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			return fmt.Errorf("/readyz gave %s", response.Status)
		}
		return nil
	})
}

// certificate is the API server's, which serves for any port on loopback.
func (in *installation) certificate() string { return filepath.Join(in.Dir, "tls.crt") }

func (in *installation) admin(bin string, args ...string) string {
	return output(in.t, in.Command(in.t.Context(), filepath.Join(bin, "kubectl-roster"), args...))
}

func (in *installation) botKubeconfig() string {
	return in.Run(in.t, "get", "secret", "bot", "-n", dir, "-o", "go-template={{.data.config | base64decode}}")
}

// poll fails the test if any token is refused before stop is called.
func (in *installation) poll(tokens map[string]string) (stop func()) {
	done := make(chan struct{})
	var pollers sync.WaitGroup
	for name, token := range tokens {
		pollers.Go(func() {
			for {
				select {
				case <-done:
					return
				case <-time.After(20 * time.Millisecond):
				}
				if err := in.Gets(in.t.Context(), token, harness.Secrets("default"), http.StatusOK)(); err != nil {
					in.t.Errorf("the token of %s: %v", name, err)
					return
				}
			}
		})
	}
	stop = sync.OnceFunc(func() { close(done); pollers.Wait() })
	in.t.Cleanup(stop)
	return stop
}

type laptop struct {
	*installation
	home, seed string
}

func (l *laptop) plugin(bin string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(l.t.Context(), filepath.Join(bin, "kubectl-roster"), append(args, "--certificate-authority", l.certificate())...)
	cmd.Env = []string{"HOME=" + l.home}
	return cmd
}

func (l *laptop) run(bin, input string, args ...string) string {
	cmd := l.plugin(bin, args...)
	cmd.Stdin = strings.NewReader(input)
	return output(l.t, cmd)
}

// accept pipes the answers to an invite.
func (l *laptop) accept(bin, printed string) {
	cmd := l.plugin(bin, "login", regexp.MustCompile(`https://\S+`).FindString(printed))
	answers, err := cmd.StdinPipe()
	must(l.t, err)
	notes, err := cmd.StderrPipe()
	must(l.t, err)
	must(l.t, cmd.Start())
	fmt.Fprintln(answers, password)
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(notes, &said)); lines.Scan(); {
		if key, found := strings.CutPrefix(lines.Text(), "Authenticator key: "); found {
			l.seed = strings.ReplaceAll(key, " ", "")
			code, err := totp.GenerateCode(l.seed, time.Now())
			must(l.t, err)
			fmt.Fprintln(answers, code)
		}
	}
	if err := cmd.Wait(); err != nil {
		l.t.Fatalf("accepting an invite: %v\n%s", err, &said)
	}
}

// token runs the command that the kubeconfig names, with the plugin of one version.
func (l *laptop) token(bin, user string) string {
	config, err := clientcmd.LoadFromFile(filepath.Join(l.home, ".kube", "config"))
	must(l.t, err)
	cmd := l.plugin(bin)
	cmd.Args = append(cmd.Args[:1], config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo].Exec.Args...)
	found := regexp.MustCompile(`"token": ?"([^"]+)"`).FindStringSubmatch(output(l.t, cmd))
	if found == nil {
		l.t.Fatalf("%s got no token", user)
	}
	return found[1]
}

// ageToken stands in for the cached token's time running out.
func (l *laptop) ageToken() {
	files, err := filepath.Glob(filepath.Join(l.home, ".kube", "cache", "roster", "*.json"))
	if must(l.t, err); len(files) != 1 {
		l.t.Fatalf("the cache has %q", files)
	}
	data, err := os.ReadFile(files[0])
	must(l.t, err)
	must(l.t, os.WriteFile(files[0], regexp.MustCompile(`("tokenExpiresAt": ?")\d{4}`).ReplaceAll(data, []byte("${1}2001")), 0o600))
}

func tokenIn(t *testing.T, kubeconfig string) string {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	must(t, err)
	return config.BearerToken
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var notes strings.Builder
	cmd.Stderr = &notes
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", cmd.Path, cmd.Args[1], err, &notes)
	}
	return string(out)
}
