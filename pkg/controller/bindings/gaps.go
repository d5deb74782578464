package bindings

import (
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Gaps are where the bindings differ from what someone should hold.
type Gaps struct {
	// Unwanted are bound, or about to be, and should not be.
	Unwanted []access.Target
	// Lacking are not bound, or not with the right end.
	Lacking []access.Target
}

// GapsOf compares the index with what the User of a name should hold. There need be no such User.
func (c *Controller) GapsOf(name cache.ObjectName, now time.Time) Gaps {
	return c.Index.compare(SubjectOf(name), c.wantedBy(name, now), now)
}

// wantedBy returns each target that a User should hold, and until when.
func (c *Controller) wantedBy(name cache.ObjectName, now time.Time) map[access.Target]end {
	policy := c.caches.Policy()
	return targetsWithEnds(policy, c.claimsOf(policy, c.caches.User(name), now))
}

func targetsWithEnds(policy access.Policy, claims []access.Claim) map[access.Target]end {
	wanted := map[access.Target]end{}
	for _, claim := range claims {
		for _, target := range policy.Targets(claim) {
			if until, known := wanted[target]; !known || until.before(endOf(claim.Until)) {
				wanted[target] = endOf(claim.Until)
			}
		}
	}
	return wanted
}

// compare empties wanted.
func (x *Index) compare(subject rbacv1.Subject, wanted map[access.Target]end, now time.Time) (gaps Gaps) {
	for _, e := range x.of(subject) {
		target := e.target.Value()
		if until, keeps := wanted[target]; !keeps || e.end.lapsed(until, now) {
			gaps.Unwanted = append(gaps.Unwanted, target)
		} else if e.binding != "" && e.end == until {
			delete(wanted, target)
		}
	}
	for target := range wanted {
		gaps.Lacking = append(gaps.Lacking, target)
	}
	return gaps
}

// ExternalGaps is GapsOf for a Group's external subjects. Nothing remembers whom the Group used to list,
// so every external subject within its reach counts that no Group gives what it holds.
func (c *Controller) ExternalGaps(group *adminv1.Group, now time.Time) (gaps Gaps) {
	policy := c.caches.Policy()
	for target := range targetsWithEnds(policy, access.GroupClaims(group, now)) {
		if slices.ContainsFunc(group.Spec.ExternalSubjects, func(external adminv1.ExternalSubject) bool { return !c.Index.has(target, externalSubject(external)) }) {
			gaps.Lacking = append(gaps.Lacking, target)
		}
	}
	for subject, entries := range c.Index.externals() {
		for _, e := range entries {
			target := e.target.Value()
			gives := func(other *adminv1.Group) bool {
				if !slices.Contains(other.Spec.ExternalSubjects, adminv1.ExternalSubject{Kind: subject.Kind, Name: subject.Name}) {
					return false
				}
				_, covers := longestCovering(policy, access.GroupClaims(other, now), target)
				return covers
			}
			inReach := group.Namespace == policy.Directory || group.Namespace == target.Namespace
			if inReach && !e.stray && !slices.ContainsFunc(c.caches.MayGive(target).Groups, gives) {
				gaps.Unwanted = append(gaps.Unwanted, target)
			}
		}
	}
	return gaps
}
