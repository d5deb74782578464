package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/identity/authenticator"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

func badLink(reason string) error {
	return Refuse(protocol.NotFound, reason, "this invite does not work: it was used, replaced or cut short, or it has expired; ask an administrator for a new one")
}

// invitee returns the person whose invite the token opens.
func (s *Service) invitee(ctx context.Context, caller *Caller, token invite.Token) (*person, error) {
	const reasonBadInvite = "BadInvite"
	if token.User() == "" {
		return nil, badLink(reasonBadInvite)
	}
	stored, err := s.credentials.Get(ctx, s.options.Directory, token.User())
	if errors.Is(err, credential.ErrUnusable) {
		return nil, badLink(reasonUnusable)
	}
	if err != nil {
		return nil, err
	}
	if !token.Opens(stored.State, time.Now()) {
		return nil, badLink(reasonBadInvite)
	}
	p, reason, err := s.lookUp(ctx, caller, stored.User)
	switch {
	case err != nil:
		return nil, err
	case reason == reasonNoAccount, reason == reasonNoDeclared:
		return nil, Refuse(protocol.Unavailable, reason, "your account is not ready yet, and the invite is still good; try again shortly, and tell an administrator if this lasts")
	case p == nil:
		return nil, badLink(reason)
	case !token.Opens(p.credential.State, time.Now()):
		// The name may be another User's by now.
		return nil, badLink(reasonBadInvite)
	}
	return p, nil
}

// Invitation describes an invite and writes nothing, so a mail scanner cannot spend one.
func (s *Service) Invitation(ctx context.Context, caller *Caller, token string) (protocol.Invitation, error) {
	p, err := s.invitee(ctx, caller, invite.Token(token))
	if err != nil {
		return protocol.Invitation{}, err
	}
	// The seed is random, not derived from the link, which may sit in a mailbox for years.
	return protocol.Invitation{Info: s.Info(), User: p.user.Name, DeclaredPassword: p.declared != "", Seed: authenticator.NewSeed()}, nil
}

// Accept spends an invite and starts a session. After an error of kind Invalid the invite is still good.
func (s *Service) Accept(ctx context.Context, caller *Caller, request protocol.Acceptance) (*Login, error) {
	p, err := s.invitee(ctx, caller, invite.Token(request.Token))
	if err != nil {
		return nil, err
	}
	var enrolled credential.State
	if s.options.RequireTOTP || strings.TrimSpace(request.Code) != "" {
		step, ok := authenticator.Match(request.Seed, request.Code, 0, time.Now())
		if !ok {
			return nil, Refuse(protocol.Invalid, reasonBadCode, "the code does not match; enter the one that your authenticator app shows now, and check the phone's clock")
		}
		enrolled.Seed, enrolled.LastStep = request.Seed, step
	}

	right := true
	if p.declared != "" {
		right, err = s.verify(ctx, p, request.Password)
	} else if err = password.Check(request.Password, p.user.Name); err != nil {
		err = Refuse(protocol.Invalid, "WeakPassword", err.Error())
	} else {
		enrolled.PasswordHash, err = s.options.Hasher.Hash(ctx, request.Password)
	}
	if err != nil {
		return nil, err
	}

	var refusal error
	err = s.update(ctx, p, func(state *credential.State) bool {
		switch now := time.Now(); {
		case throttled(state, now):
			refusal = Refuse(protocol.TooMany, reasonThrottled, "too many wrong passwords; wait a few minutes")
			return false
		case !right:
			refusal = Refuse(protocol.Invalid, reasonBadPassword, "that is not the password that your administrator set")
			countFailure(state, now)
		default:
			*state = enrolled
		}
		return true
	})
	switch {
	case errors.Is(err, credential.ErrChanged):
		return nil, badLink(reasonChanged)
	case err != nil:
		return nil, err
	case refusal != nil:
		return nil, refusal
	}
	login, err := s.start(ctx, caller, p, request.Device)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", Refuse(protocol.Unavailable, "NoSession", "your account is set up, but no session could start; sign in with your name, password and next code"), err)
	}
	return login, nil
}
