package login

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

func serverTLS(t testing.TB) *tls.Config {
	must(t, keyPair())
	pair, err := tls.LoadX509KeyPair(certFile(), keyFile())
	must(t, err)
	return &tls.Config{Certificates: []tls.Certificate{pair}}
}

// site is two replicas behind one address, which sends each request to the other one than the last.
//
// A replica that starts without a provider ends that provider's sessions. So a test with a site does not
// run in parallel with others, though its subtests may.
type site struct {
	url      string
	replicas []*replica
	turn     atomic.Uint64
}

func newSite(t testing.TB) *site {
	s := &site{}
	s.url = strings.Replace(serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		to := s.replicas[s.turn.Add(1)%2]
		proxy := httputil.ReverseProxy{Transport: to.http.Transport, Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "https", strings.TrimPrefix(to.url, "https://")
		}}
		proxy.ServeHTTP(w, r)
	}), "127.0.0.1", "localhost", 1)
	return s
}

func (s *site) start(t testing.TB, flags ...string) *site {
	flags = append(flags, "--url="+s.url)
	s.replicas = []*replica{startReplica(t, flags...), startReplica(t, flags...)}
	return s
}

// providers returns the flag for a file of providers, each given as name, kind and issuer.
func providers(t testing.TB, entries ...[3]string) string {
	dir, text := t.TempDir(), "providers:\n"
	must(t, os.WriteFile(filepath.Join(dir, "secret"), []byte(clientSecret+"\n"), 0o600))
	for _, entry := range entries {
		text += fmt.Sprintf("- name: %s\n  kind: %s\n  issuer: %s\n  caFile: %s\n", entry[0], entry[1], entry[2], certFile())
		if entry[1] != "Workload" {
			text += fmt.Sprintf("  clientID: %s\n  clientSecretFile: %s\n", clientID, filepath.Join(dir, "secret"))
		}
	}
	must(t, os.WriteFile(filepath.Join(dir, "providers.yaml"), []byte(text), 0o600))
	return "--providers=" + filepath.Join(dir, "providers.yaml")
}

func (s *site) log() string { return s.replicas[0].Log() + s.replicas[1].Log() }

// audited waits for a line of the audit log with all the texts.
func (s *site) audited(t testing.TB, texts ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
	lines:
		for line := range strings.Lines(s.log()) {
			for _, text := range texts {
				if !strings.Contains(line, text) {
					continue lines
				}
			}
			return nil
		}
		return fmt.Errorf("no line of the log has %q", texts)
	})
}

func (s *site) link(printed string) string { return s.url + invite.Path + tokenOf(printed) }

// visitor is a browser with no script.
type visitor struct {
	t    testing.TB
	site *site
	http *http.Client
	// as is who the visitor is at any provider, and page the last answer.
	as   claims
	page string
	at   *url.URL
}

func (s *site) visitor(t testing.TB, as claims) *visitor {
	jar, err := cookiejar.New(nil)
	must(t, err)
	return &visitor{t: t, site: s, as: as, http: &http.Client{Transport: s.replicas[0].http.Transport, Jar: jar}}
}

func (v *visitor) address(path string) string {
	if strings.HasPrefix(path, "/") {
		return v.site.url + path
	}
	return path
}

func (v *visitor) get(path string) *visitor {
	v.t.Helper()
	return v.read(v.http.Get(v.address(path)))
}

func (v *visitor) post(path string, fields ...string) *visitor {
	v.t.Helper()
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Set(fields[i], fields[i+1])
	}
	return v.read(v.http.PostForm(v.address(path), form))
}

func (v *visitor) read(response *http.Response, err error) *visitor {
	v.t.Helper()
	must(v.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(v.t, err)
	v.page, v.at = string(body), response.Request.URL
	onward, refreshes := strings.CutPrefix(response.Header.Get("Refresh"), "0; url=")
	if !refreshes {
		return v
	}
	if strings.Contains(onward, "client_id=") {
		as, _ := json.Marshal(v.as)
		onward += "&as=" + url.QueryEscape(string(as))
	}
	return v.get(onward)
}

func (v *visitor) sees(texts ...string) *visitor {
	v.t.Helper()
	for _, text := range texts {
		if !strings.Contains(html.UnescapeString(v.page), text) {
			v.t.Fatalf("no %q at %s:\n%s", text, v.at, v.page)
		}
	}
	return v
}

func (v *visitor) find(pattern string) string {
	v.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(v.page)
	if match == nil {
		v.t.Fatalf("no %s at %s:\n%s", pattern, v.at, v.page)
	}
	return html.UnescapeString(match[1])
}

func (v *visitor) signInAt(provider string) *visitor {
	v.t.Helper()
	return v.post("/login", "provider", provider)
}

func (v *visitor) is(name string) *visitor {
	v.t.Helper()
	return v.sees("<h1><bdi>" + name + "</bdi></h1>")
}

func (v *visitor) isSignedOut() { v.t.Helper(); v.get("/").sees("<h1>Sign in</h1>") }

// token downloads a kubeconfig, and returns its token.
func (v *visitor) token() string {
	v.t.Helper()
	return tokenIn(v.t, v.post("/kubeconfig").page)
}

func tokenIn(t testing.TB, kubeconfig string) string {
	t.Helper()
	config, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil || config.CurrentContext == "" {
		t.Fatalf("not a kubeconfig: %s", kubeconfig)
	}
	return config.AuthInfos[config.CurrentContext].Token
}
