package cli

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"sync"
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/safetext"
)

// Links invites many people, and writes their links to standard output as CSV. It is safe for concurrent use.
type Links struct {
	issuer *invite.Issuer
	now    func() time.Time

	mu      sync.Mutex
	out     *csv.Writer
	invited int
}

// NewLinks starts the CSV.
func (e *Env) NewLinks(issuer *invite.Issuer) *Links {
	MakePrivate(e.Out)
	l := &Links{issuer: issuer, now: e.Now, out: csv.NewWriter(e.Out)}
	_ = l.out.Write([]string{"username", "nickname", "email", "link", "expires"}) // The next Flush reports a failure.
	return l
}

// Invite passes over a bot, and someone who is inactive, has a way to sign in, or holds a link that still works.
// It prints each link as soon as it exists, since it cannot be shown again.
func (l *Links) Invite(ctx context.Context, user *adminv1.User) error {
	if user.Spec.Password != nil || len(user.Spec.Identities) > 0 || user.Spec.KubeconfigSecret != nil {
		return nil
	}
	link, err := l.issuer.Invite(ctx, user, invite.KeepPending, l.now())
	if errors.Is(err, invite.ErrInactive) || errors.Is(err, invite.ErrPending) || errors.Is(err, invite.ErrEnrolled) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("inviting: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.out.Write([]string{user.Name, safetext.Cell(user.Spec.Nickname), safetext.Cell(user.Spec.Email), link.Link, link.Expires.UTC().Format(time.RFC3339)})
	if l.out.Flush(); l.out.Error() != nil {
		return fmt.Errorf("the link is lost; make another with kubectl roster invite: %w", l.out.Error())
	}
	l.invited++
	return nil
}

// Close ends the CSV, and returns how many were invited.
func (l *Links) Close() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out.Flush()
	return l.invited
}
