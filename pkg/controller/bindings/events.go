package bindings

import (
	"context"
	"maps"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

// Each handler queues the targets that its event touches, as the other caches stand at that moment. If
// one of those changes too, its own event queues the difference.

// beforeAnyExpiry makes a handler see expired grants too: they may still be bound.
var beforeAnyExpiry = time.Time{}

func (c *Controller) watch() {
	// These skip what is already there, so they come before Users and Groups, whose replay covers it.
	c.caches.WatchRoles(c.roleChanged)
	c.caches.WatchNamespaces(c.namespaceChanged)
	c.caches.WatchGuard(c.guardChanged)
	c.ledger.OnBindable(c.accountChanged)
	caches.Watch(c.caches, c.caches.Groups, c.groupChanged)
	caches.Watch(c.caches, c.caches.Users, c.userChanged)
	c.caches.WatchBindings(c.bindingChanged)

	holdLeavers := func(subjects []rbacv1.Subject) {
		for _, subject := range subjects {
			if name, ok := userOf(subject); ok {
				c.ledger.WasBound(name)
			}
		}
	}
	for _, binding := range caches.List(c.caches.RoleBindings) {
		holdLeavers(binding.Subjects)
	}
	for _, binding := range caches.List(c.caches.ClusterRoleBindings) {
		holdLeavers(binding.Subjects)
	}
}

func (c *Controller) userChanged(before, after *adminv1.User) {
	if !caches.SpecChanged(before, after) {
		return
	}
	var versions []*adminv1.User
	if before != nil {
		versions = append(versions, before)
	}
	// A User with no ServiceAccount yet comes back through accountChanged.
	if after != nil && c.ledger.Bindable(after) {
		versions = append(versions, after)
	}
	c.edits.add(versions...)
}

func (c *Controller) accountChanged(name cache.ObjectName) {
	switch user := caches.Get(c.caches.Users, name); {
	case user == nil:
	case c.ledger.Bindable(user):
		c.arrivals.add(user)
	default:
		c.edits.add(user)
	}
}

func (c *Controller) syncEdits(_ context.Context, name cache.ObjectName) error {
	if user := c.edits.take(name); user != nil {
		c.enqueueUsers(user)
	}
	return nil
}

// enqueueUsers has the targets of these versions of Users look at their names again.
func (c *Controller) enqueueUsers(versions ...*adminv1.User) {
	now, touched := c.clock.Now(), sets.New[access.Target]()
	for _, version := range versions {
		name := cache.MetaObjectToName(version)
		current := map[string][]access.Claim{}
		for _, claim := range c.claimsOf(c.caches.Policy, caches.Get(c.caches.Users, name), now) {
			_, role := claim.Role()
			current[role] = append(current[role], claim)
		}
		for target := range c.targetsOf(c.caches.Policy.UserClaims(version, beforeAnyExpiry)) {
			claim, keeps := firstCovering(c.caches.Policy, current[target.Role], target)
			c.edit(target, func(s *state) {
				_, bound := s.bound[subjectOf(name)]
				// Most of a User's targets are as they should be, timer included. A sync under way may change that.
				if bound && keeps && !s.syncing && access.Earlier(s.nextExpiry, claim.Until).Equal(s.nextExpiry) {
					return
				}
				s.addUser(name)
				s.removal = s.removal || (bound && !keeps)
				touched.Insert(target)
			})
		}
	}
	for target := range touched {
		c.Queue.Add(target)
	}
}

func (c *Controller) groupChanged(before, after *adminv1.Group) {
	if !caches.SpecChanged(before, after) {
		return
	}
	targets := func(group *adminv1.Group, now time.Time) sets.Set[access.Target] {
		if group == nil {
			return nil
		}
		return c.targetsOf(access.GroupClaims(group, now))
	}
	had, has := targets(before, beforeAnyExpiry), targets(after, c.clock.Now())
	subjectsChanged := before != nil && after != nil && !slices.Equal(before.Spec.ExternalSubjects, after.Spec.ExternalSubjects)
	for target := range had {
		c.enqueue(target, subjectsChanged || !has.Has(target))
	}
	for target := range has {
		c.enqueue(target, false)
	}
}

func (c *Controller) namespaceChanged(namespace string) {
	// Not the cache of bindings: it lacks one that is being written right now.
	c.mu.RLock()
	known := slices.Collect(maps.Keys(c.targets[namespace]))
	c.mu.RUnlock()
	for _, target := range known {
		c.enqueue(target, true)
	}
	c.enqueueCovered(c.caches.MayReach(namespace), namespace)
}

func (c *Controller) roleChanged(role access.Target) {
	if role.Kind == access.KindRole {
		c.enqueue(role, true)
		return
	}
	for _, target := range c.known() {
		if target.Kind == role.Kind && target.Role == role.Role {
			c.enqueue(target, true)
		}
	}
	claims := slices.DeleteFunc(claimsOn(c.caches.NameRole(role.Kind, role.Role)), func(claim access.Claim) bool {
		return claim.Grant.ClusterRole != role.Role
	})
	for target := range c.targetsOf(claims) {
		c.enqueue(target, false)
	}
}

func (c *Controller) enqueueCovered(holders caches.Holders, namespace string) {
	targets := sets.New[access.Target]()
	for _, claim := range claimsOn(holders) {
		kind, role := claim.Role()
		if target := (access.Target{Namespace: namespace, Kind: kind, Role: role}); !targets.Has(target) && c.caches.Policy.Covers(claim, target) {
			targets.Insert(target)
			c.enqueue(target, false)
		}
	}
}

func (c *Controller) guardChanged() {
	for _, target := range c.known() {
		c.enqueue(target, false)
	}
}

// bindingChanged takes a subject that the loop did not add for a possible removal. The echo of a write can
// come before its reply. The sync notices by itself that the bindings are not as it left them.
func (c *Controller) bindingChanged(binding *rbacv1.RoleBinding) {
	target := caches.TargetOf(binding)
	c.edit(target, func(s *state) {
		s.removal = s.removal || slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
			_, sent := s.sent[subject]
			return !sent && s.bound[subject] == ""
		})
	})
	c.Queue.Add(target)
}

// enqueue has a target look at everyone again.
func (c *Controller) enqueue(target access.Target, mayRemove bool) {
	c.edit(target, func(s *state) {
		s.everyone = true
		s.removal = s.removal || (mayRemove && len(s.bound) > 0)
	})
	c.Queue.Add(target)
}

func (c *Controller) known() (known []access.Target) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, targets := range c.targets {
		known = slices.AppendSeq(known, maps.Keys(targets))
	}
	return known
}

func (c *Controller) targetsOf(claims []access.Claim) sets.Set[access.Target] {
	targets := sets.New[access.Target]()
	for _, claim := range claims {
		targets.Insert(c.caches.Policy.Targets(claim)...)
	}
	return targets
}

func claimsOn(holders caches.Holders) []access.Claim {
	var claims []access.Claim
	for _, user := range holders.Users {
		claims = append(claims, access.OwnClaims(user, beforeAnyExpiry)...)
	}
	for _, group := range holders.Groups {
		claims = append(claims, access.GroupClaims(group, beforeAnyExpiry)...)
	}
	return claims
}
