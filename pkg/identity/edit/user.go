package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// ChangeUser stores what change makes of a copy of the User. If another writer came first, change runs
// again on the new version. A change that brings an inactive User back brings back no old token.
func (c *Client) ChangeUser(ctx context.Context, user *adminv1.User, change func(*adminv1.User) error) (Result[*adminv1.User], error) {
	var early bool
	attempt := func() (Result[*adminv1.User], error) {
		return update(ctx, c, c.users(user), user, func(before, after *adminv1.User) error {
			early = false
			if err := cmp.Or(change(after), checkCopy(before.Spec, after.Spec)); err != nil || access.Inactive(before, c.Now()) == "" || access.Inactive(after, c.Now()) != "" {
				return err
			}
			early = !deactivated(before)
			return c.deleteLeftoverAccount(ctx, before)
		})
	}
	result, err := attempt()
	if !early || !Refused(err) {
		return result, err
	}

	// The admission policy refuses a return until the controller has carried the suspension out.
	user, waitErr := c.Await(ctx, user, c.Timeout, func(user *adminv1.User) (bool, error) {
		return deactivated(user) || access.Inactive(user, c.Now()) == "", nil
	})
	if waitErr != nil {
		return result, errors.Join(err, waitErr)
	}
	if result, err = attempt(); early && Refused(err) {
		err = fmt.Errorf("%s cannot return until its old access has ended: %s\n%w", user.Name, unsettled(ready(user, user.Status.Conditions)), err)
	}
	return result, err
}

// checkCopy refuses a change that a hub would undo.
func checkCopy(before, after adminv1.UserSpec) error {
	if after.IsActive = before.IsActive; before.CopyOf != nil && !equality.Semantic.DeepEqual(before, after) {
		return changeOnHub(before.CopyOf)
	}
	return nil
}

// deactivated reports whether the controller has ended the account of an inactive User.
func deactivated(user *adminv1.User) bool {
	condition := ready(user, user.Status.Conditions)
	return condition != nil && (condition.Reason == adminv1.ReasonInactive || condition.Reason == adminv1.ReasonExpired)
}

// Refused reports whether the API server turned a write down, as opposed to failing at it.
func Refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err)
}

// Suspend makes the User inactive. See Deactivate.
func (c *Client) Suspend(ctx context.Context, user *adminv1.User) (Result[*adminv1.User], error) {
	return c.Deactivate(ctx, user, func(user *adminv1.User) error {
		SetActive(user, false)
		return nil
	})
}

// Deactivate is ChangeUser for a change that leaves the User inactive. It also deletes the
// ServiceAccount and waits until that has gone, so it needs no controller unless there are member clusters.
func (c *Client) Deactivate(ctx context.Context, user *adminv1.User, change func(*adminv1.User) error) (Result[*adminv1.User], error) {
	var changeErr error
	// The User changes first, or the controller would make a new ServiceAccount.
	result, err := c.ChangeUser(ctx, user, func(user *adminv1.User) error {
		changeErr = change(user)
		return changeErr
	})
	switch {
	case changeErr != nil, Refused(err), errors.Is(err, errCopy), err != nil && c.Mode != Store:
		return result, err
	case err != nil:
		return result, c.endUnstored(ctx, user, err)
	case access.Inactive(result.After, c.Now()) == "":
		return result, nil
	}

	_, err = c.endAccount(ctx, user)
	if apierrors.IsForbidden(err) { // That leaves it to the controller.
		result.After, err = c.AwaitRevoked(ctx, result.After)
	}
	err = errors.Join(err, c.after(err).AwaitCopiesEnded(ctx, result.After))
	if err != nil && c.Mode == Store {
		err = fmt.Errorf("%s is marked inactive, but its tokens may still work: %w", user.Name, err)
	}
	return result, err
}

// endUnstored does what it can of a suspension that could not be stored. A full etcd still deletes.
func (c *Client) endUnstored(ctx context.Context, user *adminv1.User, cause error) error {
	outcome := "Its ServiceAccount is gone, which ends every token that it has now. " +
		"Once the cluster stores changes again, it gets a new one and can sign in: suspend it again then."
	if _, err := c.EndAccount(ctx, user); err != nil {
		outcome = "Its tokens may still work: " + err.Error()
	}
	return fmt.Errorf("%s is NOT suspended, because the change could not be stored: %w\n%s", user.Name, cause, outcome)
}

// Account returns the ServiceAccount that has the User's name, whoever made it, or nil.
func (c *Client) Account(ctx context.Context, user *adminv1.User) (*corev1.ServiceAccount, error) {
	sa, err := c.Kube.CoreV1().ServiceAccounts(user.Namespace).Get(ctx, user.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return sa, nil
}

func (c *Client) active(user *adminv1.User) bool { return access.Inactive(user, c.Now()) == "" }

// endAccount is EndAccount for this cluster alone. It returns the ServiceAccount that it deleted, or nil.
func (c *Client) endAccount(ctx context.Context, user *adminv1.User) (*corev1.ServiceAccount, error) {
	deleted, err := c.deleteAccount(ctx, user)
	if deleted == nil {
		return nil, err
	}
	return deleted, c.awaitDeleted(ctx, "the ServiceAccount", func() (metav1.Object, error) {
		return c.Kube.CoreV1().ServiceAccounts(user.Namespace).Get(ctx, user.Name, metav1.GetOptions{})
	})
}

// deleteAccount takes an earlier User's too, since bindings match by name. One that Roster did not make stays.
func (c *Client) deleteAccount(ctx context.Context, user *adminv1.User) (*corev1.ServiceAccount, error) {
	sa, err := c.Account(ctx, user)
	if err != nil || sa == nil || account.Owner(sa) == "" {
		return nil, err
	}
	if c.Mode == ClientDryRun {
		return sa, nil
	}
	err = c.Kube.CoreV1().ServiceAccounts(sa.Namespace).Delete(ctx, sa.Name, c.deleting(sa))
	// Either answer means that someone else deleted it first.
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return nil, fmt.Errorf("deleting the ServiceAccount: %w", err)
	}
	return sa, nil
}

// deleteLeftoverAccount comes before an inactive User is brought back. Its ServiceAccount is still
// there if the controller was down, and the old tokens would return with the User.
func (c *Client) deleteLeftoverAccount(ctx context.Context, user *adminv1.User) error {
	_, err := c.deleteAccount(ctx, user)
	if apierrors.IsForbidden(err) && deactivated(user) { // One who may not look has the controller's word for it.
		return nil
	}
	return err
}
