package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
)

// ErrDiffers means that a grant or membership of that name is in force and says something else.
var ErrDiffers = errors.New("it differs from the one in force")

// PutGrant adds a grant to the list. It replaces one of the same name that has ended, and moves the end
// of a temporary one that gives the same. Any other needs overwrite, and is then reported as replaced.
func PutGrant(grants *[]adminv1.Grant, grant adminv1.Grant, overwrite bool, now time.Time) (replaced bool, err error) {
	list := *grants
	ended := func(old adminv1.Grant) bool { return access.Ended(old.ExpiresAt, now) }
	i := slices.IndexFunc(list, func(old adminv1.Grant) bool { return old.Name == grant.Name })
	switch {
	case i < 0 && len(list) < validation.MaxGrants:
		*grants = append(*grants, grant)
		return false, nil
	case i < 0:
		if i = slices.IndexFunc(list, ended); i < 0 {
			return false, fmt.Errorf("there are %d grants already, the most that fit; ungrant one, or move some to a Group", validation.MaxGrants)
		}
	case equality.Semantic.DeepEqual(list[i], grant), ended(list[i]):
	case overwrite:
		replaced = true
	case renews(grant, list[i]):
		grant.Reason = cmp.Or(grant.Reason, list[i].Reason)
	default:
		return false, fmt.Errorf("grant %s: %w", grant.Name, ErrDiffers)
	}
	list[i] = grant
	return replaced, nil
}

// renews reports whether both grants are temporary and give the same.
func renews(grant, old adminv1.Grant) bool {
	temporary := grant.ExpiresAt != nil && old.ExpiresAt != nil
	grant.ExpiresAt, grant.Reason = old.ExpiresAt, old.Reason
	return temporary && equality.Semantic.DeepEqual(grant, old)
}

// GrantNames returns the names of the grants, in order.
func GrantNames(grants []adminv1.Grant) []string {
	names := make([]string, len(grants))
	for i := range grants {
		names[i] = grants[i].Name
	}
	return names
}

// Join adds a membership, or moves the end of a temporary one. Turning a temporary one into a permanent
// one, or the reverse, needs overwrite.
func Join(user *adminv1.User, membership adminv1.Membership, overwrite bool, now time.Time) error {
	list := user.Spec.Groups
	ended := func(old adminv1.Membership) bool { return access.Ended(old.ExpiresAt, now) }
	i := slices.IndexFunc(list, func(old adminv1.Membership) bool { return old.Name == membership.Name })
	switch {
	case i < 0 && len(list) < validation.MaxGroups:
		user.Spec.Groups = append(user.Spec.Groups, membership)
		return nil
	case i < 0:
		if i = slices.IndexFunc(list, ended); i < 0 {
			return fmt.Errorf("%s is in %d Groups, the most that a User can be; remove it from one", user.Name, validation.MaxGroups)
		}
	case !overwrite && !ended(list[i]) && (list[i].ExpiresAt == nil) != (membership.ExpiresAt == nil):
		return fmt.Errorf("the membership of %s: %w", membership.Name, ErrDiffers)
	}
	list[i] = membership
	return nil
}

// Leave removes a membership.
func Leave(user *adminv1.User, group string) error {
	var names []string
	for i, membership := range user.Spec.Groups {
		if membership.Name == group {
			user.Spec.Groups = slices.Delete(user.Spec.Groups, i, i+1)
			return nil
		}
		names = append(names, membership.Name)
	}
	return fmt.Errorf("%s is not in a Group named %q (it is in: %s)", user.Name, group, listed(names))
}

// SetActive suspends or resumes a User.
func SetActive(user *adminv1.User, active bool) {
	if ptr.Deref(user.Spec.IsActive, true) != active {
		user.Spec.IsActive = &active
	}
}

func listed(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
