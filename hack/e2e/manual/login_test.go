//go:build tools

package manual

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/pquerna/otp/totp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/pkg/identity/credential"
)

const password = "plum orbit seven kettle"

// loginService stands in for login.example.com. Lena can sign in to it.
type loginService struct {
	admin *terminal
	url   string
	// seed is the key in Lena's authenticator.
	seed string
}

// signingIn follows the pages on the login service, and leaves one running.
func signingIn(admin *terminal) *loginService {
	const page = "docs/login.md"
	address, err := controlplane.ReserveAddress()
	harness.Must(admin, err)
	port := strings.TrimPrefix(address, "127.0.0.1")
	s := &loginService{admin: admin, url: "https://localhost" + port}
	admin.replace(":8443", port)
	byHand := admin.start(page, "bin/roster-login")
	byHand.await(`"Serving"`)

	invited := admin.run(page, "invite lena")
	link, _, _ := strings.Cut(invited[strings.LastIndex(invited, s.url+"/invite/"):], "\n")
	accepting := admin.start(page, "lena.kubeconfig").answer(link, password)
	s.seed = strings.ReplaceAll(accepting.await(`Authenticator key: (.*)\n`), " ", "")
	contains(admin.T, accepting.answer(s.code()).wait(), "Logged in as lena")

	admin.do("kubectl roster grant lena look --cluster-role view --in web")
	laptop := s.laptop()
	laptop.do("BROWSER=true") // The test opens the address that login prints.
	waiting := laptop.start(page, "--browser")
	s.confirmInBrowser(waiting.await(`(https://\S+)\n`))
	contains(admin.T, waiting.wait(), "No resources found in web")

	byHand.interrupt()
	token := s.startWithGitLab(address)
	admin.run("docs/ci.md", "--identity gitlab:")
	runner := s.laptop()
	runner.write("token.jwt", token)
	runner.run("docs/ci.md", "--id-token-file")
	contains(admin.T, runner.do("kubectl get secrets"), "No resources found in web")
	return s
}

// laptop has no credential, and trusts the service's certificate.
func (s *loginService) laptop() *terminal {
	sh := s.admin.manual.newTerminal(s.admin.T, s.admin.cluster).withPlugin()
	sh.do(fmt.Sprintf("KUBECONFIG=~/kubeconfig SSL_CERT_FILE=%q", s.admin.path("bin/tls.crt")))
	sh.replace("https://login.example.com", s.url)
	return sh
}

func (s *loginService) code() string {
	code, err := totp.GenerateCode(s.seed, time.Now())
	harness.Must(s.admin, err)
	return code
}

// unusedCode saves waiting 30 s for one, by having the service forget the last that was used.
func (s *loginService) unusedCode() string {
	sh := s.admin
	lena, err := sh.cluster.Roster.AdminV1().Users(directory).Get(sh.Context(), "lena", metav1.GetOptions{})
	harness.Must(sh, err)
	sh.cluster.Run(sh, "patch", "secret", "-n", directory, credential.SecretName(lena.UID), "-p", `{"data":{"totpLastStep":null}}`)
	return s.code()
}

func (s *loginService) confirmInBrowser(address string) {
	sh := s.admin
	transport, err := rest.TransportFor(&rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: sh.path("bin/tls.crt")}})
	harness.Must(sh, err)
	jar, err := cookiejar.New(nil)
	harness.Must(sh, err)
	browser := &http.Client{Transport: transport, Jar: jar}
	submit := func(address string, form url.Values) (onward string) {
		response, err := browser.PostForm(address, form)
		harness.Must(sh, err)
		defer response.Body.Close()
		if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
			sh.Fatalf("%s gave %s, %v:\n%s", address, response.Status, err, body)
		}
		return strings.TrimPrefix(response.Header.Get("Refresh"), "0; url=")
	}
	submit(s.url+"/login", url.Values{"user": {"lena"}, "password": {password}, "code": {s.unusedCode()}})
	if terminal := submit(address, nil); terminal != "" {
		response, err := browser.Get(terminal)
		harness.Must(sh, err)
		response.Body.Close()
	}
}

// startWithGitLab runs the service with a stand-in for that provider, and returns a job's token from it.
func (s *loginService) startWithGitLab(address string) string {
	sh := s.admin
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	harness.Must(sh, err)
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	gitLab := httptest.NewTLSServer(keys)
	sh.Cleanup(gitLab.Close)
	keys.SetIssuer(gitLab.URL)
	sh.write("gitlab.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: gitLab.Certificate().Raw})))
	sh.write("providers.yaml", fmt.Sprintf("providers: [{name: gitlab, kind: Workload, issuer: %q, caFile: gitlab.crt}]", gitLab.URL))
	sh.spawn(&example{script: fmt.Sprintf("exec roster-login --listen %s --url %s --cluster-url %s --tls-cert-file bin/tls.crt --tls-key-file bin/tls.key --providers providers.yaml",
		address, s.url, sh.cluster.Config.Host)}).await(`"Serving"`)
	return oidctest.SignIDToken(key, "key", oidc.RS256, fmt.Sprintf(
		`{"iss": %q, "aud": %q, "exp": %d, "sub": "project_path:acme/web", "project_id": "20", "ref_path": "refs/heads/main", "pipeline_source": "push"}`,
		gitLab.URL, s.url, time.Now().Add(10*time.Minute).Unix()))
}
