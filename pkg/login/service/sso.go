package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/login/protocol"
	"github.com/kuberoster/roster/pkg/login/provider"
)

// Providers returns those at which people, not jobs, sign in.
func (s *Service) Providers() []*provider.Provider {
	return slices.DeleteFunc(slices.Clone(s.options.Providers), func(at *provider.Provider) bool { return at.Kind == provider.Workload })
}

// Provider returns one of Providers.
func (s *Service) Provider(name string) (*provider.Provider, error) {
	if at := s.provider(name); at != nil && at.Kind != provider.Workload {
		return at, nil
	}
	return nil, Refuse(protocol.NotFound, "NoProvider", "there is no such provider")
}

func (s *Service) provider(name string) *provider.Provider {
	for _, at := range s.options.Providers {
		if at.Name == name {
			return at
		}
	}
	return nil
}

// ProviderError says in public what went wrong at a provider, and keeps the cause for the audit log.
func ProviderError(at *provider.Provider, cause error) error {
	refusal := Refuse(protocol.Denied, reasonBadToken, at.DisplayName+" did not confirm who you are; try again, and tell an administrator if this lasts")
	if errors.Is(cause, provider.ErrUnavailable) {
		refusal = Refuse(protocol.Unavailable, "ProviderUnavailable", at.DisplayName+" cannot be reached; try again later, or sign in another way")
	}
	return fmt.Errorf("%w: %w", refusal, cause)
}

// Return is a browser that has come back from a provider.
type Return struct {
	Provider *provider.Provider
	Flow     provider.Flow
	Code     string
	Device   string
}

// prove returns who came back, and the names of the Users that declare or have linked them.
func (s *Service) prove(ctx context.Context, caller *Caller, back Return) (*provider.Proof, sets.Set[string], error) {
	proof, err := back.Provider.Exchange(ctx, back.Flow, back.Code)
	if err != nil {
		return nil, nil, ProviderError(back.Provider, err)
	}
	caller.identity = fmt.Sprintf("%s %.255s %.254s", back.Provider.Name, proof.Subject, proof.Name)
	names, err := s.declaring(ctx, back.Provider, proof)
	if err != nil {
		return nil, nil, err
	}
	linked, err := s.holders(ctx, credential.LinkLabel(accountOf(proof)))
	return proof, names.Insert(linked...), err
}

func accountOf(proof *provider.Proof) credential.Account {
	return credential.Account{Issuer: proof.Issuer, Subject: proof.Subject, Name: label(cmp.Or(proof.Name, proof.Subject))}
}

// SignInAt starts a session for the one User that a provider's answer fits.
func (s *Service) SignInAt(ctx context.Context, caller *Caller, back Return) (*Login, error) {
	proof, names, err := s.prove(ctx, caller, back)
	if err != nil {
		return nil, err
	}
	refuse := func(reason string) error {
		return Refuse(protocol.Denied, reason, fmt.Sprintf("the account %s at %s cannot sign in here; use another account, or ask an administrator", accountOf(proof).Name, back.Provider.DisplayName))
	}
	switch {
	case names.Len() == 0 && proof.EmailsUnknown != nil:
		return nil, ProviderError(back.Provider, proof.EmailsUnknown)
	case names.Len() == 0:
		return nil, refuse(reasonNoIdentity)
	case names.Len() > 1:
		caller.detail = fmt.Sprintf("it fits %.500s", fmt.Sprint(sets.List(names)))
		return nil, refuse("AmbiguousIdentity")
	}
	p, reason, err := s.lookUp(ctx, caller, sets.List(names)[0])
	if p == nil {
		return nil, cmp.Or(err, refuse(reason))
	}

	// The tie counts only once it is stored, so of two accounts that race for an email one wins.
	var wayID string
	err = s.update(ctx, p, func(*credential.State) (tied bool) {
		wayID, reason, tied = s.recognise(p, back.Provider, proof)
		return tied
	})
	switch {
	case errors.Is(err, credential.ErrChanged):
		return nil, refuse(reasonChanged)
	case err != nil:
		return nil, err
	case reason != "":
		return nil, refuse(reason)
	}
	return s.start(ctx, caller, p, wayID, back.Device)
}

// recognise returns the person's way that a proof fits, or why none does. If that is an email which nobody
// has used yet, it ties the email to the account, and the credential needs storing.
func (s *Service) recognise(p *person, at *provider.Provider, proof *provider.Proof) (wayID, reason string, tied bool) {
	state, account := &p.credential.State, accountOf(proof)
	reason = reasonNoIdentity
	for _, identity := range p.user.Spec.Identities {
		if identity.Provider != at.Name || !proof.Fits(identity) {
			continue
		}
		wayID = identityWayID(at, identity)
		if _, missing := s.way(p, wayID); missing != "" {
			return "", missing, false
		}
		email := provider.EmailOf(identity)
		tieID := credential.TieID(at.Name, email)
		switch tie, taken := state.Ties[tieID]; {
		case email == "" || tie.Is(account):
			return wayID, "", false
		case !taken:
			state.Ties = credential.With(state.Ties, tieID, account)
			return wayID, "", true
		}
		reason = "EmailTiedToAnother"
	}
	if _, missing := s.way(p, linkWayID(at)); missing == "" && state.Links[at.Name].Is(account) {
		return linkWayID(at), "", false
	}
	return "", reason, false
}

// AcceptAt spends an invite on an account at a provider.
func (s *Service) AcceptAt(ctx context.Context, caller *Caller, token string, back Return) (*Login, error) {
	p, err := s.passwordlessInvitee(ctx, caller, invite.ParseToken(token))
	if err != nil {
		return nil, err
	}
	proof, names, err := s.prove(ctx, caller, back)
	if err != nil {
		return nil, err
	}
	// Linking it would lock the other User out.
	if names.Delete(p.user.Name).Len() > 0 {
		return nil, Refuse(protocol.Invalid, "IdentityTaken", fmt.Sprintf("the account %s at %s already signs in to another account here", accountOf(proof).Name, back.Provider.DisplayName))
	}
	// Without the emails a declared identity would be stored as a link, which outlives its removal.
	if proof.EmailsUnknown != nil {
		return nil, ProviderError(back.Provider, proof.EmailsUnknown)
	}
	return s.enrol(ctx, caller, p, back.Device, func(state *credential.State) string {
		if wayID, reason, _ := s.recognise(p, back.Provider, proof); reason == "" {
			return wayID
		}
		state.Links = credential.With(state.Links, back.Provider.Name, accountOf(proof))
		return linkWayID(back.Provider)
	})
}
