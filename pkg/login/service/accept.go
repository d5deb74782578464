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
	return Refuse(protocol.NotFound, reason, "this invite does not work any more. If you have already set up your account, just sign in. "+
		"If not, the link was replaced, cut short or has expired: ask an administrator for a new one")
}

var errNoPasswords = Refuse(protocol.Forbidden, reasonPasswordsOff, "this service does not use passwords; sign in with a browser")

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
	if p != nil && s.noPassword(p) == reasonNoDeclared {
		reason = reasonNoDeclared
	}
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

// passwordlessInvitee refuses a person with a declared password, for whom the link alone is not enough.
func (s *Service) passwordlessInvitee(ctx context.Context, caller *Caller, token invite.Token) (*person, error) {
	p, err := s.invitee(ctx, caller, token)
	if err == nil && s.declaresPassword(p.user) {
		return nil, Refuse(protocol.Forbidden, "DeclaredPassword", "accept this invite with the password that your administrator set")
	}
	return p, err
}

// Invitation describes an invite and writes nothing, so a mail scanner cannot spend one.
func (s *Service) Invitation(ctx context.Context, caller *Caller, token string) (protocol.Invitation, error) {
	p, err := s.invitee(ctx, caller, invite.ParseToken(token))
	if err != nil {
		return protocol.Invitation{}, err
	}
	// The seed is random, not derived from the link, which may sit in a mailbox for years.
	return protocol.Invitation{Info: s.Info(), User: p.user.Name, DeclaredPassword: p.declared != "", Seed: authenticator.NewSeed()}, nil
}

// Accept spends an invite on a password. After an error of kind Invalid the invite is still good.
func (s *Service) Accept(ctx context.Context, caller *Caller, request protocol.Acceptance) (*Login, error) {
	if s.options.NoPasswords {
		return nil, errNoPasswords
	}
	p, err := s.invitee(ctx, caller, invite.ParseToken(request.Token))
	if err != nil {
		return nil, err
	}
	var chosen credential.State
	if s.options.RequireTOTP || strings.TrimSpace(request.Code) != "" {
		step, ok := authenticator.Match(request.Seed, request.Code, 0, time.Now())
		if !ok {
			return nil, Refuse(protocol.Invalid, reasonBadCode, "the code does not match the key shown here; enter the one that your app shows for it now. "+
				"If that fails too, add the key to the app again, and check the phone's clock")
		}
		chosen.Seed, chosen.LastStep = request.Seed, step
	}
	if p.declared != "" {
		err = s.checkDeclared(ctx, p, request.Password)
	} else if err = password.Check(request.Password, p.user.Name); err != nil {
		err = Refuse(protocol.Invalid, "WeakPassword", err.Error())
	} else {
		chosen.PasswordHash, err = s.options.Hasher.Hash(ctx, request.Password)
	}
	if err != nil {
		return nil, err
	}
	return s.enrol(ctx, caller, p, request.Device, func(state *credential.State) string {
		state.PasswordHash, state.Seed, state.LastStep = chosen.PasswordHash, chosen.Seed, chosen.LastStep
		return ""
	})
}

// checkDeclared judges an invitee's guess at their declared password. Every verdict is stored before it
// counts, or guesses sent at once would outrun the throttle.
func (s *Service) checkDeclared(ctx context.Context, p *person, guess string) error {
	right, err := s.verify(ctx, p, guess)
	if err != nil {
		return err
	}
	err = s.edit(ctx, p, badLink(reasonChanged), func(state *credential.State) error {
		now := time.Now()
		if throttled(state, now) {
			return Refuse(protocol.TooMany, reasonThrottled, "too many wrong passwords; wait a few minutes")
		}
		// A right one counts too, until enrol clears the count, so that both need a write that changes something.
		countFailure(state, now)
		return nil
	})
	if err == nil && !right {
		return Refuse(protocol.Invalid, reasonBadPassword, "that is not the password that your administrator set")
	}
	return err
}

// enrol replaces the invite by the way that add sets up and names, in one write, and starts a session.
func (s *Service) enrol(ctx context.Context, caller *Caller, p *person, device string, add func(*credential.State) (wayID string)) (*Login, error) {
	var wayID string
	err := s.edit(ctx, p, badLink(reasonChanged), func(state *credential.State) error {
		*state = credential.State{Ties: state.Ties}
		wayID = add(state)
		return nil
	})
	if err != nil {
		return nil, err
	}
	login, err := s.start(ctx, caller, p, wayID, device)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", Refuse(protocol.Unavailable, "NoSession", "your account is set up, but no session could start; sign in, with the next code if you use one"), err)
	}
	return login, nil
}
