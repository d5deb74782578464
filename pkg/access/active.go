package access

import adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"

// AsActive returns a copy of the User with no suspension and no end, to ask what it would hold.
func AsActive(user *adminv1.User) *adminv1.User {
	active := user.DeepCopy()
	active.DeletionTimestamp, active.Spec.IsActive, active.Spec.ExpiresAt = nil, nil, nil
	return active
}
