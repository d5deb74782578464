package bindings

import (
	"cmp"
	"maps"
	"slices"
	"time"
	"unique"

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

// UserChanged handles a change to a User's spec. One with no ServiceAccount yet comes back through AccountChanged.
func (c *Controller) UserChanged(user *adminv1.User) {
	name := cache.MetaObjectToName(user)
	if sa, _ := c.ledger.Account(name); sa != nil {
		c.Users.Add(name)
	}
}

// AccountChanged handles a name that may have become bindable, or stopped being so.
func (c *Controller) AccountChanged(name cache.ObjectName) {
	if c.bindable(c.caches.User(name)) {
		c.arrivals.add(name)
	} else {
		c.Users.Add(name)
	}
}

// enqueueUsers queues the targets where what these Users should hold differs from what is bound.
func (c *Controller) enqueueUsers(names ...cache.ObjectName) {
	now, touched := c.clock.Now(), sets.New[access.Target]()
	for _, name := range names {
		look := func(target access.Target, removal bool) {
			c.edit(target, func(s *state) { s.addUser(name); s.removal = s.removal || removal })
			touched.Insert(target)
		}
		wanted := c.Survey(now).wantedBy(name)
		for target := range wanted {
			// A sync under way may be acting on the User as it was.
			if c.isSyncing(target) {
				look(target, false)
			}
		}
		gaps := c.Index.compare(SubjectOf(name), wanted, now)
		for _, target := range gaps.Unwanted {
			look(target, true)
		}
		for _, target := range gaps.Lacking {
			look(target, false)
		}
	}
	for target := range touched {
		c.Queue.Add(target)
	}
}

// GroupChanged handles a Group's event.
func (c *Controller) GroupChanged(before, after *adminv1.Group) {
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
	c.enqueueRights(before, after)
}

// enqueueRights queues the rights to ask and approve that rest on a Group: those about it, and those of its members.
func (c *Controller) enqueueRights(before, after *adminv1.Group) {
	policy, group := c.caches.Policy(), cmp.Or(after, before)
	about := c.caches.Naming(group)
	if policy.Requestable(before) != nil || policy.Requestable(after) != nil {
		about = append(about, group)
	}
	for _, requestable := range about {
		for _, verb := range access.RightVerbs {
			c.enqueue(policy.Right(verb, requestable.Name), before != nil)
		}
	}
}

// NamespaceChanged handles a namespace that appears, goes or changes its labels.
func (c *Controller) NamespaceChanged(namespace string) {
	// Not the cache of bindings: it lacks one that is being written right now.
	c.mu.RLock()
	known := slices.Collect(maps.Keys(c.targets[namespace]))
	c.mu.RUnlock()
	for _, target := range known {
		c.enqueue(target, true)
	}
	covered := sets.New[access.Target]()
	for _, claim := range claimsOn(c.caches.MayReach(namespace)) {
		kind, role := claim.Role()
		if target := (access.Target{Namespace: namespace, Kind: kind, Role: role}); !covered.Has(target) && c.caches.Policy().Covers(claim, target) {
			covered.Insert(target)
			c.enqueue(target, false)
		}
	}
}

// RoleChanged handles a role that appears or goes.
func (c *Controller) RoleChanged(role access.Target) {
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

// EnqueueAll has every target that is bound or waited for looked at again.
func (c *Controller) EnqueueAll() {
	for _, target := range c.known() {
		c.enqueue(target, false)
	}
}

// BindingChanged takes a subject that the index lacks for a possible removal. The sync notices by itself
// that the bindings are not as it left them.
func (c *Controller) BindingChanged(binding *rbacv1.RoleBinding) {
	target := caches.TargetOf(binding)
	key := unique.Make(target)
	stray := slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
		_, known := c.Index.get(key, subject)
		return !known
	})
	c.edit(target, func(s *state) { s.removal = s.removal || stray })
	c.Queue.Add(target)
}

// enqueue has a target look at everyone again.
func (c *Controller) enqueue(target access.Target, mayRemove bool) {
	c.edit(target, func(s *state) { s.everyone, s.removal = true, s.removal || mayRemove })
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
		targets.Insert(c.caches.Policy().Targets(claim)...)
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
