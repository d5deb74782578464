// Package access is Roster's policy: Users, Groups, namespaces and the time go in; who holds what, why
// and until when comes out. It makes no requests. The controller, the plugin and the login service all
// ask it, so they cannot disagree.
package access

import (
	"iter"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The kinds of role.
const (
	KindRole        = "Role"
	KindClusterRole = "ClusterRole"
)

// Target is a role in a place: what one binding gives.
type Target struct {
	// Namespace is empty for cluster-wide.
	Namespace string
	Kind      string
	Role      string
}

func (t Target) String() string {
	if t.Namespace == "" {
		return t.Kind + " " + t.Role + " cluster-wide"
	}
	return t.Kind + " " + t.Role + " in " + t.Namespace
}

// Cluster is what the policy needs to know besides the User or Group in question.
type Cluster interface {
	// Group returns nil if there is none.
	Group(namespace, name string) *adminv1.Group
	// Namespace returns nil if there is none.
	Namespace(name string) *corev1.Namespace
	Namespaces() []*corev1.Namespace
	HasClusterRole(name string) bool
	// HasRole with an empty namespace asks whether any namespace has the Role.
	HasRole(namespace, name string) bool
}

// Policy decides access in one cluster.
type Policy struct {
	// Directory is the only namespace whose Users and Groups may reach beyond their own.
	Directory string
	Cluster   Cluster
	// Requests may be nil: then nothing that was asked for counts.
	Requests Requests
	// ProtectedNamespaces are names and globs that no pattern matches. Nil means DefaultProtectedNamespaces.
	ProtectedNamespaces []string
	// Administrators says where a pattern would make an administrator. With nil, it never does.
	Administrators *Administrators
	// HasMember reports whether there is a member cluster of that name. With nil, none is reported as missing.
	HasMember func(name string) bool
}

// Claim is a grant in force for someone, before its namespaces are worked out.
type Claim struct {
	Grant *adminv1.Grant
	// Home is the namespace of the User or Group that carries the grant.
	Home string
	// Group is the Group that the grant comes from, or empty for a User's own.
	Group string
	// Until is the earliest end of the User, the membership and the grant, or zero for never.
	Until time.Time
	// Request is the request that the membership comes from, or nil.
	Request *Approval
	// About is set on a right to ask or approve: it names the Group that may be asked for.
	About string
}

var adminGrant = &adminv1.Grant{Name: "isAdmin", ClusterRole: "cluster-admin", ClusterWide: true}

// AdminGrant returns the grant that spec.isAdmin stands for.
func AdminGrant() adminv1.Grant { return *adminGrant }

// IsAdmin reports whether the claim comes from spec.isAdmin.
func (c Claim) IsAdmin() bool { return c.Grant == adminGrant }

// Source says where the claim is written: "isAdmin", "grant dev" or "Group web, grant dev".
func (c Claim) Source() string {
	switch {
	case c.IsAdmin():
		return "isAdmin"
	case c.About != "":
		return "Group " + c.Group + " may " + c.Grant.Name + " " + c.About
	case c.Request != nil:
		return "Group " + c.Group + ", grant " + c.Grant.Name + ", " + c.Request.String()
	case c.Group != "":
		return "Group " + c.Group + ", grant " + c.Grant.Name
	default:
		return "grant " + c.Grant.Name
	}
}

// Reason returns the reason that was given for the request, or else for the grant.
func (c Claim) Reason() string {
	if c.Request != nil {
		return c.Request.Reason
	}
	return c.Grant.Reason
}

// Role returns the kind and name of the claim's role.
func (c Claim) Role() (kind, name string) {
	if c.Grant.Role != "" {
		return KindRole, c.Grant.Role
	}
	return KindClusterRole, c.Grant.ClusterRole
}

// Inactive returns why the User has no account at now (adminv1.ReasonInactive or ReasonExpired), or ""
// if the User is active. A User that is being deleted is inactive, whatever finalizer holds it.
func Inactive(user *adminv1.User, now time.Time) string {
	switch {
	case user.DeletionTimestamp != nil, user.Spec.IsActive != nil && !*user.Spec.IsActive:
		return adminv1.ReasonInactive
	case Ended(user.Spec.ExpiresAt, now):
		return adminv1.ReasonExpired
	default:
		return ""
	}
}

// Ended reports whether an optional expiry has come.
func Ended(expiresAt *metav1.Time, now time.Time) bool {
	return expiresAt != nil && !now.Before(expiresAt.Time)
}

// Earlier returns the earlier of two ends, where zero means never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Outlasts reports whether a is a later end than b, where zero means never.
func Outlasts(a, b time.Time) bool { return !Earlier(a, b).Equal(a) }

// End returns an optional expiry as a time, where zero means never.
func End(expiresAt *metav1.Time) time.Time {
	if expiresAt == nil {
		return time.Time{}
	}
	return expiresAt.Time
}

// Memberships yields the memberships written in an active User that have not ended, each with its end.
func Memberships(user *adminv1.User, now time.Time) iter.Seq2[string, time.Time] {
	return func(yield func(string, time.Time) bool) {
		if Inactive(user, now) != "" {
			return
		}
		for _, m := range user.Spec.Groups {
			if !Ended(m.ExpiresAt, now) && !yield(m.Name, Earlier(End(user.Spec.ExpiresAt), End(m.ExpiresAt))) {
				return
			}
		}
	}
}

// OwnClaims returns the claims of a User that come from no Group.
func OwnClaims(user *adminv1.User, now time.Time) []Claim {
	if Inactive(user, now) != "" {
		return nil
	}
	var claims []Claim
	from := Claim{Home: user.Namespace, Until: End(user.Spec.ExpiresAt)}
	if user.Spec.IsAdmin {
		claims = append(claims, Claim{Grant: adminGrant, Home: from.Home, Until: from.Until})
	}
	return appendClaims(claims, from, user.Spec.Grants, anyRole, now)
}

// UserClaims returns every claim of a User at now: isAdmin, its grants, its Groups' grants, and what requests
// give it. Of the Cluster it asks only for Groups, and for the Roles that let one ask or approve.
func (p Policy) UserClaims(user *adminv1.User, now time.Time) []Claim {
	return p.ClaimsTo(user, anyRole, now)
}

const anyRole = ""

// ClaimsTo is UserClaims for one who asks about a single role. It may leave out the claims to other roles, of
// which Groups can give thousands.
func (p Policy) ClaimsTo(user *adminv1.User, role string, now time.Time) []Claim {
	claims := OwnClaims(user, now)
	for name, until := range Memberships(user, now) {
		if group := p.groupOf(user, name); group != nil {
			claims = appendClaims(claims, Claim{Home: user.Namespace, Group: name, Until: until}, group.Spec.Grants, role, now)
		}
	}
	return append(claims, p.requestClaims(user, now)...)
}

// GroupClaims returns the claims of a Group's external subjects at now.
func GroupClaims(group *adminv1.Group, now time.Time) []Claim {
	if group.DeletionTimestamp != nil {
		return nil
	}
	return appendClaims(nil, Claim{Home: group.Namespace, Group: group.Name}, group.Spec.Grants, anyRole, now)
}

// group treats a Group that is being deleted as gone, so that a finalizer cannot keep its grants alive.
func (p Policy) group(namespace, name string) *adminv1.Group {
	if group := p.Cluster.Group(namespace, name); group != nil && group.DeletionTimestamp == nil {
		return group
	}
	return nil
}

// groupOf returns the Group that a User's membership counts in, or nil. A hub's copies and a member's own Users
// and Groups never mix, whatever their names.
func (p Policy) groupOf(user *adminv1.User, name string) *adminv1.Group {
	if group := p.group(user.Namespace, name); group != nil && group.Spec.CopyOf.HubID() == user.Spec.CopyOf.HubID() {
		return group
	}
	return nil
}

func appendClaims(claims []Claim, from Claim, grants []adminv1.Grant, role string, now time.Time) []Claim {
	for i := range grants {
		if grant := &grants[i]; (role == anyRole || role == grant.Role || role == grant.ClusterRole) && !Ended(grant.ExpiresAt, now) {
			claim := from
			claim.Grant, claim.Until = grant, Earlier(from.Until, End(grant.ExpiresAt))
			claims = append(claims, claim)
		}
	}
	return claims
}

// Later returns the later of two moments. It is not for ends: here zero comes before any other time.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
