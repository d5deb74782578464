package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// User returns who is signed in.
func (l *Login) User() *adminv1.User { return l.user }

// Session returns the session itself.
func (l *Login) Session() *session.Session { return l.session }

// HasAuthenticator reports whether the person must give codes.
func (l *Login) HasAuthenticator() bool { return l.credential.Seed != "" }

// writtenClaims is Claims without what was asked for. It reads only the person's own Groups.
func (l *Login) writtenClaims(ctx context.Context) ([]access.Claim, error) {
	options, now := l.service.options, time.Now()
	var groups []adminv1.Group
	for name := range access.Memberships(l.user, now) {
		group, err := options.Admin.Groups(options.Directory).Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading Group %s: %w", name, err)
		}
		groups = append(groups, *group)
	}
	return access.Policy{Directory: options.Directory, Cluster: access.NewSnapshot(groups, nil, nil, nil)}.UserClaims(l.user, now), nil
}

// Sessions returns the person's live sessions, oldest first.
func (l *Login) Sessions(ctx context.Context) ([]*session.Session, error) {
	sessions, err := l.service.sessions.List(ctx, l.account)
	return slices.DeleteFunc(sessions, func(s *session.Session) bool { return !s.Live(l.account, time.Now()) }), err
}

// BegunWith says which of the person's ways one of their sessions began with, or "" if none did.
func (l *Login) BegunWith(s *session.Session) string {
	if way, reason := l.service.way(l.person, s.Way); reason == "" && s.Issuer == issuer {
		return way.Title()
	}
	return ""
}

// EndSession ends one of the person's own sessions.
func (l *Login) EndSession(ctx context.Context, id string) error {
	found, err := l.service.sessions.Get(ctx, l.account.Namespace, id)
	if errors.Is(err, session.ErrNotFound) || err == nil && found.AccountUID != l.account.UID {
		return Refuse(protocol.NotFound, "NoSession", "you have no such session; it may have ended already")
	}
	if err != nil {
		return err
	}
	l.caller.subject = found.ID
	return l.service.end(ctx, found)
}

// end deletes a session at its holder's wish, and fails unless its tokens have ended with it.
func (s *Service) end(ctx context.Context, found *session.Session) error {
	if err := s.sessions.Delete(ctx, found); err != nil {
		return err
	}
	left, err := s.sessions.Get(ctx, found.Namespace, found.ID)
	switch {
	case errors.Is(err, session.ErrNotFound):
		return nil
	case err == nil && held(left):
		return Refuse(protocol.Unavailable, "SessionHeld", "a finalizer holds the session's Secret, so it will take about a minute to end")
	}
	return err
}

func held(s *session.Session) bool { return time.Now().Before(s.HeldUntil) }
