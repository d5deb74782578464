package account

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// State says whether a User has a working account and, if not, why.
type State string

// The states. All but Active and NoAccount are also reasons of the Ready condition.
const (
	// Active means that the User has a ServiceAccount of its own, and should.
	Active State = "Active"
	// Inactive means that the User is suspended or being deleted.
	Inactive State = adminv1.ReasonInactive
	// Expired means that spec.expiresAt has passed.
	Expired State = adminv1.ReasonExpired
	// Conflict means that the name belongs to a ServiceAccount that Roster did not make.
	Conflict State = adminv1.ReasonServiceAccountConflict
	// NoAccount means that the ServiceAccount has yet to be made, or that an earlier one has yet to go.
	NoAccount State = "NoAccount"
)

// StateOf is the one place that works out a User's state. sa is the ServiceAccount of that name, or nil.
func StateOf(user *adminv1.User, sa *corev1.ServiceAccount, now time.Time) State {
	switch inactive := access.Inactive(user, now); {
	case inactive != "":
		return State(inactive)
	case Reserved(user.Name), sa != nil && Owner(sa) == "":
		return Conflict
	case sa != nil && BelongsTo(sa, user):
		return Active
	default:
		return NoAccount
	}
}

// Unwanted returns why a ServiceAccount must be deleted, or "". Either argument may be nil.
func Unwanted(user *adminv1.User, sa *corev1.ServiceAccount, now time.Time) string {
	switch {
	case sa == nil || Owner(sa) == "" || sa.DeletionTimestamp != nil:
		return ""
	case user == nil || user.DeletionTimestamp != nil:
		return "Deleted"
	case user.UID != Owner(sa):
		return "Replaced"
	default:
		return access.Inactive(user, now)
	}
}
