package caches

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// cluster implements access.Cluster.
type cluster struct{ c *Caches }

func (v cluster) Group(namespace, name string) *adminv1.Group {
	return Get(v.c.Groups, cache.NewObjectName(namespace, name))
}

func (v cluster) Namespace(name string) *corev1.Namespace {
	return Get(v.c.Namespaces, cache.ObjectName{Name: name})
}

func (v cluster) Namespaces() []*corev1.Namespace { return List(v.c.Namespaces) }

func (v cluster) HasClusterRole(name string) bool {
	return Get(v.c.ClusterRoles, cache.ObjectName{Name: name}) != nil
}

func (v cluster) HasRole(namespace, name string) bool {
	if namespace == "" {
		return len(byKey(v.c.Roles, name)) > 0
	}
	return Get(v.c.Roles, cache.NewObjectName(namespace, name)) != nil
}

// User returns nil if there is none.
func (c *Caches) User(name cache.ObjectName) *adminv1.User {
	if c.Uninstalling() {
		return nil
	}
	return Get(c.Users, name)
}

// ServiceAccount returns nil if there is none.
func (c *Caches) ServiceAccount(name cache.ObjectName) *corev1.ServiceAccount {
	return Get(c.ServiceAccounts, name)
}

// Uninstalling reports whether the User CRD is going or gone. Then every User and Group counts as gone:
// their watches may end before they have shown them all go.
func (c *Caches) Uninstalling() bool { return c.BindingOwner() == nil }

// BindingOwner returns a reference to the User CRD, or nil once Roster is being uninstalled.
func (c *Caches) BindingOwner() *metav1.OwnerReference {
	crd := Get(c.userCRD, cache.ObjectName{Name: adminv1.UserCRD})
	if crd == nil || crd.DeletionTimestamp != nil {
		return nil
	}
	return &metav1.OwnerReference{APIVersion: CRDs.GroupVersion().String(), Kind: "CustomResourceDefinition", Name: crd.Name, UID: crd.UID}
}

// WatchInstallation calls changed when the admission policy, its binding or the User CRD changes.
func (c *Caches) WatchInstallation(changed func()) {
	WatchChanges(c, c.admissionPolicy, func(_, _ *admissionv1.ValidatingAdmissionPolicy) { changed() })
	WatchChanges(c, c.admissionBinding, func(_, _ *admissionv1.ValidatingAdmissionPolicyBinding) { changed() })
	WatchChanges(c, c.userCRD, func(_, _ *metav1.PartialObjectMetadata) { changed() })
}

// WatchRoles calls changed when a Role or ClusterRole appears or goes.
func (c *Caches) WatchRoles(changed func(role access.Target)) {
	WatchChanges(c, c.Roles, func(before, after *rbacv1.Role) {
		if role := cmp.Or(after, before); before == nil || after == nil {
			changed(access.Target{Namespace: role.Namespace, Kind: access.KindRole, Role: role.Name})
		}
	})
	WatchChanges(c, c.ClusterRoles, func(before, after *rbacv1.ClusterRole) {
		if before == nil || after == nil {
			changed(access.Target{Kind: access.KindClusterRole, Role: cmp.Or(after, before).Name})
		}
	})
}

// WatchNamespaces calls changed when a namespace appears, goes or changes its labels.
func (c *Caches) WatchNamespaces(changed func(name string)) {
	WatchChanges(c, c.Namespaces, func(before, after *corev1.Namespace) {
		if SpecChanged(before, after) || !maps.Equal(before.Labels, after.Labels) {
			changed(cmp.Or(after, before).Name)
		}
	})
}

// WatchBindings calls changed for each of Roster's bindings, now and whenever it changes.
// ClusterRoleBindings come as RoleBindings with no namespace: the two types have the same fields.
func (c *Caches) WatchBindings(changed func(*rbacv1.RoleBinding)) {
	report := func(before, after *rbacv1.RoleBinding) {
		if after != nil && isRosters(after) {
			changed(after)
		}
		if before != nil && isRosters(before) && (after == nil || before.RoleRef != after.RoleRef) {
			changed(before)
		}
	}
	Watch(c, c.RoleBindings, report)
	Watch(c, c.ClusterRoleBindings, func(before, after *rbacv1.ClusterRoleBinding) {
		report((*rbacv1.RoleBinding)(before), (*rbacv1.RoleBinding)(after))
	})
}

// AllBindings returns all of Roster's bindings, in the form that WatchBindings describes.
func (c *Caches) AllBindings() []*rbacv1.RoleBinding {
	bindings := append(List(c.RoleBindings), asRoleBindings(List(c.ClusterRoleBindings))...)
	return slices.DeleteFunc(bindings, func(binding *rbacv1.RoleBinding) bool { return !isRosters(binding) })
}

// TargetOf returns what a binding gives.
func TargetOf(binding *rbacv1.RoleBinding) access.Target {
	return access.Target{Namespace: binding.Namespace, Kind: binding.RoleRef.Kind, Role: binding.RoleRef.Name}
}

func isRosters(binding *rbacv1.RoleBinding) bool {
	return strings.HasPrefix(binding.Name, adminv1.BindingPrefix)
}
