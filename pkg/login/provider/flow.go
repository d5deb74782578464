package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// Flow is one trip of a browser to a provider and back. It is secret.
type Flow struct {
	RedirectURL, State, Nonce, Verifier string
}

// NewFlow starts a trip that ends at redirectURL.
func NewFlow(redirectURL string) Flow {
	return Flow{RedirectURL: redirectURL, State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
}

func (p *Provider) oauth(ctx context.Context, flow Flow) (*oauth2.Config, error) {
	config := &oauth2.Config{ClientID: p.ClientID, RedirectURL: flow.RedirectURL}
	if p.Kind == GitHub {
		base := strings.TrimSuffix(p.Issuer, "/") + "/login/oauth/"
		config.Endpoint = oauth2.Endpoint{AuthURL: base + "authorize", TokenURL: base + "access_token", AuthStyle: oauth2.AuthStyleInParams}
		config.Scopes = []string{"user:email"}
		return config, nil
	}
	found, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	config.Endpoint, config.Scopes = found.Endpoint(), []string{oidc.ScopeOpenID, oidc.ScopeEmail, oidc.ScopeProfile}
	if !strings.HasPrefix(config.Endpoint.AuthURL, "https://") {
		return nil, unavailable(errors.New("its authorization_endpoint is not HTTPS"))
	}
	return config, nil
}

// AuthURL returns where to send the browser. With again, the provider is asked to make the person sign in anew.
func (p *Provider) AuthURL(ctx context.Context, flow Flow, again bool) (string, error) {
	config, err := p.oauth(ctx, flow)
	if err != nil {
		return "", err
	}
	options, prompt := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(flow.Verifier)}, "select_account"
	if p.Kind == OIDC {
		options, prompt = append(options, oidc.Nonce(flow.Nonce)), "login"
	}
	if again {
		options = append(options, oauth2.SetAuthURLParam("prompt", prompt))
	}
	return config.AuthCodeURL(flow.State, options...), nil
}

// Exchange spends the code with which the browser came back, and returns who the person is.
func (p *Provider) Exchange(ctx context.Context, flow Flow, code string) (*Proof, error) {
	config, err := p.oauth(ctx, flow)
	if err != nil {
		return nil, err
	}
	if config.ClientSecret, err = p.clientSecret(); err != nil {
		return nil, unavailable(err)
	}
	ctx = oidc.ClientContext(ctx, p.http)
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(flow.Verifier))
	// The provider's own words could quote the code or the secret.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		err = fmt.Errorf("the token endpoint answered %d %.40q", refusal.Response.StatusCode, refusal.ErrorCode)
		if refusal.Response.StatusCode < http.StatusInternalServerError {
			return nil, err
		}
	}
	switch {
	case err != nil:
		return nil, unavailable(err)
	case p.Kind == GitHub:
		return p.gitHubUser(ctx, tokens)
	default:
		return p.person(ctx, tokens, flow.Nonce)
	}
}
