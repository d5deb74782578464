package login

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"
)

const (
	clientID     = "roster"
	clientSecret = "the-client-secret"
)

type claims map[string]any

// issuer stands in for an OpenID Connect provider, for GitHub and for a CI service. Whoever arrives with
// claims in the parameter "as" is signed in with them.
type issuer struct {
	url      string
	key      *rsa.PrivateKey
	down     atomic.Bool
	requests atomic.Int64
	// grants has the query of each code that is yet to be used, and people the claims of each access token.
	grants, people sync.Map
}

func startIssuer(t testing.TB) *issuer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	i := &issuer{key: key}
	published := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	i.url = serveTLS(t, func(w http.ResponseWriter, r *http.Request) {
		i.requests.Add(1)
		person, _ := i.people.Load(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		w.Header().Set("Content-Type", "application/json")
		switch path := r.URL.Path; {
		case i.down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case path == "/auth", path == "/login/oauth/authorize":
			code, query := rand.Text(), r.URL.Query()
			i.grants.Store(code, query)
			http.Redirect(w, r, query.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {query.Get("state")}}.Encode(), http.StatusFound)
		case path == "/token", path == "/login/oauth/access_token":
			i.exchange(w, r)
		case path == "/api/v3/user":
			_ = json.NewEncoder(w).Encode(person)
		case path == "/api/v3/user/emails":
			_ = json.NewEncoder(w).Encode(person.(claims)["emails"])
		default:
			published.ServeHTTP(w, r)
		}
	})
	published.SetIssuer(i.url)
	return i
}

func (i *issuer) exchange(w http.ResponseWriter, r *http.Request) {
	_, secret, _ := r.BasicAuth()
	grant, _ := i.grants.LoadAndDelete(r.FormValue("code"))
	query, _ := grant.(url.Values)
	person := claims{"aud": clientID, "nonce": query.Get("nonce")}
	if secret+r.FormValue("client_secret") != clientSecret || json.Unmarshal([]byte(query.Get("as")), &person) != nil ||
		query.Get("code_challenge") != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}
	token := rand.Text()
	i.people.Store(token, person)
	_ = json.NewEncoder(w).Encode(claims{"access_token": token, "token_type": "Bearer", "id_token": i.sign(person)})
}

// sign returns a JWT with the claims of each layer in turn.
func (i *issuer) sign(layers ...claims) string {
	all := claims{"iss": i.url, "exp": time.Now().Add(10 * time.Minute).Unix()}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	text, _ := json.Marshal(all)
	return oidctest.SignIDToken(i.key, "key", oidc.RS256, string(text))
}

// serveTLS serves on loopback with the tests' certificate, and returns the URL.
func serveTLS(t testing.TB, handle http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handle)
	server.TLS = serverTLS(t)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}
