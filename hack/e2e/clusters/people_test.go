package clusters

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/review"
)

const (
	passphrase = "plum orbit seven kettle"
	patient    = " --timeout=90s"
)

func TestPeopleLoseAccessOnlyOnceMembersSaySo(t *testing.T) {
	everywhere(t, "depot")
	hub.expect(t, 0, words("group create packers"))
	hub.expect(t, 0, words("group grant packers look --cluster-role view --in depot --on east"), "granted look on east")
	hub.CreateGroup(t, dir, "night", adminv1.GroupSpec{
		RemoteGrants: remote("edit", "depot", "east"), Requests: &adminv1.RequestRules{From: []string{"packers"}, MaxDurationSeconds: 3600},
	})
	tokens := map[string]string{}
	for _, name := range words("una sue otto rev all mo ike ned") {
		spec := adminv1.UserSpec{Email: name + "@example.com", Groups: in("packers")}
		if name == "una" {
			spec.Groups = nil
		}
		hire(t, name, spec)
	}
	hub.expect(t, 0, words("grant una work --cluster-role view --in depot --on east,we*"), "granted work on east, we*")
	hub.expect(t, 1, words("grant una work --cluster-role view --in depot"), "--overwrite")
	hub.expect(t, 2, words("grant una other --cluster-role view --in depot --on="), "--on needs")
	hub.expect(t, 0, words("grant una stay --cluster-role view --in default --on east"))
	ids := map[string]string{}
	for _, name := range words("una sue otto rev all mo ike") {
		s := signIn(t, name)
		ids[name], tokens[name] = s.ID, east.tokenFor(t, s)
		east.waitGets(t, tokens[name], "depot", allowed)
	}
	hub.gets(t, hub.Mint(t, dir, "una"), "depot", refused)
	request := words(hub.expect(t, 0, words("request night --for 1h --reason INC-2 --user ned -o name")))[0]
	hub.expect(t, 0, words("requests "+request), "ClusterRole edit in depot, on cluster east")
	east.waitUser(t, "ned", func(user *adminv1.User) bool { return user != nil && len(user.Spec.Groups) == 2 })
	confirmUser(t, "una")

	var holder review.Holder
	must(t, json.Unmarshal([]byte(hub.expect(t, 0, words("access una -o json"))), &holder))
	if len(holder.RemoteAccess) != 3 || len(holder.Access) != 0 || holder.RemoteAccess[2].Cluster != "west" || holder.RemoteAccess[2].State != review.Confirmed {
		t.Errorf("have %+v", holder)
	}
	for format, phrase := range map[string]string{"table": "west: depot", "html": "west: depot", "yaml": `cluster: "west"`, "csv": "view,depot,Confirmed,grant work"} {
		hub.expect(t, 0, words("report -o "+format), phrase, "run the report in that cluster")
	}
	if out := east.expect(t, 0, words("backup")); strings.Contains(out, "copyOf") || strings.Contains(out, "packers") {
		t.Errorf("a member's backup has copies:\n%s", out)
	}
	hub.expect(t, 0, words("backup"), "remoteGrants")

	leavers := filepath.Join(t.TempDir(), "people.csv")
	must(t, os.WriteFile(leavers, []byte("username,email,active\nike,ike@example.com,false\n"), 0o600))
	mend := east.cutLink(t)
	for _, command := range []string{
		"ungrant una work", "suspend sue", "offboard otto --delete", "revoke rev " + ids["rev"], "revoke all --all", "group remove packers mo",
		"import " + leavers, "import " + leavers, "end " + request,
	} {
		if out := hub.expect(t, 1, words(command+" --timeout=4s"), "not confirmed", "east"); strings.Contains(out, "west") {
			t.Errorf("%s blames a member that is up:\n%s", command, out)
		}
	}
	for _, token := range tokens {
		east.gets(t, token, "depot", allowed)
	}
	hub.expect(t, 0, words("access sue"), "not confirmed by east")
	if out := hub.expect(t, 0, words("history sue"), "east: depot", "still held"); strings.Contains(out, "removal confirmed") {
		t.Errorf("the history has ended what is still in force:\n%s", out)
	}

	mend()
	hub.expect(t, 0, words("suspend sue"+patient))
	hub.expect(t, 0, words("offboard otto --delete"+patient), "east: depot", "confirmed by east, west")
	hub.expect(t, 0, words("import "+leavers+patient))
	hub.expect(t, 0, words("end "+request+patient))
	if east.user(t, "sue") != nil || east.user(t, "otto") != nil || east.user(t, "ike") != nil || len(east.user(t, "ned").Spec.Groups) != 1 {
		t.Error("a command succeeded before the member had the change")
	}
	for _, token := range tokens {
		east.waitGets(t, token, "depot", refused, dead)
	}
	harness.Eventually(t, func() error {
		if out, _ := hub.roster(t.Context(), "history", "sue"); strings.Contains(out, "still held") || !strings.Contains(out, "removal confirmed by the member") {
			return fmt.Errorf("the history is:\n%s", out)
		}
		return nil
	})

	s := signIn(t, "ned")
	token := east.tokenFor(t, s)
	east.waitGets(t, token, "depot", allowed)
	hub.expect(t, 0, words("group ungrant packers look"+patient))
	east.gets(t, token, "depot", refused)
	hub.expect(t, 0, words("revoke ned "+s.ID+patient))
	hub.expect(t, 0, words("revoke ned --all"+patient))
}

// startLogin runs the hub's login service as its shipped ServiceAccount, and returns its URL and certificate.
func startLogin(t *testing.T, flags ...string) (address, certFile string) {
	path, err := controlplane.Build("roster-login")
	must(t, err)
	folder := t.TempDir()
	certFile, keyFile := filepath.Join(folder, "login.crt"), filepath.Join(folder, "login.key")
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	must(t, os.WriteFile(certFile, certificate, 0o600))
	must(t, os.WriteFile(keyFile, key, 0o600))
	config, err := hub.ConfigFor(t.Context(), adminv1.SystemNamespace, "roster-login")
	must(t, err)
	kubeconfig, err := hub.WriteKubeconfig(config)
	must(t, err)
	listen, err := controlplane.ReserveAddress()
	must(t, err)
	address = "https://" + listen
	flags = append(flags, "--kubeconfig="+kubeconfig, "--listen="+listen, "--url="+address, "--require-totp=false",
		"--cluster-url="+hub.Config.Host, "--tls-cert-file="+certFile, "--tls-key-file="+keyFile)
	process, err := controlplane.StartProcess(exec.Command(path, flags...), filepath.Join(folder, "login.log"))
	must(t, err)
	t.Cleanup(func() {
		if process.Kill(); t.Failed() {
			t.Log("end of the login service's log:\n" + process.Tail())
		}
	})
	return address, certFile
}

// laptop is a person's home folder.
type laptop struct{ home string }

func (l laptop) kubeconfig() string { return filepath.Join(l.home, "config") }

func (l laptop) kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd := hub.Command(ctx, filepath.Join(hub.Tools, "kubectl"), args...)
	cmd.Env, cmd.Stdin = append(cmd.Env, "HOME="+l.home, "KUBECONFIG="+l.kubeconfig()), strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%q: %w\n%s", args, err, out)
	}
	return string(out), err
}

func (l laptop) run(t *testing.T, command string) string {
	t.Helper()
	out, err := l.kubectl(t.Context(), "", words(command)...)
	must(t, err)
	return out
}

func TestPeopleSignInOnceForEveryCluster(t *testing.T) {
	ctx := t.Context()
	ci := startIssuer(t)
	address, certFile := startLogin(t, "--providers="+ci.providers)
	service, err := client.New(address, certFile)
	must(t, err)
	hire(t, "lena", adminv1.UserSpec{RemoteGrants: remote("view", everywhere(t, "studio"), "east")})
	var link string
	harness.Eventually(t, func() error {
		_, err := service.Info(ctx)
		if link, _ = hub.roster(ctx, "invite", "lena"); err == nil && !strings.Contains(link, address) {
			err = fmt.Errorf("no invite: %s", link)
		}
		return err
	})
	_, secret, _ := strings.Cut(link, invite.Path)
	first, err := service.Accept(ctx, protocol.Acceptance{InviteToken: protocol.InviteToken{Token: words(secret)[0]}, Password: passphrase, Seed: authenticator.NewSeed()})
	must(t, err)
	for _, name := range []string{"west", "nowhere", ""} {
		if _, err := service.MemberToken(ctx, first.Ticket, name); !client.Is(err, protocol.Forbidden) {
			t.Errorf("a token for %q: %v", name, err)
		}
	}

	// She has a context of her own called west.
	l, own := laptop{t.TempDir()}, clientcmdapi.NewConfig()
	own.Contexts["west"] = &clientcmdapi.Context{Cluster: "hers"}
	must(t, clientcmd.WriteToFile(*own, l.kubeconfig()))
	_, err = l.kubectl(ctx, passphrase+"\n\n", "roster", "login", address, "--username=lena", "--certificate-authority="+certFile)
	must(t, err)
	if out := l.run(t, "get pods --context east"); !strings.Contains(out, "studio") {
		t.Errorf("the context is not in her namespace: %s", out)
	}
	if out, _ := l.kubectl(ctx, "", words("get pods -n studio")...); !strings.Contains(out, "Forbidden") {
		t.Errorf("on the hub: %s", out)
	}
	if out := l.run(t, "roster access"); !strings.Contains(out, "east: studio") {
		t.Errorf("her own access is: %s", out)
	}

	// A later cluster appears at the next renewal.
	hub.expect(t, 0, words("grant lena later --cluster-role view --in studio --on west"))
	confirmUser(t, "lena")
	cached, err := filepath.Glob(filepath.Join(l.home, ".kube", "cache", "roster", "*member-east.json"))
	must(t, err)
	must(t, os.Remove(cached[0]))
	l.run(t, "get pods --context east")
	config, err := clientcmd.LoadFromFile(l.kubeconfig())
	must(t, err)
	later := config.CurrentContext + "/west"
	if config.Contexts["west"].Cluster != "hers" || config.Contexts[later] == nil {
		t.Fatalf("the contexts are %v", config.Contexts)
	}
	l.run(t, "get pods --context "+later)

	browser, err := rest.HTTPClientFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: certFile}})
	must(t, err)
	browser.Jar, err = cookiejar.New(nil)
	must(t, err)
	post := func(path string, form url.Values) string {
		response, err := browser.PostForm(address+path, form)
		must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if must(t, err); response.StatusCode != http.StatusOK {
			t.Fatalf("%s gave %d: %s", path, response.StatusCode, body)
		}
		return string(body)
	}
	if page := post("/login", url.Values{"user": {"lena"}, "password": {passphrase}}); !strings.Contains(page, "studio, on cluster west") {
		t.Errorf("the account page lacks a remote grant: %s", page)
	}
	download := func() (tokens map[string]string, file string) {
		file = post("/kubeconfig", nil)
		return tokensOf(t, file), file
	}
	tokens, _ := download()
	east.gets(t, tokens["east"], "studio", allowed)
	west.gets(t, tokens["west"], "studio", allowed)
	hub.gets(t, tokens["east"], "studio", dead)

	mend := east.cutLink(t)
	if _, err := service.MemberToken(ctx, first.Ticket, "east"); !client.Is(err, protocol.Unavailable) {
		t.Errorf("a token for a member that is down: %v", err)
	}
	partial, file := download()
	if west.gets(t, partial["west"], "studio", allowed); partial["east"] != "" || !strings.HasPrefix(file, "# east is left out") {
		t.Errorf("the file starts with %.80q", file)
	}
	mend()

	l.run(t, "roster logout --context east")
	if out, _ := l.kubectl(ctx, "", "get", "pods", "--context", later); !strings.Contains(out, "your session has ended") {
		t.Errorf("after logout: %s", out)
	}

	t.Run("a job", func(t *testing.T) { testJob(t, ci, browser, address) })
	t.Run("a reset", testReset)

	// With nothing being copied, a leaver still gets no new token.
	restart := hub.killController(t)
	hub.expect(t, 1, words("suspend lena --timeout=1s"), "east has not confirmed", "west has not confirmed")
	if _, err := service.MemberToken(ctx, first.Ticket, "west"); !client.Is(err, protocol.Ended) {
		t.Errorf("a leaver's token: %v", err)
	}
	restart()
	hub.expect(t, 0, words("suspend lena"+patient))
	west.waitGets(t, tokens["west"], "studio", dead)
}

// tokensOf returns the token of each context in a kubeconfig.
func tokensOf(t *testing.T, file string) map[string]string {
	t.Helper()
	config, err := clientcmd.Load([]byte(file))
	must(t, err)
	tokens := map[string]string{}
	for name, context := range config.Contexts {
		tokens[name] = config.AuthInfos[context.AuthInfo].Token
	}
	return tokens
}

// testReset needs a login service.
func testReset(t *testing.T) {
	hire(t, "rita", adminv1.UserSpec{RemoteGrants: remote("view", "default", "east")})
	s := signIn(t, "rita")
	token := east.tokenFor(t, s)
	east.waitGets(t, token, "default", allowed)
	confirmUser(t, "rita")

	// The second run finds no session left to delete.
	restart := hub.killController(t)
	for range 2 {
		hub.expect(t, 1, words("invite rita --reset --timeout=1s"), "east has not confirmed")
	}
	hub.expect(t, 0, words("access rita"), "not confirmed by east")
	east.gets(t, token, "default", allowed)

	restart()
	hub.expect(t, 0, words("invite rita --reset"+patient), "Every session of rita has ended")
	if _, err := (session.Store{Core: east.Kube.CoreV1()}).Get(t.Context(), dir, s.ID); !errors.Is(err, session.ErrNotFound) {
		t.Errorf("the reset succeeded, and the session's copy is there: %v", err)
	}
	east.waitGets(t, token, "default", dead)
}

func TestImportAndRestoreKeepRemoteGrants(t *testing.T) {
	own, shared := everywhere(t, "idas"), everywhere(t, "idas-team")
	hub.CreateGroup(t, dir, "importers", adminv1.GroupSpec{RemoteGrants: remote("view", shared, "ea*")})
	hire(t, "ida", adminv1.UserSpec{Email: "ida@example.com", RemoteGrants: remote("view", own, "east")})
	holdsBoth := func() {
		t.Helper()
		hub.WaitReady(t, dir, "ida")
		token := east.tokenFor(t, signIn(t, "ida"))
		east.waitGets(t, token, own, allowed)
		east.waitGets(t, token, shared, allowed)
	}
	people, backup := filepath.Join(t.TempDir(), "people.csv"), filepath.Join(t.TempDir(), "backup.json")
	must(t, os.WriteFile(people, []byte("username,email,name,groups\nida,ida@example.com,Ida Berg,importers\n"), 0o600))
	hub.expect(t, 0, words("import "+people+patient), "ida updated")
	holdsBoth()

	plugin, err := pluginPath()
	must(t, err)
	saved, err := hub.Command(t.Context(), plugin, "backup").Output()
	must(t, errors.Join(err, os.WriteFile(backup, saved, 0o600)))
	hub.Run(t, "delete", "-n", dir, "ruser/ida", "rgroup/importers")
	east.waitUser(t, "ida", absent)
	hub.expect(t, 0, words("restore "+backup+patient), "ida restored", "importers restored")
	holdsBoth()
}
