package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"
)

const (
	// keysLifetime is how long a key that the issuer has withdrawn may still be believed, while the issuer answers.
	keysLifetime = time.Hour
	retryAfter   = time.Minute
)

// issuer is what an OpenID Connect issuer publishes.
type issuer struct {
	*oidc.Provider
	keys    oidc.KeySet
	staleAt time.Time
}

type discovery struct {
	last    atomic.Pointer[issuer]
	running singleflight.Group
}

// discover returns the last answer while the issuer is down, so that the keys already fetched go on working.
func (p *Provider) discover(ctx context.Context) (*issuer, error) {
	if last := p.discovery.last.Load(); last != nil && time.Now().Before(last.staleAt) {
		return last, nil
	}
	_, err, _ := p.discovery.running.Do("", func() (any, error) {
		ctx := oidc.ClientContext(context.WithoutCancel(ctx), p.http)
		var published struct {
			Keys string `json:"jwks_uri"`
		}
		found, err := oidc.NewProvider(ctx, p.Issuer)
		if err == nil {
			err = found.Claims(&published)
		}
		if err == nil {
			p.discovery.last.Store(&issuer{found, oidc.NewRemoteKeySet(ctx, published.Keys), time.Now().Add(keysLifetime)})
		} else if last := p.discovery.last.Load(); last != nil {
			p.discovery.last.Store(&issuer{last.Provider, last.keys, time.Now().Add(retryAfter)})
		}
		return nil, err
	})
	if last := p.discovery.last.Load(); last != nil {
		return last, nil
	}
	return nil, unavailable(err)
}

var algorithms = []string{oidc.RS256, oidc.RS384, oidc.RS512, oidc.ES256, oidc.ES384, oidc.ES512, oidc.PS256, oidc.PS384, oidc.PS512, oidc.EdDSA}

// watchedKeys tells keys that could not be fetched from a bad signature, which the verifier reports alike.
type watchedKeys struct {
	oidc.KeySet
	outage error
}

func (w *watchedKeys) VerifySignature(ctx context.Context, token string) ([]byte, error) {
	payload, err := w.KeySet.VerifySignature(ctx, token)
	w.outage = errors.Unwrap(err)
	return payload, err
}

// verify checks a token's signature, issuer, audience and times.
func (p *Provider) verify(ctx context.Context, token, audience string) (*Proof, error) {
	found, err := p.discover(ctx)
	if err != nil {
		return nil, err
	}
	keys := &watchedKeys{KeySet: found.keys}
	verified, err := oidc.NewVerifier(p.Issuer, keys, &oidc.Config{ClientID: audience, SupportedSigningAlgs: algorithms}).Verify(ctx, token)
	if keys.outage != nil {
		return nil, unavailable(keys.outage)
	}
	if err != nil {
		return nil, err
	}
	var claims map[string]json.RawMessage
	if err := verified.Claims(&claims); err != nil {
		return nil, err
	}
	proof := &Proof{Issuer: p.Issuer, Subject: verified.Subject, Claims: map[string]string{}}
	for name, raw := range claims {
		// A list or an object has no one text, and so matches nothing.
		var text string
		if json.Unmarshal(raw, &text) != nil && raw[0] != '[' && raw[0] != '{' {
			text = string(raw)
		}
		proof.Claims[name] = text
	}
	proof.Claims["sub"] = proof.Subject
	return proof, nil
}

// person reads who an OpenID Connect provider has signed in.
func (p *Provider) person(ctx context.Context, tokens *oauth2.Token, nonce string) (*Proof, error) {
	token, _ := tokens.Extra("id_token").(string)
	proof, err := p.verify(ctx, token, p.ClientID)
	if err != nil {
		return nil, err
	}
	switch party := proof.Claims["azp"]; {
	case proof.Subject == "":
		return nil, errors.New("the ID token has no subject")
	case proof.Claims["nonce"] != nonce:
		return nil, errors.New("the ID token is for another sign-in")
	case party != "" && party != p.ClientID:
		return nil, errors.New("the ID token is for another client")
	}

	email, verified := proof.Claims["email"], proof.Claims["email_verified"]
	if verified == "" {
		// The standard lets a provider keep the email out of the token.
		info, err := p.userInfo(ctx, tokens)
		if err != nil {
			// The error has the provider's own words, which may quote the token.
			proof.EmailsUnknown = unavailable(errors.New(strings.ReplaceAll(err.Error(), tokens.AccessToken, "TOKEN")))
		} else if info.Subject == proof.Subject && info.Email != "" {
			email, verified = info.Email, fmt.Sprint(info.EmailVerified)
		}
	}
	if proof.Name = email; email != "" && verified == "true" {
		proof.Emails = []string{email}
	}
	return proof, nil
}

func (p *Provider) userInfo(ctx context.Context, tokens *oauth2.Token) (*oidc.UserInfo, error) {
	found, err := p.discover(ctx)
	if err != nil || found.UserInfoEndpoint() == "" {
		return &oidc.UserInfo{}, err
	}
	return found.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
}
