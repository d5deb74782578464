package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// underWay is Ready while another loop is about to settle the matter and report back. It is never
// written: that would double the writes, and flap Ready for every new namespace.
var underWay = metav1.Condition{}

func (c *Controller) syncUser(ctx context.Context, name cache.ObjectName) error {
	c.yield(ctx)
	user := caches.Get(c.Caches.Users, name)
	c.mu.Lock()
	superseded := user != nil && c.superseded[name] != "" && c.superseded[name] == user.ResourceVersion
	if !superseded {
		delete(c.superseded, name)
	}
	failure := c.accountFailures[name]
	// Noted before looking, so that no namespace's event falls in between.
	if c.unsettled.Insert(name); user == nil {
		c.unsettled.Delete(name)
	}
	c.mu.Unlock()
	if user == nil || superseded {
		return nil
	}

	now := c.clock.Now()
	resolution := c.Caches.Policy.ResolveUser(user, now)
	c.users.AddAt(name, resolution.Next)
	ready, hasAccount := c.readiness(user, resolution, failure, now)
	if ready.Status == metav1.ConditionTrue || !slices.ContainsFunc(resolution.Entitlements, byPattern) {
		c.mu.Lock()
		c.unsettled.Delete(name)
		c.mu.Unlock()
	}
	if ready == underWay {
		return nil
	}
	conditions := []metav1.Condition{ready, grantsResolved(resolution)}
	if user.Spec.KubeconfigSecret != nil {
		conditions = append(conditions, c.Credentials.Condition(user)...)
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
		c.mu.Lock()
		c.superseded[name] = user.ResourceVersion
		c.mu.Unlock()
	}
	c.warn(user, user.Status.Conditions, status.Conditions)
	return nil
}

func (c *Controller) readiness(user *adminv1.User, resolution access.Resolution, failure error, now time.Time) (_ metav1.Condition, hasAccount bool) {
	name := cache.MetaObjectToName(user)
	sa, held := c.Ledger.Account(name)
	recorded, ledgerErr := c.Ledger.Recorded(name)
	hasAccount = sa != nil && account.BelongsTo(sa, user)

	switch inactive := access.Inactive(user, now); {
	case failure != nil:
		return notReady(adminv1.ReasonFailed, failure.Error()), hasAccount
	case inactive != "" && hasAccount:
		return underWay, true
	case inactive == adminv1.ReasonExpired:
		return notReady(inactive, "spec.expiresAt has passed"), false
	case inactive != "":
		return notReady(inactive, "the User is suspended or being deleted"), false
	case account.Reserved(user.Name):
		return notReady(adminv1.ReasonServiceAccountConflict, "the ServiceAccount named default belongs to Kubernetes; give the User another name"), false
	case sa != nil && account.Owner(sa) == "":
		return notReady(adminv1.ReasonServiceAccountConflict, "a ServiceAccount of this name exists and Roster did not make it; delete it or give the User another name"), false
	case sa != nil && sa.DeletionTimestamp != nil:
		return notReady(adminv1.ReasonPending, "a finalizer holds the previous ServiceAccount"), false
	case held && (len(resolution.Entitlements) > 0 || !hasAccount) && ledgerErr == nil:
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
		bound, err := c.Bindings.Bound(name, entitlement.Target)
		switch {
		case errors.Is(err, bindings.ErrWithheld):
			return notReady(adminv1.ReasonPolicyMissing, err.Error()), true
		case err != nil:
			return notReady(adminv1.ReasonFailed, err.Error()), true
		}
		settled = settled && bound
	}
	if !settled {
		return underWay, true
	}
	return metav1.Condition{Type: adminv1.ConditionReady, Status: metav1.ConditionTrue, Reason: adminv1.ReasonReady}, true
}

func byPattern(e access.Entitlement) bool { return access.HasPattern(e.Claim.Grant) }

func notReady(reason, message string) metav1.Condition {
	return metav1.Condition{Type: adminv1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message}
}
