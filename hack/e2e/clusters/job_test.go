package clusters

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// issuer stands in for a CI service.
type issuer struct {
	url string
	key *rsa.PrivateKey
	// providers is a file that tells the login service of it, as "ci".
	providers string
}

func startIssuer(t *testing.T) issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	published := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	server := httptest.NewTLSServer(published)
	t.Cleanup(server.Close)
	published.SetIssuer(server.URL)
	ca, providers := filepath.Join(t.TempDir(), "ca.crt"), filepath.Join(t.TempDir(), "providers.yaml")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	must(t, os.WriteFile(providers, fmt.Appendf(nil, "providers: [{name: ci, kind: Workload, issuer: %q, caFile: %q}]", server.URL, ca), 0o600))
	return issuer{server.URL, key, providers}
}

// testJob needs a login service at the address, which knows the issuer.
func testJob(t *testing.T, ci issuer, client *http.Client, address string) {
	releases := everywhere(t, "releases")
	hire(t, "deployer", adminv1.UserSpec{
		Identities:   []adminv1.Identity{{Name: "job", Provider: "ci", Claims: map[string]adminv1.ClaimValue{"sub": "deploy"}}},
		RemoteGrants: remote("view", releases, "east"),
	})
	claims := fmt.Sprintf(`{"iss":%q,"aud":%q,"sub":"deploy","exp":%d}`, ci.url, address, time.Now().Add(10*time.Minute).Unix())
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address+"/workload/deployer/kubeconfig", nil)
	must(t, err)
	request.Header.Set("Authorization", "Bearer "+oidctest.SignIDToken(ci.key, "key", oidc.RS256, claims))
	response, err := client.Do(request)
	must(t, err)
	defer response.Body.Close()
	file, err := io.ReadAll(response.Body)
	if must(t, err); response.StatusCode != http.StatusOK {
		t.Fatalf("the exchange gave %d: %s", response.StatusCode, file)
	}

	tokens := tokensOf(t, string(file))
	if len(tokens) != 2 {
		t.Errorf("want contexts for the hub and east, have %d", len(tokens))
	}
	east.waitGets(t, tokens["east"], releases, allowed)
	hub.expect(t, 0, words("revoke deployer --all"+patient))
	east.waitGets(t, tokens["east"], releases, refused, dead)
}
