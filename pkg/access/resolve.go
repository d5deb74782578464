package access

import (
	"slices"
	"strconv"
	"strings"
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

// MaxProblems bounds what a User costs: within the schema's limits, one can have a quarter of a million.
const MaxProblems = 100

// Resolution is all that the policy has to say about a User or Group at one time.
type Resolution struct {
	Entitlements []Entitlement
	// Problems are the first MaxProblems, and MoreProblems counts the rest.
	Problems     []Problem
	MoreProblems int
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
			r.report(adminv1.ReasonGroupMissing, "Group ", name, " does not exist")
		} else if p.groupOf(user, name) == nil {
			r.report(adminv1.ReasonGroupMissing, "Group ", name, " gives nothing: a hub's copies and this cluster's own Users and Groups do not mix")
		}
	}
	p.findRemoteProblems(&r, user.Namespace, user.Spec.RemoteGrants, now)
	return r
}

// ResolveGroup works out what a Group gives at now.
func (p Policy) ResolveGroup(group *adminv1.Group, now time.Time) Resolution {
	r := p.resolve(GroupClaims(group, now))
	p.findRequestProblems(&r, group)
	p.findRemoteProblems(&r, group.Namespace, group.Spec.RemoteGrants, now)
	return r
}

func (p Policy) resolve(claims []Claim) Resolution {
	var r Resolution
	for _, claim := range claims {
		targets := p.Targets(claim)
		r.Entitlements = slices.Grow(r.Entitlements, len(targets))
		for _, target := range targets {
			r.Entitlements = append(r.Entitlements, Entitlement{Target: target, Claim: claim})
		}
		p.findProblems(&r, claim)
		r.Next = Earlier(r.Next, claim.Until)
	}
	return r
}

// report takes the message in parts, so that one which is only counted costs nothing.
func (r *Resolution) report(reason string, message ...string) {
	if len(r.Problems) == MaxProblems {
		r.MoreProblems++
		return
	}
	r.Problems = append(r.Problems, Problem{reason, strings.Join(message, "")})
}

// findProblems never depends on which namespaces a glob or selector matches, so that status does not
// change as they come and go. Nor does it tell a tenant what other namespaces hold.
func (p Policy) findProblems(r *Resolution, claim Claim) {
	grant, source, tenant := claim.Grant, claim.Source(), claim.Home != p.Directory
	refuse := func(what, namespace string) {
		r.report(adminv1.ReasonGrantRefused, source, ": ", what, namespace, " is refused outside the directory namespace ", p.Directory)
	}

	if tenant && grant.ClusterWide {
		refuse("cluster-wide access", "")
		return
	}
	if grant.ClusterRole != "" && !p.Cluster.HasClusterRole(grant.ClusterRole) {
		r.report(adminv1.ReasonRoleMissing, source, ": ClusterRole ", grant.ClusterRole, " does not exist")
	}
	if HasPattern(grant) {
		if tenant {
			refuse("matching any namespace but ", claim.Home)
		} else if grant.Role != "" && !p.Cluster.HasRole("", grant.Role) {
			r.report(adminv1.ReasonRoleMissing, source, ": Role ", grant.Role, " exists in no namespace")
		}
	}
	for _, name := range grant.Namespaces {
		switch {
		case IsGlob(name):
		case tenant && name != claim.Home:
			refuse("access to namespace ", name)
		case p.namespace(name) == nil:
			r.report(adminv1.ReasonNamespaceMissing, source, ": namespace ", name, " does not exist")
		case grant.Role != "" && !p.Cluster.HasRole(name, grant.Role):
			r.report(adminv1.ReasonRoleMissing, source, ": Role ", grant.Role, " does not exist in namespace ", name)
		}
	}
}

// Messages returns those of the first problems, and a last one that counts any others.
func (r Resolution) Messages(first int) []string {
	var messages []string
	for _, problem := range r.Problems[:min(len(r.Problems), first)] {
		messages = append(messages, problem.Message)
	}
	if more := len(r.Problems) + r.MoreProblems - len(messages); more > 0 {
		messages = append(messages, "and "+strconv.Itoa(more)+" more")
	}
	return messages
}
