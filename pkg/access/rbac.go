package access

import (
	"cmp"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The names under which the API server knows ServiceAccounts.
const (
	accountUserPrefix  = "system:serviceaccount:"
	accountsGroup      = "system:serviceaccounts"
	authenticatedGroup = "system:authenticated"
)

// RBAC is a cluster's roles and bindings, in any order.
type RBAC struct {
	Roles        []*rbacv1.Role
	ClusterRoles []*rbacv1.ClusterRole
	// RoleBindings may hold ClusterRoleBindings too, as RoleBindings with no namespace.
	RoleBindings        []*rbacv1.RoleBinding
	ClusterRoleBindings []*rbacv1.ClusterRoleBinding
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	Name     string
	Target   Target
	Subjects []rbacv1.Subject
}

// IsRosters reports whether Roster manages the binding.
func (b Binding) IsRosters() bool { return strings.HasPrefix(b.Name, adminv1.BindingPrefix) }

// Bindings yields the bindings of both kinds.
func (r RBAC) Bindings(yield func(Binding) bool) {
	for _, b := range r.ClusterRoleBindings {
		if !yield(Binding{b.Name, Target{Kind: b.RoleRef.Kind, Role: b.RoleRef.Name}, b.Subjects}) {
			return
		}
	}
	for _, b := range r.RoleBindings {
		if !yield(Binding{b.Name, Target{Namespace: b.Namespace, Kind: b.RoleRef.Kind, Role: b.RoleRef.Name}, b.Subjects}) {
			return
		}
	}
}

// Rules yields each role's rules under its Definition. An aggregated ClusterRole needs no care, since
// Kubernetes copies the rules into it.
func (r RBAC) Rules(yield func(Target, []rbacv1.PolicyRule) bool) {
	for _, role := range r.ClusterRoles {
		if !yield(Target{Kind: KindClusterRole, Role: role.Name}, role.Rules) {
			return
		}
	}
	for _, role := range r.Roles {
		if !yield(Target{Namespace: role.Namespace, Kind: KindRole, Role: role.Name}, role.Rules) {
			return
		}
	}
}

// Definition names the role itself: a Role in its namespace, a ClusterRole in none.
func (t Target) Definition() Target {
	if t.Kind == KindClusterRole {
		t.Namespace = ""
	}
	return t
}

// Subject is someone who can hold access.
type Subject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Account returns the subject of a ServiceAccount.
func Account(namespace, name string) Subject {
	return Subject{rbacv1.ServiceAccountKind, namespace, name}
}

// SubjectOf gives a ServiceAccount one spelling, however a binding names it.
func SubjectOf(subject rbacv1.Subject, bindingNamespace string) Subject {
	if subject.Kind == rbacv1.ServiceAccountKind {
		return Account(cmp.Or(subject.Namespace, bindingNamespace), subject.Name)
	}
	if rest, ok := strings.CutPrefix(subject.Name, accountUserPrefix); ok && subject.Kind == rbacv1.UserKind {
		if namespace, name, ok := strings.Cut(rest, ":"); ok {
			return Account(namespace, name)
		}
	}
	return Subject{Kind: subject.Kind, Name: subject.Name}
}

// GroupsOfAccounts returns the groups in which the API server puts the ServiceAccounts of a namespace.
func GroupsOfAccounts(namespace string) []string {
	return []string{authenticatedGroup, accountsGroup, accountsGroup + ":" + namespace}
}

// AccountsOf reports whether the subject is a group in which the API server puts ServiceAccounts by
// itself. The namespace is empty if the group has those of every namespace.
func (s Subject) AccountsOf() (namespace string, ok bool) {
	switch {
	case s.Kind != rbacv1.GroupKind:
		return "", false
	case s.Name == accountsGroup, s.Name == authenticatedGroup:
		return "", true
	}
	if namespace, ok = strings.CutPrefix(s.Name, accountsGroup+":"); !ok || namespace == "" {
		return "", false
	}
	return namespace, true
}
