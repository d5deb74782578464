package service

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/login/provider"
)

// WayKind sorts the ways to sign in.
type WayKind string

// The kinds of way.
const (
	// WayPassword includes the code that goes with it.
	WayPassword WayKind = "password"
	WayPasskey  WayKind = "passkey"
	// WayLink is an account at a provider that the person chose.
	WayLink WayKind = "link"
	// WayIdentity is an entry of the User's spec.identities.
	WayIdentity WayKind = "identity"
)

// Way is one means by which a person or a job can sign in now. Each session records the one that it began
// with, and lasts only as long as that does.
type Way struct {
	Kind WayKind
	// ID is what a session records. It is "" for the password.
	ID string
	// Name is for people to read, and Provider is nil unless the way is at one.
	Name     string
	Provider *provider.Provider
	// Declared means that an administrator, not the person, adds and removes it.
	Declared        bool
	Added, LastUsed time.Time

	// stamp changes whenever the User is replaced or the way is. It is secret.
	stamp string
}

// Title names the way for people.
func (w Way) Title() string {
	switch {
	case w.Provider != nil:
		return w.Provider.DisplayName + ": " + w.Name
	case w.Kind == WayPasskey:
		return "Passkey: " + w.Name
	}
	return "Password"
}

func passkeyWayID(id string) string { return string(WayPasskey) + "/" + id }

func linkWayID(at *provider.Provider) string { return string(WayLink) + "/" + at.Name }

// identityWayID changes with whom the identity lets in.
func identityWayID(at *provider.Provider, identity adminv1.Identity) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", at.Kind, at.Issuer, identity.Email, identity.Subject, identity.Claims))
	return fmt.Sprintf("%s/%s/%x", WayIdentity, at.Name, sum[:16])
}

// providerOfWay returns the provider's name in a way's ID, or "".
func providerOfWay(id string) string {
	if parts := strings.Split(id, "/"); len(parts) > 1 && WayKind(parts[0]) != WayPasskey {
		return parts[1]
	}
	return ""
}

// ways returns all that a person has and the service accepts.
func (s *Service) ways(p *person) []Way {
	var ways []Way
	add := func(way Way, secret string) {
		way.stamp = fmt.Sprintf("%s %s %s", p.user.UID, way.ID, secret)
		ways = append(ways, way)
	}
	if s.noPassword(p) == "" {
		ways = append(ways, Way{Kind: WayPassword, Declared: p.declared != "", stamp: p.passwordStamp()})
	}
	// A declared password displaces what the person chose, so that changing it ends their access.
	chooses := !s.declaresPassword(p.user)
	if chooses && s.passkeys != nil {
		for _, id := range slices.Sorted(maps.Keys(p.credential.Passkeys)) {
			passkey := p.credential.Passkeys[id]
			add(Way{Kind: WayPasskey, ID: passkeyWayID(id), Name: passkey.Name, Added: passkey.Added, LastUsed: passkey.LastUsed}, string(passkey.PublicKey))
		}
	}
	for _, at := range s.Providers() {
		if link, ok := p.credential.Links[at.Name]; chooses && ok && link.Issuer == at.Issuer {
			add(Way{Kind: WayLink, ID: linkWayID(at), Name: link.Name, Provider: at}, link.Subject)
		}
	}
	if !p.credential.Invited() || p.credential.InviteOptional {
		for _, identity := range p.user.Spec.Identities {
			if at := s.provider(identity.Provider); at != nil {
				add(Way{Kind: WayIdentity, ID: identityWayID(at, identity), Name: identity.Name, Provider: at, Declared: true}, "")
			}
		}
	}
	return ways
}

// way returns the way of that ID, or why the person does not have it.
func (s *Service) way(p *person, id string) (_ Way, reason string) {
	for _, way := range s.ways(p) {
		if way.ID == id {
			return way, ""
		}
	}
	switch {
	case id == "":
		return Way{}, s.noPassword(p)
	case p.credential.Invited() && !p.credential.InviteOptional:
		return Way{}, reasonInvited
	}
	return Way{}, reasonWayRemoved
}

// noPassword returns why the person cannot sign in with a password, or "".
func (s *Service) noPassword(p *person) string {
	switch {
	case s.options.NoPasswords:
		return reasonPasswordsOff
	case p.user.Spec.Password != nil && p.declared == "":
		return reasonNoDeclared
	case p.credential.Invited():
		// Otherwise a reset would leave a declared password to stand alone.
		return reasonInvited
	case p.declared == "" && p.credential.PasswordHash == "":
		return reasonNoPassword
	case p.credential.Seed == "" && s.options.RequireTOTP:
		return reasonNoSeed
	}
	return ""
}

func (p *person) passwordStamp() string {
	if p.declared != "" {
		return fmt.Sprintf("%s %s declared %s", p.user.UID, p.credential.Seed, p.declared)
	}
	return fmt.Sprintf("%s %s chosen %s", p.user.UID, p.credential.Seed, p.credential.PasswordHash)
}
