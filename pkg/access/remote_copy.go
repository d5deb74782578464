package access

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
)

// Copy is all that a member cluster holds of one of its hub's Users or Groups. A Group's has only grants.
type Copy struct {
	Of        adminv1.Original
	ExpiresAt *metav1.Time
	Groups    []adminv1.Membership
	Grants    []adminv1.Grant
}

// UserCopy returns what a member should hold of a User at now, and the claims that justify it. It returns nil
// for one who is inactive, has no account, or neither holds nor may ask for anything there. It needs p.Requests.
func (p Policy) UserCopy(user *adminv1.User, hub types.UID, cluster string, now time.Time) (*Copy, []Claim) {
	claims, rights := p.RemoteClaims(user, cluster, now), p.remoteRights(user, cluster, now)
	if len(claims)+len(rights) == 0 {
		return nil, nil
	}
	c := &Copy{Of: adminv1.Original{Hub: hub, UID: user.UID, AccountUID: p.Requests.AccountUID(user)}, ExpiresAt: expiry(End(user.Spec.ExpiresAt))}
	if c.Of.AccountUID == "" {
		return nil, nil
	}
	c.Grants = grantsOf(claims, "")
	for _, m := range p.Memberships(user, now) {
		switch i := slices.IndexFunc(c.Groups, func(had adminv1.Membership) bool { return had.Name == m.Group }); {
		case !slices.ContainsFunc(claims, func(claim Claim) bool { return claim.Group == m.Group }):
		case i < 0 && len(c.Groups) < validation.MaxGroups:
			c.Groups = append(c.Groups, adminv1.Membership{Name: m.Group, ExpiresAt: expiry(m.Until)})
		case i >= 0 && Outlasts(m.Until, End(c.Groups[i].ExpiresAt)): // Of several, the longest counts.
			c.Groups[i].ExpiresAt = expiry(m.Until)
		}
	}
	return c, append(claims, rights...)
}

// GroupCopy is UserCopy for a Group, which may be nil.
func (p Policy) GroupCopy(group *adminv1.Group, hub types.UID, cluster string, now time.Time) (*Copy, []Claim) {
	claims := p.RemoteGroupClaims(group, cluster, now)
	if len(claims) == 0 {
		return nil, nil
	}
	return &Copy{Of: adminv1.Original{Hub: hub, UID: group.UID}, Grants: grantsOf(claims, group.Name)}, claims
}

func grantsOf(claims []Claim, group string) (grants []adminv1.Grant) {
	for _, claim := range claims {
		if grant := *claim.Grant; claim.Group == group {
			grant.ExpiresAt = expiry(End(grant.ExpiresAt))
			grants = append(grants, grant)
		}
	}
	return grants
}

// expiry rounds down to what a client can write, or a copy would never compare equal.
func expiry(end time.Time) *metav1.Time {
	if end.IsZero() {
		return nil
	}
	return &metav1.Time{Time: end.Truncate(time.Second)}
}

// Equal reports whether two copies, either of which may be nil, are the same.
func (c *Copy) Equal(other *Copy) bool { return equality.Semantic.DeepEqual(c, other) }

// Within returns as much of the copy as limit also gives. Writing it only takes access away.
func (c *Copy) Within(limit *Copy) *Copy {
	earlier := func(a, b *metav1.Time) *metav1.Time { return expiry(Earlier(End(a), End(b))) }
	within := &Copy{Of: c.Of, ExpiresAt: earlier(c.ExpiresAt, limit.ExpiresAt)}
	for _, m := range c.Groups {
		if i := slices.IndexFunc(limit.Groups, func(other adminv1.Membership) bool { return other.Name == m.Name }); i >= 0 {
			within.Groups = append(within.Groups, adminv1.Membership{Name: m.Name, ExpiresAt: earlier(m.ExpiresAt, limit.Groups[i].ExpiresAt)})
		}
	}
	for _, grant := range c.Grants {
		i := slices.IndexFunc(limit.Grants, func(other adminv1.Grant) bool { return other.Name == grant.Name })
		if i < 0 {
			continue
		}
		other := limit.Grants[i]
		grant.ExpiresAt = earlier(grant.ExpiresAt, other.ExpiresAt)
		grant.Namespaces = slices.DeleteFunc(slices.Clone(grant.Namespaces), func(name string) bool { return !slices.Contains(other.Namespaces, name) })
		sameRole := grant.Role == other.Role && grant.ClusterRole == other.ClusterRole
		samePlaces := len(grant.Namespaces) > 0 || grant.ClusterWide && other.ClusterWide ||
			grant.NamespaceSelector != nil && equality.Semantic.DeepEqual(grant.NamespaceSelector, other.NamespaceSelector)
		if sameRole && samePlaces {
			within.Grants = append(within.Grants, grant)
		}
	}
	return within
}

// Exceeds reports whether the copy gives anything that limit, which may be nil, does not.
func (c *Copy) Exceeds(limit *Copy) bool {
	if limit == nil || limit.Of != c.Of {
		return len(c.Groups)+len(c.Grants) > 0
	}
	return !c.Equal(c.Within(limit))
}

// In returns the part of a User's copy that is about one Group, or nil if it is not in that Group.
func (c *Copy) In(group string) *Copy {
	if c != nil {
		for _, m := range c.Groups {
			if m.Name == group {
				return &Copy{Of: c.Of, Groups: []adminv1.Membership{m}}
			}
		}
	}
	return nil
}

// UserSpec returns the spec of a User's copy.
func (c *Copy) UserSpec(active bool) adminv1.UserSpec {
	return adminv1.UserSpec{CopyOf: &c.Of, IsActive: &active, ExpiresAt: c.ExpiresAt, Groups: c.Groups, Grants: c.Grants}
}

// GroupSpec returns the spec of a Group's copy.
func (c *Copy) GroupSpec() adminv1.GroupSpec {
	return adminv1.GroupSpec{CopyOf: &c.Of, Grants: c.Grants}
}
