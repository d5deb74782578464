package access

import (
	"slices"
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// IsFor reports whether a remote grant names the member cluster, exactly or by a glob.
func IsFor(grant *adminv1.RemoteGrant, cluster string) bool {
	return matchesAny(grant.Clusters, cluster)
}

// RemoteClaims returns a User's claims in a member cluster at now: its own, its Groups', and what it asked for.
// Their namespaces and roles are the member's. Of the Cluster it asks only for Groups.
func (p Policy) RemoteClaims(user *adminv1.User, cluster string, now time.Time) []Claim {
	if user.Namespace != p.Directory || Inactive(user, now) != "" {
		return nil
	}
	claims := appendRemoteClaims(nil, Claim{Home: p.Directory, Until: End(user.Spec.ExpiresAt)}, user.Spec.RemoteGrants, cluster, now)
	for _, m := range p.Memberships(user, now) {
		if group := p.groupOf(user, m.Group); group != nil {
			from := Claim{Home: p.Directory, Group: m.Group, Until: m.Until, Request: m.Request}
			claims = appendRemoteClaims(claims, from, group.Spec.RemoteGrants, cluster, now)
		}
	}
	return claims
}

// RemoteGroupClaims returns what a Group gives its members in a member cluster at now. The Group may be nil.
func (p Policy) RemoteGroupClaims(group *adminv1.Group, cluster string, now time.Time) []Claim {
	if group == nil || group.Namespace != p.Directory || group.DeletionTimestamp != nil {
		return nil
	}
	return appendRemoteClaims(nil, Claim{Home: p.Directory, Group: group.Name}, group.Spec.RemoteGrants, cluster, now)
}

// MayUse reports whether a User holds something in a member cluster, or may ask for something there.
func (p Policy) MayUse(user *adminv1.User, cluster string, now time.Time) bool {
	return len(p.RemoteClaims(user, cluster, now)) > 0 || len(p.remoteRights(user, cluster, now)) > 0
}

// remoteRights returns the rights to ask for a Group that gives something in the cluster. Each lasts only while it does.
func (p Policy) remoteRights(user *adminv1.User, cluster string, now time.Time) (rights []Claim) {
	for _, right := range p.rights(user, now) {
		if right.Grant.Name != adminv1.VerbRequest {
			continue
		}
		if gives := p.RemoteGroupClaims(p.groupOf(user, right.About), cluster, now); len(gives) > 0 {
			right.Until = Earlier(right.Until, FirstEnd(gives))
			rights = append(rights, right)
		}
	}
	return rights
}

// FirstEnd returns when the first of the claims ends, or zero for never.
func FirstEnd(claims []Claim) (first time.Time) {
	for _, claim := range claims {
		first = Earlier(first, claim.Until)
	}
	return first
}

func appendRemoteClaims(claims []Claim, from Claim, grants []adminv1.RemoteGrant, cluster string, now time.Time) []Claim {
	for i := range grants {
		if grant := &grants[i]; IsFor(grant, cluster) && !Ended(grant.ExpiresAt, now) {
			claim := from
			claim.Grant, claim.Until = &grant.Grant, Earlier(from.Until, End(grant.ExpiresAt))
			claims = append(claims, claim)
		}
	}
	return claims
}

// findRemoteProblems says nothing of a glob that matches no member: one may join later.
func (p Policy) findRemoteProblems(r *Resolution, home string, grants []adminv1.RemoteGrant, now time.Time) {
	if len(grants) > 0 && home != p.Directory {
		r.report(adminv1.ReasonGrantRefused, "remote grants are refused outside the directory namespace ", p.Directory)
		return
	}
	for _, grant := range grants {
		if p.HasMember == nil || Ended(grant.ExpiresAt, now) {
			continue
		}
		for _, name := range slices.DeleteFunc(slices.Clone(grant.Clusters), IsGlob) {
			if !p.HasMember(name) {
				r.report(adminv1.ReasonClusterMissing, "remote grant ", grant.Name, ": there is no member cluster ", name)
				r.Next = Earlier(r.Next, End(grant.ExpiresAt))
			}
		}
	}
}
