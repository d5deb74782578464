package status

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// underWay is Ready while another loop is about to settle the matter and report back. It is never
// written: that would double the writes, and flap Ready for every new namespace.
var underWay = metav1.Condition{}

// waiting are the reasons that another loop will clear.
var waiting = []string{adminv1.ReasonPending, adminv1.ReasonFailed, adminv1.ReasonPolicyMissing}

func (c *Controller) syncUser(ctx context.Context, name cache.ObjectName) error {
	c.yield(ctx)
	user := caches.Get(c.Caches.Users, name)
	if version, _ := c.superseded.Load(name); user != nil && version == user.ResourceVersion {
		return nil
	}
	if c.superseded.Delete(name); user == nil {
		return nil
	}

	now := c.clock.Now()
	resolution := c.Caches.Policy.ResolveUser(user, now)
	c.users.AddAt(name, resolution.Next)
	ready, hasAccount := c.readiness(user, resolution, now)
	if ready == underWay || slices.Contains(waiting, ready.Reason) {
		c.users.AddAfter(name, recheck)
	}
	if ready == underWay {
		return nil
	}
	conditions := []metav1.Condition{ready, grantsResolved(resolution)}
	if user.Spec.KubeconfigSecret != nil {
		conditions = append(conditions, c.Secrets.Condition(user)...)
	}
	status := adminv1.UserStatus{ObservedGeneration: user.Generation, Conditions: stamp(conditions, user.Status.Conditions, user.Generation, now)}
	if hasAccount {
		status.ServiceAccount = user.Name
	}
	if status.ObservedGeneration == user.Status.ObservedGeneration && status.ServiceAccount == user.Status.ServiceAccount &&
		slices.Equal(status.Conditions, user.Status.Conditions) {
		return nil
	}

	// The status subresource takes nothing else from the object, so nothing else is sent.
	stored, err := c.client.Users(user.Namespace).UpdateStatus(ctx, &adminv1.User{ObjectMeta: identity(user), Status: status}, metav1.UpdateOptions{})
	if err != nil {
		return fmt.Errorf("writing the User's status: %w", err)
	}
	if stored.ResourceVersion != user.ResourceVersion {
		c.superseded.Store(name, user.ResourceVersion)
	}
	c.warn(user, user.Status.Conditions, status.Conditions)
	return nil
}

func (c *Controller) readiness(user *adminv1.User, resolution access.Resolution, now time.Time) (_ metav1.Condition, hasAccount bool) {
	name := cache.MetaObjectToName(user)
	sa, held := c.Ledger.Account(name)
	recorded, ledgerErr := c.Ledger.Recorded(name)
	hasAccount = sa != nil && account.BelongsTo(sa, user)

	switch state, failure := account.StateOf(user, sa, now), c.Accounts.Failure(name); {
	case failure != nil:
		return notReady(adminv1.ReasonFailed, failure.Error()), hasAccount
	case state != account.Active && hasAccount:
		return underWay, true
	case state == account.Expired:
		return notReady(string(state), "spec.expiresAt has passed"), false
	case state == account.Inactive:
		return notReady(string(state), "the User is suspended or being deleted"), false
	case state == account.Conflict && account.Reserved(user.Name):
		return notReady(string(state), "the ServiceAccount named default belongs to Kubernetes; give the User another name"), false
	case state == account.Conflict:
		return notReady(string(state), "a ServiceAccount of this name exists and Roster did not make it; delete it or give the User another name"), false
	case sa != nil && sa.DeletionTimestamp != nil:
		return notReady(adminv1.ReasonPending, "a finalizer holds the previous ServiceAccount"), false
	case (held && (len(resolution.Entitlements) > 0 || !hasAccount) || !hasAccount && c.Bindings.Index.Has(name)) && ledgerErr == nil:
		return notReady(adminv1.ReasonPending, "the name was in use a moment ago; access follows once the old bindings are gone and the API server has forgotten the old tokens (11 s)"), hasAccount
	case !hasAccount && meta.IsStatusConditionTrue(user.Status.Conditions, adminv1.ConditionReady):
		return notReady(adminv1.ReasonPending, "the ServiceAccount is being replaced"), false
	case !hasAccount:
		return underWay, false
	case ledgerErr != nil:
		return notReady(adminv1.ReasonFailed, ledgerErr.Error()), true
	}

	settled := recorded
	for _, entitlement := range resolution.Entitlements {
		if c.Bindings.Index.Bound(name, entitlement.Target) {
			continue
		}
		if _, err := c.Caches.View().Guard(); err != nil {
			return notReady(adminv1.ReasonPolicyMissing, err.Error()+"; no access is added until make install is run again"), true
		}
		if err := c.Bindings.Queue.Failure(entitlement.Target); err != nil {
			return notReady(adminv1.ReasonFailed, err.Error()), true
		}
		settled = false
	}
	if !settled {
		return underWay, true
	}
	return metav1.Condition{Type: adminv1.ConditionReady, Status: metav1.ConditionTrue, Reason: adminv1.ReasonReady}, true
}

func notReady(reason, message string) metav1.Condition {
	return metav1.Condition{Type: adminv1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}
