package service_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/logintest"
	"github.com/kuberoster/roster/pkg/login/provider"
	"github.com/kuberoster/roster/pkg/login/service"
)

const accessToken = "the-access-token"

// startProvider serves an issuer named sso, whose codes are the claims of its ID tokens. Its userinfo
// endpoint fails, and quotes the token as some servers do.
func startProvider(t *testing.T) *provider.Provider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	published := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch issuer := "https://" + r.Host; r.URL.Path {
		case "/.well-known/openid-configuration":
			fmt.Fprintf(w, `{"issuer":"%[1]s","authorization_endpoint":"%[1]s/auth","token_endpoint":"%[1]s/token","userinfo_endpoint":"%[1]s/userinfo","jwks_uri":"%[1]s/keys"}`, issuer)
		case "/token":
			claims := fmt.Sprintf(`{"iss":%q,"aud":"roster","exp":%d,%s}`, issuer, time.Now().Add(time.Hour).Unix(), r.FormValue("code"))
			fmt.Fprintf(w, `{"access_token":%q,"id_token":%q}`, accessToken, oidctest.SignIDToken(key, "key", oidc.RS256, claims))
		case "/userinfo":
			http.Error(w, "Invalid access token: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		default:
			published.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	config := provider.Config{Name: "sso", Kind: provider.OIDC, Issuer: server.URL, ClientID: "roster",
		ClientSecretFile: filepath.Join(t.TempDir(), "secret"), CAFile: filepath.Join(t.TempDir(), "ca.crt")}
	must(t, os.WriteFile(config.ClientSecretFile, []byte("hush"), 0o600))
	must(t, os.WriteFile(config.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	at, err := provider.New(config)
	must(t, err)
	return at
}

// onTheRealClock is for tests with a provider, which the network keeps out of a bubble.
func onTheRealClock(t *testing.T) *fixture {
	return &fixture{Cluster: logintest.New(t), t: t, seed: authenticator.NewSeed(), address: netip.MustParseAddr("192.0.2.0")}
}

// serve starts a replica with a provider. It sees only the Users that exist by now.
func (f *fixture) serve(at *provider.Provider, hook logintest.Hook) {
	options := f.Replica(hook)
	options.Providers = []*provider.Provider{at}
	f.service = service.New(options)
	ctx, stop := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.service.Run(ctx) })
	f.t.Cleanup(func() { stop(); running.Wait() })
}

func back(at *provider.Provider, claims string) service.Return {
	flow := provider.NewFlow(logintest.URL)
	return service.Return{Provider: at, Flow: flow, Code: fmt.Sprintf(`"nonce":%q,%s`, flow.Nonce, claims)}
}

var lena = adminv1.UserSpec{Identities: []adminv1.Identity{{Name: "work", Provider: "sso", Email: "lena@example.com"}}}

// An identity works again once the reset's link is used, and so would a session that the reset had missed.
func TestAResetOvertakesASignInAtAProvider(t *testing.T) {
	f, at := onTheRealClock(t), startProvider(t)
	const claims = `"sub":"first","email":"lena@example.com","email_verified":true`
	user, overtake := f.AddUser("lena", lena), make(chan func(), 1)
	f.serve(at, func(action clienttesting.Action) error {
		if action.Matches("create", "secrets") && len(overtake) > 0 {
			(<-overtake)()
		}
		return nil
	})
	_, err := f.service.SignInAt(t.Context(), f.caller(), back(at, claims))
	must(t, err)

	overtake <- func() { f.Invite(user, invite.Reset) }
	missed, err := f.service.SignInAt(t.Context(), f.caller(), back(at, claims))
	if err == nil {
		_, err = f.service.AcceptAt(t.Context(), f.caller(), f.Invite(user, invite.ReplacePending), back(at, strings.Replace(claims, "first", "second", 1)))
		must(t, err)
		t.Fatalf("the sign-in outlived the reset, and renewing it once another account has the User gives %v", f.renew(missed))
	}
	expect(t, err, "InvitePending")
	f.expectSessions(0)
}

func TestAProvidersErrorKeepsItsTokenOutOfTheLog(t *testing.T) {
	f, at := onTheRealClock(t), startProvider(t)
	f.AddUser("lena", lena)
	f.serve(at, nil)
	_, err := f.service.SignInAt(t.Context(), f.caller(), back(at, `"sub":"first"`))
	expect(t, err, "ProviderUnavailable")
	if !strings.Contains(err.Error(), "401") || strings.Contains(err.Error(), accessToken) {
		t.Errorf("the audit log gets %q", err)
	}
}
