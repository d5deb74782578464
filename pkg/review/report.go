package review

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kuberoster/roster/pkg/access"
)

// Report returns every Roster User, then the other users and groups that hold something. Workloads'
// ServiceAccounts and the parts of Kubernetes itself are left out unless allSubjects is set. So are the
// stock roles that every account holds through a group, which allow little more than API discovery.
func (r Reviewer) Report(allSubjects bool) []*Holder {
	rules := r.roleRules()
	harmless := perTarget(func(target access.Target) bool {
		return len(rules.of(target)) > 0 && covers(baseline, rules.of(target)...)
	})
	objects := *r.Objects
	objects.ClusterRoleBindings = slices.DeleteFunc(slices.Clone(objects.ClusterRoleBindings), func(binding rbacv1.ClusterRoleBinding) bool {
		return harmless(access.Target{Kind: binding.RoleRef.Kind, Role: binding.RoleRef.Name}) &&
			!slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool { return !isCrowd(subjectOf(subject, "")) })
	})
	r.Objects = &objects

	return slices.DeleteFunc(r.holders(rules, func(access.Target) bool { return true }), func(holder *Holder) bool {
		holder.keep(func(*Entry) bool { return true })
		machine := holder.Kind == rbacv1.ServiceAccountKind ||
			strings.HasPrefix(holder.Name, "system:") && !isCrowd(holder.Subject)
		return machine && !allSubjects && !slices.ContainsFunc(holder.Access, func(entry Entry) bool { return entry.State == Stale })
	})
}

// isCrowd reports whether a subject takes in people whom nobody named.
func isCrowd(subject Subject) bool {
	return subject.Kind == rbacv1.GroupKind && (isWide(subject.Name) || subject.Name == "system:unauthenticated") ||
		subject.Kind == rbacv1.UserKind && subject.Name == "system:anonymous"
}
