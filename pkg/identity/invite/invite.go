// Package invite makes the single-use links with which people choose their own credentials. Whoever
// holds a link can become its User, so making one takes the right to write Secrets in the directory.
package invite

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// Lifetime is how long a link works.
const Lifetime = 72 * time.Hour

// Why a User gets no link.
var (
	ErrInactive = errors.New("the User is suspended or has expired")
	ErrPending  = errors.New("the User already has an invite that has not expired")
	ErrEnrolled = errors.New("the User has already accepted an invite")
)

// Mode says what a new invite may replace.
type Mode int

const (
	// KeepPending replaces only an expired invite, so a link that was sent still works.
	KeepPending Mode = iota
	// ReplacePending replaces any invite that has not been accepted.
	ReplacePending
	// Reset also erases the password, authenticator, passkeys, links and ties, and ends every session.
	// Nobody signs in until the link is used.
	Reset
)

// Invite is a link. Only its hash is stored, so it cannot be shown again.
type Invite struct {
	Link    string
	Expires time.Time
}

// Issuer makes invites for the Users of one namespace. It is safe for concurrent use.
type Issuer struct {
	core corev1client.CoreV1Interface
	url  string
}

// NewIssuer finds the login service of a namespace, or fails with ErrNoService. It writes nothing.
func NewIssuer(ctx context.Context, core corev1client.CoreV1Interface, namespace string) (*Issuer, error) {
	serviceURL, err := Published(ctx, core, namespace)
	if err != nil {
		return nil, err
	}
	return &Issuer{core: core, url: serviceURL}, nil
}

// Invite makes a link for a User as the API server returned it. A first invite costs one request, and
// need not wait for the User's ServiceAccount.
func (i *Issuer) Invite(ctx context.Context, user *adminv1.User, mode Mode, now time.Time) (Invite, error) {
	// A suspended User may be reset: that is the safe order of things after a theft.
	if mode != Reset && access.Inactive(user, now) != "" {
		return Invite{}, ErrInactive
	}
	token := newToken(user.UID)
	invited := credential.State{InviteHash: token.hash(), InviteExpires: now.Add(Lifetime).Truncate(time.Second), InviteOptional: mode != Reset}
	store := credential.Store{Core: i.core}
	changed := func(err error) bool { return errors.Is(err, credential.ErrChanged) }

	err := store.Put(ctx, user, &credential.Credential{State: invited})
	if changed(err) {
		err = retry.OnError(retry.DefaultRetry, changed, func() error {
			stored, err := store.Get(ctx, user.Namespace, user.UID)
			switch {
			case err != nil:
				return err
			case stored.Enrolled() && mode != Reset:
				return ErrEnrolled
			case mode == KeepPending && now.Before(stored.InviteExpires):
				return ErrPending
			}
			if mode == Reset {
				stored.Erase()
			}
			// A new link does not undo the reset that an earlier one came with.
			optional := invited.InviteOptional && (stored.InviteOptional || !stored.Invited())
			stored.State = credential.State{InviteHash: invited.InviteHash, InviteExpires: invited.InviteExpires, InviteOptional: optional, Ties: stored.Ties}
			return store.Put(ctx, user, stored)
		})
	}
	// Sessions end after the password has gone, so that none can begin behind the sweep.
	if err == nil && mode == Reset {
		if err = i.endSessions(ctx, user); err != nil {
			err = fmt.Errorf("every way to sign in is erased, but some sessions may remain; reset again: %w", err)
		}
	}
	if err != nil {
		return Invite{}, err
	}
	return Invite{Link: i.url + Path + string(token), Expires: invited.InviteExpires}, nil
}

func (i *Issuer) endSessions(ctx context.Context, user *adminv1.User) error {
	sa, err := i.core.ServiceAccounts(user.Namespace).Get(ctx, user.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && account.Owner(sa) == "" {
		return nil
	}
	if err != nil {
		return err
	}
	return session.Store{Core: i.core}.DeleteAll(ctx, sa)
}
