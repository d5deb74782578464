package caches

import (
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/account"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/session"
)

// The functions here drop what no loop reads, before an object is cached. Each must give the same
// result when applied twice.

// KubeconfigKind is the value of adminv1.LabelKind on a bot's kubeconfig Secret.
const KubeconfigKind = "kubeconfig"

// share makes equal strings use one copy.
func share(fields ...*string) {
	for _, field := range fields {
		*field = unique.Make(*field).Value()
	}
}

func identity(meta *metav1.ObjectMeta) metav1.ObjectMeta {
	share(&meta.Namespace)
	return metav1.ObjectMeta{
		Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion,
		Generation: meta.Generation, DeletionTimestamp: meta.DeletionTimestamp,
	}
}

func trimUser(user *adminv1.User) {
	user.TypeMeta, user.ObjectMeta = metav1.TypeMeta{}, identity(&user.ObjectMeta)
	user.Spec.Nickname, user.Spec.Tel = "", ""
	for i := range user.Spec.Grants {
		grant := &user.Spec.Grants[i]
		share(&grant.Name, &grant.ClusterRole)
		for i := range grant.Namespaces {
			share(&grant.Namespaces[i])
		}
	}
	for i := range user.Status.Conditions {
		condition := &user.Status.Conditions[i]
		share(&condition.Type, &condition.Reason, (*string)(&condition.Status))
	}
}

func trimGroup(group *adminv1.Group) { group.ObjectMeta = identity(&group.ObjectMeta) }

// trimServiceAccount keeps one mark of ownership: the reference if it is there, else the annotation.
func trimServiceAccount(sa *corev1.ServiceAccount) {
	meta := identity(&sa.ObjectMeta)
	if owner := account.Owner(sa); owner != "" {
		ref := metav1.GetControllerOfNoCopy(sa)
		if ref != nil {
			share(&ref.APIVersion, &ref.Kind)
			meta.OwnerReferences = []metav1.OwnerReference{*ref}
		}
		if ref == nil || ref.UID != owner {
			meta.Annotations = map[string]string{account.AnnotationOwner: sa.Annotations[account.AnnotationOwner]}
		}
	}
	*sa = corev1.ServiceAccount{ObjectMeta: meta}
}

func trimNamespace(namespace *corev1.Namespace) {
	labels := namespace.Labels
	*namespace = corev1.Namespace{ObjectMeta: identity(&namespace.ObjectMeta)}
	namespace.Labels = labels
}

func trimRole(role *rbacv1.Role) { *role = rbacv1.Role{ObjectMeta: identity(&role.ObjectMeta)} }

func trimClusterRole(role *rbacv1.ClusterRole) {
	*role = rbacv1.ClusterRole{ObjectMeta: identity(&role.ObjectMeta)}
}

// TrimBinding loses nothing of one of Roster's bindings that an update would erase. Of the others,
// which no selector can leave out, it keeps only the name.
func TrimBinding(binding *rbacv1.RoleBinding) {
	if !isRosters(binding) {
		*binding = rbacv1.RoleBinding{ObjectMeta: identity(&binding.ObjectMeta)}
		return
	}
	binding.ManagedFields, binding.Subjects = nil, slices.Clone(binding.Subjects)
	for i := range binding.Subjects {
		subject := &binding.Subjects[i]
		share(&subject.Kind, &subject.Namespace)
	}
}

// trimSecret keeps password hashes and the like out of the controller's memory.
func trimSecret(secret *corev1.Secret) {
	if kind := secret.Labels[adminv1.LabelKind]; kind != session.Kind && kind != KubeconfigKind {
		secret.Data = nil
	}
}
