package service

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

const (
	// issuer marks the sessions that this service made.
	issuer = "roster-login"
	// maxSessions keeps one person from filling the directory with Secrets.
	maxSessions = 20
	// browserTTL is short because a page is left open on machines that a terminal is not.
	browserTTL      = time.Hour
	maxDeviceLength = 64
)

// Login is a session that was live when this request began.
type Login struct {
	*person
	service *Service
	caller  *Caller
	session *session.Session
	secret  string
}

func ended(reason string) error { return Refuse(protocol.Ended, reason, "your session has ended") }

// refreshHash has two halves. The first recognises the ticket. The second ties it to the User's UID and
// factors, so a session dies with the password that began it, even if it began while the others were
// being ended, or if nobody told the service that a declared password changed.
func refreshHash(secret string, p *person) []byte {
	return append(keyedHash(secret, "ticket"), keyedHash(secret, p.stamp())...)
}

func keyedHash(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

func (s *Service) start(ctx context.Context, caller *Caller, p *person, device string) (*Login, error) {
	ctx, cancel := detach(ctx)
	defer cancel()
	if err := s.makeRoom(ctx, p, ""); err != nil {
		return nil, err
	}
	ttl := s.options.SessionTTL
	if caller.Origin == session.OriginBrowser {
		ttl = min(ttl, browserTTL)
	}
	secret := rand.Text()
	started, err := s.sessions.Create(ctx, p.account, session.Details{
		Origin:      caller.Origin,
		Device:      label(device),
		Issuer:      issuer,
		Expires:     access.Earlier(time.Now().Add(ttl), access.End(p.user.Spec.ExpiresAt)),
		RefreshHash: refreshHash(secret, p),
	})
	if err != nil {
		return nil, err
	}
	caller.session = started.ID
	return &Login{person: p, service: s, caller: caller, session: started, secret: secret}, nil
}

// makeRoom ends a person's oldest sessions, but not the one to keep, until one more fits.
func (s *Service) makeRoom(ctx context.Context, p *person, keep string) error {
	sessions, err := s.sessions.List(ctx, p.account)
	sessions = slices.DeleteFunc(sessions, func(other *session.Session) bool { return other.Issuer != issuer })
	excess := len(sessions) + 1 - maxSessions
	for _, old := range sessions {
		if excess > 0 && old.ID != keep {
			err = errors.Join(err, s.sessions.Delete(ctx, old))
			excess--
		}
	}
	return err
}

func label(device string) string {
	printable := slices.DeleteFunc([]rune(device), func(r rune) bool { return !unicode.IsPrint(r) })
	return string(printable[:min(len(printable), maxDeviceLength)])
}

// Resume returns the session of a ticket if it and its User are still good. It is never throttled and
// hashes no password, so guessing cannot disturb it.
func (s *Service) Resume(ctx context.Context, caller *Caller, ticket string) (*Login, error) {
	id, secret, _ := strings.Cut(ticket, ".")
	found, err := s.sessions.Get(ctx, s.options.Directory, id)
	if errors.Is(err, session.ErrNotFound) {
		return nil, ended("NoSession")
	}
	if err != nil {
		return nil, err
	}
	if len(found.RefreshHash) < sha256.Size || !hmac.Equal(found.RefreshHash[:sha256.Size], keyedHash(secret, "ticket")) || found.Origin != caller.Origin {
		return nil, ended("WrongTicket")
	}
	caller.session = found.ID
	p, reason, err := s.lookUpEnrolled(ctx, caller, found.User)
	switch {
	case err != nil:
		return nil, err
	case p == nil:
	case !found.Live(p.account, time.Now()):
		reason = "SessionExpired"
	case !hmac.Equal(found.RefreshHash, refreshHash(secret, p)):
		reason = reasonChanged
	default:
		return &Login{person: p, service: s, caller: caller, session: found, secret: secret}, nil
	}
	// Deleting it kills its last token, and keeps it dead if the User or the old password comes back.
	if err := s.sessions.Delete(ctx, found); err != nil {
		return nil, errors.Join(ended(reason), err)
	}
	return nil, ended(reason)
}

// Ticket returns the secret that resumes the session.
func (l *Login) Ticket() string { return l.session.ID + "." + l.secret }

// Token mints a token for the API server.
func (l *Login) Token(ctx context.Context) (protocol.Token, error) {
	token, err := l.service.sessions.Mint(ctx, l.user, l.session, l.service.options.TokenTTL, time.Now())
	if errors.Is(err, session.ErrAccountReplaced) {
		err = ended(reasonNoAccount)
	}
	if err != nil {
		return protocol.Token{}, err
	}
	left := time.Until(access.Earlier(token.Expires, l.session.Expires))
	return protocol.Token{Token: token.Value, ExpiresInSeconds: int64(left.Seconds())}, nil
}

// SignOut ends the session.
func (l *Login) SignOut(ctx context.Context) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	return l.service.sessions.Delete(ctx, l.session)
}
