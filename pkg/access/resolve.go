package access

import (
	"fmt"
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Entitlement is a target that someone holds, and why. One target may be held for several reasons.
type Entitlement struct {
	Target Target
	Claim  Claim
}

// Problem is a part of a grant or membership that gives nothing.
type Problem struct {
	// Reason is one of the GrantsResolved condition's reasons.
	Reason string
	// Message names the grant and the cause.
	Message string
}

// Resolution is all that the policy has to say about a User or Group at one time.
type Resolution struct {
	Entitlements []Entitlement
	Problems     []Problem
	// Next is when time alone will change this resolution, or zero for never.
	Next time.Time
}

// ResolveUser works out what a User holds at now. An inactive User holds nothing.
func (p Policy) ResolveUser(user *adminv1.User, now time.Time) Resolution {
	if Inactive(user, now) != "" {
		return Resolution{}
	}
	r := p.resolve(p.UserClaims(user, now))
	r.Next = Earlier(r.Next, End(user.Spec.ExpiresAt))
	for name, until := range Memberships(user, now) {
		r.Next = Earlier(r.Next, until)
		if p.group(user.Namespace, name) == nil {
			r.Problems = append(r.Problems, Problem{adminv1.ReasonGroupMissing, fmt.Sprintf("Group %s does not exist", name)})
		}
	}
	return r
}

// ResolveGroup works out what a Group gives at now.
func (p Policy) ResolveGroup(group *adminv1.Group, now time.Time) Resolution {
	return p.resolve(GroupClaims(group, now))
}

func (p Policy) resolve(claims []Claim) Resolution {
	var r Resolution
	for _, claim := range claims {
		for _, target := range p.Targets(claim) {
			r.Entitlements = append(r.Entitlements, Entitlement{Target: target, Claim: claim})
		}
		r.Problems = append(r.Problems, p.problems(claim)...)
		r.Next = Earlier(r.Next, claim.Until)
	}
	return r
}

// problems never depends on which namespaces a glob or selector matches, so that status does not
// change as they come and go. Nor does it tell a tenant what other namespaces hold.
func (p Policy) problems(claim Claim) []Problem {
	var problems []Problem
	report := func(reason, message string) {
		problems = append(problems, Problem{reason, claim.Source() + ": " + message})
	}
	grant, tenant := claim.Grant, claim.Home != p.Directory
	refuse := func(what string) {
		report(adminv1.ReasonGrantRefused, fmt.Sprintf("%s is refused outside the directory namespace %s", what, p.Directory))
	}

	if tenant && grant.ClusterWide {
		refuse("cluster-wide access")
		return problems
	}
	if grant.ClusterRole != "" && !p.Cluster.HasClusterRole(grant.ClusterRole) {
		report(adminv1.ReasonRoleMissing, fmt.Sprintf("ClusterRole %s does not exist", grant.ClusterRole))
	}
	if HasPattern(grant) {
		if tenant {
			refuse("matching any namespace but " + claim.Home)
		} else if grant.Role != "" && !p.Cluster.HasRole("", grant.Role) {
			report(adminv1.ReasonRoleMissing, fmt.Sprintf("Role %s exists in no namespace", grant.Role))
		}
	}
	for _, name := range grant.Namespaces {
		switch {
		case IsGlob(name):
		case tenant && name != claim.Home:
			refuse("access to namespace " + name)
		case p.namespace(name) == nil:
			report(adminv1.ReasonNamespaceMissing, fmt.Sprintf("namespace %s does not exist", name))
		case grant.Role != "" && !p.Cluster.HasRole(name, grant.Role):
			report(adminv1.ReasonRoleMissing, fmt.Sprintf("Role %s does not exist in namespace %s", grant.Role, name))
		}
	}
	return problems
}
