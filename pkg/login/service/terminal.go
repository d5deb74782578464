package service

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"golang.org/x/oauth2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// codeLifetime leaves the time to paste a code.
const codeLifetime = 5 * time.Minute

func useCode(challenge string) string { return "code " + challenge }

// HandOver returns a code with which the terminal that made a PKCE challenge gets a session of its own.
// The code is that session's first secret, which is good for nothing but Redeem.
func (l *Login) HandOver(ctx context.Context, challenge, device string) (string, error) {
	ctx, cancel := detach(ctx)
	defer cancel()
	if err := l.service.makeRoom(ctx, l.person, l.session.ID); err != nil {
		return "", err
	}
	waiting := *l
	if err := waiting.create(ctx, session.OriginLogin, device, useCode(challenge), codeLifetime); err != nil {
		return "", err
	}
	// As for a download: a reset that has missed the new session has ended this one.
	if _, err := l.service.Resume(ctx, l.caller, l.Ticket()); err != nil {
		return "", l.service.discard(ctx, waiting.session, err)
	}
	l.caller.subject = waiting.session.ID
	return waiting.Ticket(), nil
}

// Redeem replaces a code by a ticket. That is one conditional write, so a code works once at all replicas.
func (s *Service) Redeem(ctx context.Context, caller *Caller, request protocol.Redemption) (*Login, error) {
	login, err := s.resume(ctx, caller, strings.TrimSpace(request.Code), useCode(oauth2.S256ChallengeFromVerifier(request.Verifier)))
	if err == nil {
		login.secret = rand.Text()
		login.session.RefreshHash = refreshHash(login.secret, useTicket, login.way)
		login.session.Expires = login.endIn(s.options.SessionTTL).Truncate(time.Second)
		err = s.sessions.Update(ctx, login.session)
	}
	switch {
	case err == nil:
		return login, nil
	case Public(err).Kind == protocol.Ended, apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return nil, Refuse(protocol.Invalid, "BadCode", "that code does not work: it is mistyped, used, older than five minutes, or for another terminal")
	}
	return nil, err
}
