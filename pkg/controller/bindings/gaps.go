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

// Survey looks at any number of Users at one moment. It works out a Group's grant once for all its members.
type Survey struct {
	c       *Controller
	now     time.Time
	policy  access.Policy
	targets map[*adminv1.Grant][]access.Target
	wanted  map[access.Target]end
}

// Survey starts one.
func (c *Controller) Survey(now time.Time) *Survey {
	return &Survey{c: c, now: now, policy: c.caches.Policy(), targets: map[*adminv1.Grant][]access.Target{}, wanted: map[access.Target]end{}}
}

// GapsOf compares the index with what the User of a name should hold. There need be no such User.
func (s *Survey) GapsOf(name cache.ObjectName) Gaps {
	return s.c.Index.compare(SubjectOf(name), s.wantedBy(name), s.now)
}

func (s *Survey) wantedBy(name cache.ObjectName) map[access.Target]end {
	if user := s.c.caches.User(name); s.c.bindable(user) {
		return s.given(s.policy.UserClaims(user, s.now))
	}
	return nil
}

// given returns each target that the claims give, and until when. The next call reuses the map.
func (s *Survey) given(claims []access.Claim) map[access.Target]end {
	clear(s.wanted)
	for _, claim := range claims {
		targets, known := s.targets[claim.Grant]
		if !known {
			if targets = s.policy.Targets(claim); claim.Group != "" {
				s.targets[claim.Grant] = targets
			}
		}
		for _, target := range targets {
			if until, known := s.wanted[target]; !known || until.before(endOf(claim.Until)) {
				s.wanted[target] = endOf(claim.Until)
			}
		}
	}
	return s.wanted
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
func (s *Survey) ExternalGaps(group *adminv1.Group) (gaps Gaps) {
	c, policy, now := s.c, s.policy, s.now
	for target := range s.given(access.GroupClaims(group, now)) {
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
