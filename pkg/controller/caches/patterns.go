package caches

import (
	"cmp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/admission"
)

// patternLimits say where globs and selectors do not reach.
type patternLimits struct {
	protected      []string
	administrators *access.Administrators
	targets        sets.Set[access.Target]
}

// Policy answers from the caches as they are. It needs WatchPatternLimits to have been called.
func (c *Caches) Policy() access.Policy {
	limits := c.limits.Load()
	return access.Policy{Directory: c.Directory, Cluster: cluster{c}, Requests: requests{c}, HasMember: c.hasMember, ProtectedNamespaces: limits.protected, Administrators: limits.administrators}
}

// WatchPatternLimits works out what patterns pass over, and keeps that current. It calls changed for each
// namespace where the answer changes.
func (c *Caches) WatchPatternLimits(changed func(namespace string)) {
	// Most roles and bindings are in namespaces that lead nowhere. Their events must stay cheap: tenants make them.
	update := func(matters func(*access.Administrators) bool) {
		c.limitsMu.Lock()
		defer c.limitsMu.Unlock()
		if before := c.limits.Load(); matters(before.administrators) {
			for namespace := range c.affected(before, c.findLimits()) {
				changed(namespace)
			}
		}
	}
	always := func(*access.Administrators) bool { return true }
	binding := func(before, after *rbacv1.RoleBinding) {
		for _, b := range []*rbacv1.RoleBinding{before, after} {
			if b != nil && !isRosters(b) {
				update(func(a *access.Administrators) bool { return a.Makes(TargetOf(b)) })
			}
		}
	}

	c.limitsMu.Lock()
	defer c.limitsMu.Unlock()
	WatchChanges(c, c.admissionPolicy, func(_, _ *admissionv1.ValidatingAdmissionPolicy) { update(always) })
	WatchChanges(c, c.ClusterRoles, func(_, _ *rbacv1.ClusterRole) { update(always) })
	WatchChanges(c, c.Roles, func(before, after *rbacv1.Role) {
		everything := access.Target{Namespace: cmp.Or(after, before).Namespace, Kind: access.KindClusterRole, Role: access.AdminGrant().ClusterRole}
		update(func(a *access.Administrators) bool { return a.Makes(everything) })
	})
	WatchChanges(c, c.RoleBindings, binding)
	WatchChanges(c, c.ClusterRoleBindings, func(before, after *rbacv1.ClusterRoleBinding) {
		binding((*rbacv1.RoleBinding)(before), (*rbacv1.RoleBinding)(after))
	})
	c.findLimits()
}

// findLimits needs c.limitsMu.
func (c *Caches) findLimits() *patternLimits {
	policy := Get(c.admissionPolicy, cache.ObjectName{Name: admission.Name})
	limits := &patternLimits{protected: admission.ProtectedNamespaces(policy), administrators: access.NewAdministrators(c.Directory, access.RBAC{
		Roles: List(c.Roles), ClusterRoles: List(c.ClusterRoles), RoleBindings: List(c.RoleBindings), ClusterRoleBindings: List(c.ClusterRoleBindings),
	})}
	// While the policy is missing, its last list stands.
	if before := c.limits.Load(); policy == nil && before != nil {
		limits.protected = before.protected
	}
	limits.targets = limits.administrators.Namespaced()
	c.limits.Store(limits)
	return limits
}

func (c *Caches) affected(before, after *patternLimits) sets.Set[string] {
	namespaces := sets.New[string]()
	for target := range before.targets.SymmetricDifference(after.targets) {
		namespaces.Insert(target.Namespace)
	}
	if !slices.Equal(before.protected, after.protected) {
		namespaces.Insert(c.Namespaces.GetStore().ListKeys()...)
	}
	return namespaces
}
