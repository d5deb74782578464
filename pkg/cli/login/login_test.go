package login

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

var must = logintest.Must

func TestSplitLink(t *testing.T) {
	for text, want := range map[string][2]string{
		"login.example.com": {"https://login.example.com", ""},
		"login":             {"https://login", ""},
		"https://login.example.com/login?notice=out":   {"https://login.example.com", ""},
		"\t<https://login.example.com/invite/a.B?u=1>": {"https://login.example.com", "a.B"},
		"http://login.example.com/invite/a.B":          {"http://login.example.com", "a.B"},
	} {
		if serviceURL, token := splitLink(text); [2]string{serviceURL, token} != want {
			t.Errorf("%q: have %q and %q", text, serviceURL, token)
		}
	}
}

func FuzzSplitLink(f *testing.F) {
	f.Add("https://login.example.com")
	f.Fuzz(func(t *testing.T, before string) {
		// The URL is shown and stored, so the token must never be part of it.
		if serviceURL, _ := splitLink(before + "/invite/SECRET"); strings.Count(serviceURL, "SECRET") > strings.Count(before, "SECRET") {
			t.Errorf("the URL is %q", serviceURL)
		}
	})
}

func TestLoginLine(t *testing.T) {
	have := loginLine(client.Profile{URL: "https://[::1]:8443", User: "alice", CAFile: "/home/o'neil/my ca.crt"})
	if want := `kubectl roster login 'https://[::1]:8443' --username=alice '--certificate-authority=/home/o'\''neil/my ca.crt'`; have != want {
		t.Errorf("have %s", have)
	}
}

func TestAnswersFromAFile(t *testing.T) {
	streams, in, _, _ := genericiooptions.NewTestIOStreams()
	in.WriteString("\ufeffalice\r\n two spaces \r\n\xff\n")
	ask := newPrompter(cli.NewEnv(streams))
	for _, want := range []string{"alice", " two spaces "} {
		if have, err := ask.secret(t.Context(), "Q"); have != want || err != nil {
			t.Errorf("have %q, %v; want %q", have, err, want)
		}
	}
	for _, want := range []string{"not UTF-8", "no answer"} {
		if _, err := ask.code(t.Context(), protocol.Info{CodeRequired: true}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("have %v, want %q", err, want)
		}
	}
}

func TestDrawQR(t *testing.T) {
	have := drawQR([][]bool{{true, true, false, false}, {true, false, true, false}, {false, true, false, false}})
	if want := "\x1b[38;5;16;48;5;231m█▀▄ \x1b[0m\n\x1b[38;5;16;48;5;231m ▀  \x1b[0m\n"; have != want {
		t.Errorf("have %q", have)
	}
}

func TestMergeDisturbsNothing(t *testing.T) {
	const theirs = `apiVersion: v1
kind: Config
current-context: work
clusters: [{name: work, cluster: {server: "https://work.example.com", certificate-authority: certs/ca.crt}}]
users: [{name: work, user: {client-certificate: ../me.crt, token: theirs}}]
contexts: [{name: work, context: {cluster: work, user: work, namespace: mine}}]
`
	first, second := filepath.Join(t.TempDir(), "first"), filepath.Join(t.TempDir(), "second")
	others := strings.ReplaceAll(theirs, "work", "other")
	must(t, os.WriteFile(first, []byte(theirs), 0o600))
	must(t, os.WriteFile(second, []byte(others), 0o600))
	t.Setenv("KUBECONFIG", first+string(os.PathListSeparator)+second)
	env := cli.NewEnv(genericiooptions.NewTestIOStreamsDiscard())
	if _, err := currentProfile(env); err == nil || !strings.Contains(err.Error(), `"work" is not a Roster login`) {
		t.Errorf("have %v", err)
	}

	profile := client.Profile{URL: logintest.URL, User: "alice", CAFile: "/etc/my ca.crt"}
	session := protocol.Session{Ticket: "id.secret", User: "alice", DefaultNamespace: "dev", Cluster: kubeconfig.Cluster{Server: "https://api.example.com"}}
	name, _, err := mergeContext(env, profile, session)
	must(t, err)
	if found, err := currentProfile(env); err != nil || loginLine(found) != loginLine(profile) {
		t.Errorf("read back %+v, %v", found, err)
	}

	// What the person then sets survives the next login.
	config, err := clientcmd.LoadFromFile(first)
	must(t, err)
	cluster := config.Contexts[name].Cluster
	config.Contexts[name].Namespace, config.Clusters[cluster].ProxyURL = "chosen", "socks5://localhost:1080"
	must(t, clientcmd.WriteToFile(*config, first))
	before, _ := os.ReadFile(first)
	_, _, err = mergeContext(env, profile, session)
	must(t, err)
	if after, _ := os.ReadFile(first); string(after) != string(before) || strings.Contains(string(after), "id.secret") {
		t.Errorf("the kubeconfig became:\n%s", after)
	}

	delete(config.Contexts, name)
	delete(config.AuthInfos, name)
	delete(config.Clusters, cluster)
	config.CurrentContext = "work"
	original, err := clientcmd.Load([]byte(theirs))
	must(t, err)
	want, _ := clientcmd.Write(*original)
	rest, _ := clientcmd.Write(*config)
	untouched, _ := os.ReadFile(second)
	if diff := cmp.Diff(string(want)+others, string(rest)+string(untouched)); diff != "" {
		t.Error(diff)
	}
}

func TestAServiceReachesOnlyItsOwnEntries(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	t.Setenv("KUBECONFIG", path)
	env, cluster := cli.NewEnv(genericiooptions.NewTestIOStreamsDiscard()), kubeconfig.Cluster{Server: "https://api.example.com"}
	issued := kubeconfig.New(cluster, logintest.Directory, "alice", "dev", &clientcmdapi.AuthInfo{Token: "issued"})
	must(t, clientcmd.WriteToFile(*issued, path))

	// Both services claim the User and the cluster of the kubeconfig that was issued.
	hosts, names := []string{"other.example.net", "login.example.com"}, map[string]string{}
	for _, host := range hosts {
		cluster.TLSServerName = host
		name, _, err := mergeContext(env, client.Profile{URL: "https://" + host, User: "alice"}, protocol.Session{User: "alice", Cluster: cluster})
		must(t, err)
		names[host] = name
	}
	config, err := clientcmd.LoadFromFile(path)
	must(t, err)
	if config.AuthInfos[issued.CurrentContext].Token != "issued" {
		t.Error("the issued token is lost")
	}
	for host, name := range names {
		context := config.Contexts[name]
		if args, serverName := config.AuthInfos[context.AuthInfo].Exec.Args, config.Clusters[context.Cluster].TLSServerName; args[1] != "--url=https://"+host || serverName != host {
			t.Errorf("the login at %s runs %q and expects the server name %q", host, args, serverName)
		}
	}
}

func TestALaterLoginFindsItsContext(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	t.Setenv("KUBECONFIG", path)
	env, profile := cli.NewEnv(genericiooptions.NewTestIOStreamsDiscard()), client.Profile{URL: logintest.URL, User: "alice", Browser: true}
	session := protocol.Session{User: "alice", DefaultNamespace: "default", Cluster: kubeconfig.Cluster{Server: "https://api.example.com"}}
	long, _, err := mergeContext(env, profile, session)
	must(t, err)
	config, err := clientcmd.LoadFromFile(path)
	must(t, err)
	config.Contexts, config.CurrentContext = map[string]*clientcmdapi.Context{"work": config.Contexts[long]}, ""
	must(t, clientcmd.WriteToFile(*config, path))

	session.DefaultNamespace = "dev"
	_, _, err = mergeContext(env, profile, session)
	must(t, err)
	config, err = clientcmd.LoadFromFile(path)
	must(t, err)
	if len(config.Contexts) != 1 || config.CurrentContext != "work" || config.Contexts["work"].Namespace != "dev" || !filepath.IsAbs(config.AuthInfos[long].Exec.Command) {
		t.Errorf("have %+v", config)
	}
	if found, err := currentProfile(env); err != nil || !found.Browser {
		t.Errorf("read back %+v, %v", found, err)
	}
}
