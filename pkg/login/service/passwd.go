package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/password"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// ChangePassword replaces the password, ends every session and starts one in place of this, so that a
// stolen copy of this very ticket dies too. It asks for both factors: a session alone is no way to test
// or change either.
func (l *Login) ChangePassword(ctx context.Context, request protocol.PasswordChange) (*Login, error) {
	s := l.service
	if l.declared != "" {
		return nil, Refuse(protocol.Forbidden, "DeclaredPassword", "your password is kept in a Secret that an administrator manages, so it cannot be changed here")
	}
	if err := password.Check(request.NewPassword, l.user.Name); err != nil {
		return nil, Refuse(protocol.Invalid, "WeakPassword", err.Error())
	}
	p, err := s.authenticate(ctx, l.caller, l.user.Name, request.Password, request.Code)
	if err != nil {
		return nil, err
	}
	if p.passwordStamp() != l.passwordStamp() {
		return nil, ended(reasonChanged)
	}
	hash, err := s.options.Hasher.Hash(ctx, request.NewPassword)
	if err != nil {
		return nil, err
	}
	err = s.edit(ctx, p, ended(reasonChanged), func(state *credential.State) error {
		state.PasswordHash = hash
		return nil
	})
	if err != nil {
		return nil, err
	}

	// No session can be renewed now, but their last tokens work until they are deleted.
	ctx, cancel := detach(ctx)
	defer cancel()
	var next *Login
	l.caller.subject = l.session.ID
	var left []*session.Session
	if err = s.sessions.DeleteAll(ctx, p.account); err == nil {
		left, err = s.sessions.List(ctx, p.account)
	}
	if slices.ContainsFunc(left, held) {
		return nil, Refuse(protocol.Unavailable, "SessionHeld",
			"your password has changed, but a finalizer keeps your old sessions' tokens working for about a minute; sign in with the new one")
	}
	if err == nil {
		next, err = s.start(ctx, l.caller, p, "", l.session.Device)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", Refuse(protocol.Unavailable, "SessionsRemain",
			"your password has changed, but some sessions may remain; sign in with the new one and end them on the login page"), err)
	}
	return next, nil
}
