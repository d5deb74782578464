package access

import (
	"slices"
	"strings"
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// The rights to ask for a Group and to approve are two Roles in the directory, which the controller keeps. They
// are bound like any other, so the API server itself refuses the wrong person, and a review shows who may.

// RightVerbs are the verbs that have such a Role.
var RightVerbs = []string{adminv1.VerbRequest, adminv1.VerbApprove}

// Right returns the Role that gives a verb on a Group.
func (p Policy) Right(verb, group string) Target {
	return Target{Namespace: p.Directory, Kind: KindRole, Role: adminv1.BindingPrefix + verb + ":" + group}
}

// RightOf returns the verb and the Group of such a Role, or two empty strings for any other target.
func (p Policy) RightOf(target Target) (verb, group string) {
	if target.Namespace == p.Directory && target.Kind == KindRole {
		for _, verb := range RightVerbs {
			if group, found := strings.CutPrefix(target.Role, p.Right(verb, "").Role); found {
				return verb, group
			}
		}
	}
	return "", ""
}

// Requestable returns a Group's rules for requests, or nil if it takes none. The Group may be nil.
func (p Policy) Requestable(group *adminv1.Group) *adminv1.RequestRules {
	if group == nil || group.Namespace != p.Directory || group.DeletionTimestamp != nil {
		return nil
	}
	return group.Spec.Requests
}

// NamedGroups returns each Group that a Group's spec.requests names, once.
func NamedGroups(group *adminv1.Group) []string {
	rules := group.Spec.Requests
	if rules == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(rules.From, rules.Approvers))))
}

// IsBot reports whether a program holds the User's credentials. A bot is nobody's second person.
func IsBot(user *adminv1.User) bool {
	return user.Spec.KubeconfigSecret != nil || HasWorkloadIdentity(user)
}

// IsClusterAdmin reports whether the claim is to cluster-admin, cluster-wide.
func (c Claim) IsClusterAdmin() bool {
	return c.Grant.ClusterWide && c.Grant.ClusterRole == adminGrant.ClusterRole
}

// MayApprove reports whether a User could approve for a Group without any access that it asked for. It knows of no
// binding made by hand.
func (p Policy) MayApprove(user *adminv1.User, group string, now time.Time) bool {
	return slices.ContainsFunc(p.UserClaims(user, now), func(c Claim) bool {
		return c.Request == nil && (c.IsClusterAdmin() || c.About == group && c.Grant.Name == adminv1.VerbApprove)
	})
}

// MayAskFor returns the Groups that a User may ask for, by name.
func (p Policy) MayAskFor(user *adminv1.User, now time.Time) []*adminv1.Group {
	var groups []*adminv1.Group
	for _, claim := range p.rights(user, now) {
		if claim.Grant.Name == adminv1.VerbRequest {
			groups = append(groups, p.group(p.Directory, claim.About))
		}
	}
	slices.SortFunc(groups, func(a, b *adminv1.Group) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(groups)
}

// rights returns a claim for each right to ask or approve. Only written memberships give one: access that was
// asked for gives no say over other requests.
func (p Policy) rights(user *adminv1.User, now time.Time) []Claim {
	if p.Requests == nil || user.Namespace != p.Directory {
		return nil
	}
	var claims []Claim
	for name, until := range Memberships(user, now) {
		for _, naming := range p.Requests.Naming(name) {
			// Read again, so that one sync sees one version of each Group.
			rules := p.Requestable(p.groupOf(user, naming.Name))
			if rules == nil || p.groupOf(user, name) == nil {
				continue
			}
			give := func(verb string) {
				grant := &adminv1.Grant{Name: verb, Role: p.Right(verb, naming.Name).Role, Namespaces: []string{p.Directory}}
				claims = append(claims, Claim{Grant: grant, Home: p.Directory, Group: name, Until: until, About: naming.Name})
			}
			if slices.Contains(rules.From, name) {
				give(adminv1.VerbRequest)
			}
			if slices.Contains(rules.Approvers, name) && !IsBot(user) {
				give(adminv1.VerbApprove)
			}
		}
	}
	return claims
}

// requestClaims returns what a User holds because of requests: the Groups that it asked for, and its rights.
func (p Policy) requestClaims(user *adminv1.User, now time.Time) []Claim {
	// A Role that the controller has yet to make is no mistake of the User's author, so it is not reported.
	claims := slices.DeleteFunc(p.rights(user, now), func(claim Claim) bool { return !p.Cluster.HasRole(p.Directory, claim.Grant.Role) })
	for _, m := range p.requested(user, now) {
		if group := p.groupOf(user, m.Group); group != nil {
			claims = appendClaims(claims, Claim{Home: p.Directory, Group: m.Group, Until: m.Until, Request: m.Request}, group.Spec.Grants, anyRole, now)
		}
	}
	return claims
}

// findRequestProblems reports the parts of a Group's spec.requests that give nobody a say.
func (p Policy) findRequestProblems(r *Resolution, group *adminv1.Group) {
	if group.Spec.Requests != nil && group.Namespace != p.Directory {
		r.report(adminv1.ReasonGrantRefused, "requests are refused outside the directory namespace ", p.Directory)
		return
	}
	for _, name := range NamedGroups(group) {
		if p.group(p.Directory, name) == nil {
			r.report(adminv1.ReasonGroupMissing, "requests: Group ", name, " does not exist")
		}
	}
}
