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
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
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
	// useTicket is what the secret of a running session is for.
	useTicket = "ticket"
)

// Login is a session that was live when this request began.
type Login struct {
	*person
	way     Way
	service *Service
	caller  *Caller
	session *session.Session
	secret  string
	// groups are the directory's, once they have been read.
	groups *adminv1.GroupList
}

func ended(reason string) error { return Refuse(protocol.Ended, reason, "your session has ended") }

// refreshHash has two halves. The first recognises the secret. The second ties it to the User's UID and to
// the way of signing in, so a session stops working when the password that began it changes. That covers:
//   - a session that began while the others were being deleted;
//   - a declared password that changed without the service being told.
func refreshHash(secret, use string, way Way) []byte {
	return append(keyedHash(secret, use), keyedHash(secret, way.stamp)...)
}

func keyedHash(key, text string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// start begins a session for a person who has just proved the way of that ID.
func (s *Service) start(ctx context.Context, caller *Caller, p *person, wayID, device string) (*Login, error) {
	way, reason := s.way(p, wayID)
	if reason != "" {
		return nil, ended(reason)
	}
	ctx, cancel := detach(ctx)
	defer cancel()
	if err := s.makeRoom(ctx, p, ""); err != nil {
		return nil, err
	}
	ttl := s.options.SessionTTL
	if caller.Origin == session.OriginBrowser {
		ttl = min(ttl, browserTTL)
	}
	login := &Login{person: p, way: way, service: s, caller: caller}
	if err := login.create(ctx, caller.Origin, device, useTicket, ttl); err != nil {
		return nil, err
	}
	// A reset writes the credential and then deletes the sessions, so it may have missed this new one. That is
	// harmless for a password or a passkey, which is gone for good. But a provider's account can be linked again,
	// which would revive the session. So check it now.
	if way.Provider != nil {
		if _, err := s.Resume(ctx, caller, login.Ticket()); err != nil {
			return nil, s.discard(ctx, login.session, err)
		}
	}
	caller.session, caller.way = login.session.ID, way.ID
	return login, nil
}

// create gives a Login its session and secret.
func (l *Login) create(ctx context.Context, origin session.Origin, device, use string, ttl time.Duration) (err error) {
	l.secret = rand.Text()
	details := l.details(origin, device)
	details.Expires, details.RefreshHash = l.endIn(ttl), refreshHash(l.secret, use, l.way)
	l.session, err = l.service.sessions.Create(ctx, l.account, details)
	return err
}

func (l *Login) details(origin session.Origin, device string) session.Details {
	return session.Details{Origin: origin, Device: label(device), Issuer: issuer, Way: l.way.ID}
}

func (p *person) endIn(ttl time.Duration) time.Time {
	return access.Earlier(time.Now().Add(ttl), access.End(p.user.Spec.ExpiresAt))
}

// makeRoom ends a person's oldest sessions, but not the one to keep, until one more fits. Jobs have a
// limit of their own.
func (s *Service) makeRoom(ctx context.Context, p *person, keep string) error {
	sessions, err := s.sessions.List(ctx, p.account)
	sessions = slices.DeleteFunc(sessions, func(other *session.Session) bool {
		return other.Issuer != issuer || other.Origin == session.OriginWorkload
	})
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

// Resume returns the session of a ticket if it, its User and its way are still good. It is never
// throttled, hashes no password and asks no provider, so neither guessing nor an outage there disturbs it.
func (s *Service) Resume(ctx context.Context, caller *Caller, ticket string) (*Login, error) {
	return s.resume(ctx, caller, ticket, useTicket)
}

func (s *Service) resume(ctx context.Context, caller *Caller, ticket, use string) (*Login, error) {
	id, secret, _ := strings.Cut(ticket, ".")
	found, err := s.sessions.Get(ctx, s.options.Directory, id)
	if errors.Is(err, session.ErrNotFound) {
		return nil, ended("NoSession")
	}
	if err != nil {
		return nil, err
	}
	rightPlace := found.Origin == caller.Origin || found.Origin == session.OriginWorkload && caller.Origin == session.OriginLogin
	if len(found.RefreshHash) < sha256.Size || !hmac.Equal(found.RefreshHash[:sha256.Size], keyedHash(secret, use)) || !rightPlace {
		return nil, ended("WrongTicket")
	}
	caller.session, caller.way = found.ID, found.Way
	p, way, reason, err := s.lookUpWay(ctx, caller, found.User, found.Way)
	switch {
	case err != nil:
		return nil, err
	case p == nil:
	case !found.Live(p.account, time.Now()):
		reason = "SessionExpired"
	case !hmac.Equal(found.RefreshHash, refreshHash(secret, use, way)):
		reason = reasonChanged
	default:
		return &Login{person: p, way: way, service: s, caller: caller, session: found, secret: secret}, nil
	}
	// Deleting the session ends its last token. It also stays ended if the User or the old password comes back.
	if err := s.sessions.Delete(ctx, found); err != nil {
		return nil, errors.Join(ended(reason), err)
	}
	return nil, ended(reason)
}

// Ticket returns the secret that resumes the session.
func (l *Login) Ticket() string { return l.session.ID + "." + l.secret }

// SignOut ends the session.
func (l *Login) SignOut(ctx context.Context) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	return l.service.end(ctx, l.session)
}
