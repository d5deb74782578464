package access

import (
	"slices"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// IsWorkload reports whether an identity could be a job's: it has only claims, and not "oid", by which
// Entra names a person. The login service takes a job's token for no other, so the rest of Roster can
// tell people from jobs without knowing the providers.
func IsWorkload(identity adminv1.Identity) bool {
	return len(identity.Claims) > 0 && identity.Email == "" && identity.Subject == "" && identity.Claims["oid"] == ""
}

// HasWorkloadIdentity reports whether a job could sign in as the User.
func HasWorkloadIdentity(user *adminv1.User) bool {
	return slices.ContainsFunc(user.Spec.Identities, IsWorkload)
}
