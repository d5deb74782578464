package invite

import (
	"context"
	"errors"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/credential"
)

// ErrNoInvite means that there is nothing to withdraw.
var ErrNoInvite = errors.New("the User has no invite")

// Expire makes an invite's link stop working, whatever a clock says. The invite itself stays: after a
// reset, it is what keeps a declared password from signing in alone.
func Expire(state *credential.State) {
	if state.Invited() {
		state.InviteExpires = time.Unix(0, 0)
	}
}

// Withdraw expires the User's invite. It fails with ErrEnrolled if the link has been used.
func Withdraw(ctx context.Context, core corev1client.CoreV1Interface, user *adminv1.User) error {
	store := credential.Store{Core: core}
	return retry.OnError(retry.DefaultRetry, func(err error) bool { return errors.Is(err, credential.ErrChanged) }, func() error {
		stored, err := store.Get(ctx, user.Namespace, user.UID)
		switch {
		case err != nil:
			return err
		case stored.Invited():
			Expire(&stored.State)
			return store.Put(ctx, user, stored)
		case stored.Enrolled():
			return ErrEnrolled
		}
		return ErrNoInvite
	})
}
