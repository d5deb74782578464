// Package account says which ServiceAccount, and which other objects, are a User's own.
package account

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Reserved reports whether a name belongs to Kubernetes. Pods run as "default" unless told otherwise,
// so a User may not have that ServiceAccount even in the moment before Kubernetes makes its own.
func Reserved(name string) bool { return name == "default" }

// New returns the ServiceAccount that a User should have.
func New(user *adminv1.User) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: OwnedMeta(user, user.Name)}
}

// Owner returns the UID of the User that Roster made the ServiceAccount for, or "" if Roster did not
// make it. A copy under another name is not Roster's.
func Owner(sa *corev1.ServiceAccount) types.UID {
	if name, uid := OwnerOf(sa); name == sa.Name {
		return uid
	}
	return ""
}

// BelongsTo reports whether the ServiceAccount is this very User's, and not on its way out.
func BelongsTo(sa *corev1.ServiceAccount, user *adminv1.User) bool {
	return user.UID != "" && Owner(sa) == user.UID && sa.DeletionTimestamp == nil && !Reserved(sa.Name)
}
