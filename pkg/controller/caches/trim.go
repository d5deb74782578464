package caches

import (
	"crypto/sha256"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// The functions here drop what no loop reads, before an object is cached. Each must give the same
// result when applied twice.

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

// authored is identity with what the history needs: when an object was made, and who last changed it.
func authored(meta *metav1.ObjectMeta) metav1.ObjectMeta {
	trimmed := identity(meta)
	trimmed.CreationTimestamp, trimmed.ManagedFields = meta.CreationTimestamp, author.Compact(meta)
	return trimmed
}

func trimUser(user *adminv1.User) {
	user.TypeMeta, user.ObjectMeta = metav1.TypeMeta{}, authored(&user.ObjectMeta)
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

func trimGroup(group *adminv1.Group) { group.ObjectMeta = authored(&group.ObjectMeta) }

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

func trimRole(role *rbacv1.Role) {
	*role = rbacv1.Role{ObjectMeta: identity(&role.ObjectMeta), Rules: role.Rules}
}

func trimClusterRole(role *rbacv1.ClusterRole) {
	*role = rbacv1.ClusterRole{ObjectMeta: identity(&role.ObjectMeta), Rules: role.Rules}
}

// TrimBinding loses nothing of one of Roster's bindings that an update would erase. Of the others it
// keeps who gets what.
func TrimBinding(binding *rbacv1.RoleBinding) {
	if !isRosters(binding) {
		binding.ObjectMeta = identity(&binding.ObjectMeta)
	}
	share(&binding.RoleRef.APIGroup, &binding.RoleRef.Kind, &binding.RoleRef.Name)
	binding.ManagedFields, binding.Subjects = nil, slices.Clone(binding.Subjects)
	for i := range binding.Subjects {
		subject := &binding.Subjects[i]
		share(&subject.Kind, &subject.Namespace)
	}
}

// ConfigDigestKey is where a cached Secret has the SHA-256 of its "config". No real key has a space.
const ConfigDigestKey = "config digest"

// trimSecret keeps tokens and password hashes out of the controller's memory. It also bounds what a
// Secret costs, since anyone who can make one can give it Roster's label.
func trimSecret(secret *corev1.Secret) {
	const longest = 512
	only := func(entries map[string]string, keys ...string) map[string]string {
		kept := map[string]string{}
		for _, key := range keys {
			if value, there := entries[key]; there && len(value) <= longest {
				kept[key] = value
			}
		}
		return kept
	}
	trimmed := corev1.Secret{ObjectMeta: identity(&secret.ObjectMeta), Data: map[string][]byte{}}
	trimmed.CreationTimestamp, trimmed.Labels = secret.CreationTimestamp, only(secret.Labels, adminv1.LabelKind, session.LabelAccountUID)
	trimmed.Annotations = only(secret.Annotations, account.AnnotationOwner, adminv1.AnnotationSession, adminv1.AnnotationCluster, adminv1.AnnotationDigest)
	if ref := metav1.GetControllerOfNoCopy(secret); ref != nil && ref.Size() <= longest {
		trimmed.OwnerReferences = []metav1.OwnerReference{*ref}
	}
	if secret.Type == session.SecretType {
		trimmed.Type = session.SecretType
	}
	if secret.Type == credential.SecretType {
		trimmed.Type, trimmed.Data = credential.SecretType, credential.Redacted(secret)
	}
	for _, key := range append(session.LifetimeKeys(), ConfigDigestKey) {
		if value, there := secret.Data[key]; there && len(value) <= longest {
			trimmed.Data[key] = value
		}
	}
	if config, there := secret.Data["config"]; there {
		digest := sha256.Sum256(config)
		trimmed.Data[ConfigDigestKey] = digest[:]
	}
	*secret = trimmed
}
