package bindings

import (
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/caches"
)

// holders says which of the subjects looked at should be bound, and by which claim.
type holders map[rbacv1.Subject]access.Claim

// holdersAmong looks at some Users only.
func (c *Controller) holdersAmong(names sets.Set[cache.ObjectName], target access.Target, now time.Time) holders {
	found := make(holders, len(names))
	for name := range names {
		c.consider(found, caches.Get(c.caches.Users, name), target, now)
	}
	return found
}

// allHolders looks at everyone whom a grant could give the target.
func (c *Controller) allHolders(target access.Target, now time.Time) holders {
	candidates := c.caches.MayGive(target)
	found := make(holders, len(candidates.Users))
	for _, user := range candidates.Users {
		c.consider(found, user, target, now)
	}
	for _, group := range candidates.Groups {
		claim, gives := c.best(access.GroupClaims(group, now), target)
		if !gives {
			continue
		}
		for _, external := range group.Spec.ExternalSubjects {
			found[rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: external.Kind, Name: external.Name}] = claim
		}
		for _, member := range c.caches.Members(group) {
			c.consider(found, member, target, now)
		}
	}
	return found
}

func (c *Controller) consider(found holders, user *adminv1.User, target access.Target, now time.Time) {
	if claim, holds := c.best(c.claimsOf(user, now), target); holds {
		found[subjectOf(cache.MetaObjectToName(user))] = claim
	}
}

// claimsOf returns nothing for a User who is gone or whose name may not be bound now.
func (c *Controller) claimsOf(user *adminv1.User, now time.Time) []access.Claim {
	if user == nil || !c.ledger.Bindable(user) {
		return nil
	}
	return c.caches.Policy.UserClaims(user, now)
}

// best returns the first claim that gives the target. If it ends, the sync at its end finds the next.
func (c *Controller) best(claims []access.Claim, target access.Target) (access.Claim, bool) {
	for _, claim := range claims {
		if c.caches.Policy.Covers(claim, target) {
			return claim, true
		}
	}
	return access.Claim{}, false
}
