package tokens

import (
	"context"
	"fmt"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/self"
)

// statusLag is how long a Ready condition may still describe the ServiceAccount before this one.
const statusLag = 3 * time.Second

// awaitAccount returns the User's own ServiceAccount once its access is in place. Status decides only
// how long to wait: whether to issue at all is decided by the User and the ServiceAccount.
func (o *kubeconfigOptions) awaitAccount(ctx context.Context, clients *cli.Clients, user *adminv1.User) (*adminv1.User, *corev1.ServiceAccount, error) {
	var sa *corev1.ServiceAccount
	start, announced := time.Now(), false
	user, err := clients.Await(ctx, user, o.timeout, func(user *adminv1.User) (done bool, err error) {
		if sa, err = clients.Account(ctx, user); err != nil {
			return false, err
		}
		if err := o.refusal(user, sa); err != nil {
			return false, err
		}
		if settled(user, sa, o.Now(), time.Since(start)) {
			return true, nil
		}
		if !announced && time.Since(start) > time.Second {
			announced = true
			o.Notef("Waiting for %s to be ready...", user.Name)
		}
		return false, nil
	})
	if err != nil {
		return nil, nil, err
	}
	ready, why := cli.Condition(user, adminv1.ConditionReady), "the controller has not seen its latest change. Is it running?"
	if ready != nil && ready.Status != metav1.ConditionTrue {
		why = ready.Reason + ": " + ready.Message
	}
	switch {
	case account.StateOf(user, sa, o.Now()) != account.Active:
		return nil, nil, fmt.Errorf("%s has no ServiceAccount yet: %s", user.Name, why)
	case ready == nil || ready.Status != metav1.ConditionTrue:
		o.Notef("Warning: the token is valid, but %s may not have all its access yet: %s", user.Name, why)
	}
	return user, sa, nil
}

func (o *kubeconfigOptions) refusal(user *adminv1.User, sa *corev1.ServiceAccount) error {
	switch state := account.StateOf(user, sa, o.Now()); {
	case user.DeletionTimestamp != nil:
		return fmt.Errorf("%s is being deleted", user.Name)
	case state == account.Inactive:
		return fmt.Errorf("%s is suspended (inactive); to undo that: kubectl roster resume %s", user.Name, o.Ref(user))
	case state == account.Expired:
		return fmt.Errorf("%s expired at %s; to extend it: kubectl roster resume %s --expires 30d", user.Name, o.Moment(user.Spec.ExpiresAt.Time), o.Ref(user))
	case state == account.Conflict:
		return fmt.Errorf("%s is in conflict with the ServiceAccount %s/%s, which Roster did not make; give the User another name",
			user.Name, user.Namespace, user.Name)
	}
	return nil
}

// settled reports whether waiting longer would change nothing.
func settled(user *adminv1.User, sa *corev1.ServiceAccount, now time.Time, waited time.Duration) bool {
	ready := cli.Condition(user, adminv1.ConditionReady)
	if ready == nil || account.StateOf(user, sa, now) != account.Active {
		return false
	}
	if ready.Status != metav1.ConditionTrue {
		return ready.Reason == adminv1.ReasonPolicyMissing
	}
	older := ready.LastTransitionTime.Before(&sa.CreationTimestamp)
	return !older || max(now.Sub(sa.CreationTimestamp.Time), waited) > statusLag
}

// checkPermissions is the server's part of a dry run: a token cannot be bound to a session that was never stored.
func (o *kubeconfigOptions) checkPermissions(ctx context.Context, clients *cli.Clients, user *adminv1.User) error {
	if o.dryRun != cli.DryRunServer {
		return nil
	}
	for what, attributes := range map[string]authorizationv1.ResourceAttributes{
		"Secrets": {Verb: "create", Namespace: user.Namespace, Resource: "secrets"},
		"tokens":  {Verb: "create", Namespace: user.Namespace, Resource: "serviceaccounts", Subresource: "token", Name: user.Name},
	} {
		allowed, err := self.May(ctx, clients.Kube, attributes)
		if err != nil {
			return err
		}
		if !allowed {
			return fmt.Errorf("you may not create %s in namespace %s", what, user.Namespace)
		}
	}
	return nil
}
