package cli

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// Account returns the ServiceAccount that has the User's name, whoever made it, or nil.
func (c *Clients) Account(ctx context.Context, user *adminv1.User) (*corev1.ServiceAccount, error) {
	sa, err := c.Kube.CoreV1().ServiceAccounts(user.Namespace).Get(ctx, user.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return sa, nil
}

// DeleteAccount deletes the User's ServiceAccount, which ends every token for it, and reports whether
// there was one. An earlier User's goes too, since bindings match by name. One that Roster did not make stays.
func (c *Clients) DeleteAccount(ctx context.Context, user *adminv1.User, dryRun DryRun) (bool, error) {
	sa, err := c.Account(ctx, user)
	if err != nil || sa == nil || account.Owner(sa) == "" {
		return false, err
	}
	if dryRun == DryRunClient {
		return true, nil
	}
	options := metav1.NewPreconditionDeleteOptions(string(sa.UID))
	options.DryRun = dryRun.Options()
	err = c.Kube.CoreV1().ServiceAccounts(sa.Namespace).Delete(ctx, sa.Name, *options)
	// Either answer means that someone else deleted it first.
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return false, fmt.Errorf("deleting the ServiceAccount: %w", err)
	}
	return true, nil
}

// DeleteLeftoverAccount must come before an inactive User is brought back. Its ServiceAccount is still
// there if the controller was down, and the old tokens would return with the User.
func (c *Clients) DeleteLeftoverAccount(ctx context.Context, user *adminv1.User, dryRun DryRun) error {
	_, err := c.DeleteAccount(ctx, user, dryRun)
	if !apierrors.IsForbidden(err) {
		return err
	}
	// One who may not look has the controller's word for it.
	if Condition(user, adminv1.ConditionReady) != nil && user.Status.ServiceAccount == "" {
		return nil
	}
	return fmt.Errorf("the controller has not ended the old tokens of %s yet; try again once it runs: %w", user.Name, err)
}

// Condition returns a condition of the User's present generation, or nil.
func Condition(user *adminv1.User, conditionType string) *metav1.Condition {
	condition := meta.FindStatusCondition(user.Status.Conditions, conditionType)
	if condition == nil || condition.ObservedGeneration != user.Generation {
		return nil
	}
	return condition
}

// Await reads the User again and again until done or out of patience, and returns the last reading
// either way. It polls, so that the caller needs no more than get.
func (c *Clients) Await(ctx context.Context, user *adminv1.User, patience time.Duration, done func(*adminv1.User) (bool, error)) (*adminv1.User, error) {
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if finished, err := done(user); finished || err != nil || !time.Now().Before(deadline) {
			return user, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
		latest, err := c.Roster.AdminV1().Users(user.Namespace).Get(ctx, user.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if latest.UID != user.UID {
			return nil, fmt.Errorf("%s was deleted and created again meanwhile", user.Name)
		}
		user = latest
	}
}

// Ref names a User in a suggested command, with -n if the caller gave one.
func (e *Env) Ref(user *adminv1.User) string {
	if *e.Flags.Namespace == "" {
		return user.Name
	}
	return user.Name + " -n " + user.Namespace
}
