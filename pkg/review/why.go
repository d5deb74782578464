package review

import (
	"fmt"
	"slices"
	"time"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/phrase"
	"github.com/kuberoster/roster/pkg/when"
)

// namesShown keeps a near miss to one line.
const namesShown = 8

// Answer says why RBAC allows one User a request, or what came close.
type Answer struct {
	Question Question `json:"question"`
	User     string   `json:"user"`
	Allowed  bool     `json:"allowed"`
	// Through are the roles that allow it now.
	Through []Entry `json:"through,omitempty"`
	// NearMisses are sentences, the most telling first.
	NearMisses []string `json:"nearMisses,omitempty"`
}

// Why answers a question about one User, in one namespace or cluster-wide.
func (r Reviewer) Why(user *adminv1.User, q Question) Answer {
	rules := r.roleRules()
	allows := perTarget(func(target access.Target) bool { return q.reaches(target) && covers(rules.of(target), q.rule()) })
	e := explainer{index: r.newIndex(rules, allows), user: user, q: q, rules: rules}
	holder := e.person(user)
	answer := Answer{Question: q, User: holder.ID}
	// Without a ServiceAccount there is no token for a binding to apply to.
	hasAccount := e.accounts[access.Account(user.Namespace, user.Name)] != nil
	for _, entry := range holder.Access {
		if hasAccount && entry.State != Pending && !entry.State.GivesNothing() {
			answer.Through = append(answer.Through, entry)
		}
	}
	if answer.Allowed = len(answer.Through) > 0; !answer.Allowed {
		answer.NearMisses = slices.Concat(e.state(account.State(holder.Status)), e.grants(), e.policy.ResolveUser(user, r.Now).Messages(namesShown), e.groups())
	}
	return answer
}

type explainer struct {
	*index
	user  *adminv1.User
	q     Question
	rules roleRules
}

func (e explainer) moment(t time.Time) string { return when.Format(t.In(e.Now.Location())) }

func (e explainer) state(state account.State) []string {
	switch state {
	case account.Inactive:
		return []string{e.user.Name + " is suspended"}
	case account.Expired:
		return []string{e.user.Name + " expired at " + e.moment(e.user.Spec.ExpiresAt.Time)}
	case account.Conflict:
		return []string{"the name " + e.user.Name + " belongs to a ServiceAccount that Roster did not make"}
	case account.NoAccount:
		return []string{"the controller has not made the ServiceAccount of " + e.user.Name + " yet"}
	}
	return nil
}

// grants explains each grant that has the right role, and then each that has only the right place.
func (e explainer) grants() []string {
	active := access.AsActive(e.user)
	// The right to ask or approve is no grant that anyone wrote.
	claims := slices.DeleteFunc(e.policy.UserClaims(active, e.Now), func(claim access.Claim) bool { return claim.About != "" })
	// At the beginning of time, nothing has ended.
	for _, claim := range e.policy.UserClaims(active, time.Time{}) {
		if e.ended(claim) && claim.About == "" {
			claims = append(claims, claim)
		}
	}
	var nearest, elsewhere, weaker []string
	for _, claim := range claims {
		target := e.targetOf(claim)
		passed, passes := e.policy.PassesOver(claim, target)
		here, enough := e.policy.Covers(claim, target), e.wanted(target)
		switch {
		case here && enough:
			nearest = append(nearest, claim.Source()+" would allow it, but "+e.obstacle(claim))
		case e.ended(claim):
		case passes && enough:
			nearest = append(nearest, fmt.Sprintf("%s matches %s but passes over it (%s); a grant that names it exactly gives it", claim.Source(), target.Namespace, passed.Why()))
		case here:
			weaker = append(weaker, fmt.Sprintf("%s gives %s, which does not allow it", claim.Source(), target))
		default:
			elsewhere = append(elsewhere, e.elsewhere(claim)...)
		}
	}
	return slices.Concat(nearest, elsewhere, weaker)
}

func (e explainer) ended(claim access.Claim) bool {
	return !claim.Until.IsZero() && !e.Now.Before(claim.Until)
}

// targetOf returns the claim's role in the place that the question is about.
func (e explainer) targetOf(claim access.Claim) access.Target {
	kind, role := claim.Role()
	if claim.Grant.ClusterWide {
		return access.Target{Kind: kind, Role: role}
	}
	return access.Target{Namespace: e.q.Namespace, Kind: kind, Role: role}
}

func (e explainer) obstacle(claim access.Claim) string {
	switch {
	case access.Ended(claim.Grant.ExpiresAt, e.Now):
		return "it ended at " + e.moment(claim.Grant.ExpiresAt.Time)
	case e.ended(claim):
		return "the membership ended at " + e.moment(claim.Until)
	case access.Inactive(e.user, e.Now) != "":
		return "the User is not active"
	}
	return "the controller has not bound it yet; the User's Ready condition says why"
}

// elsewhere explains a claim that does not reach the question's place, if its role would do.
func (e explainer) elsewhere(claim access.Claim) []string {
	targets := e.policy.Targets(claim)
	var namespaces []string
	for _, target := range targets {
		if covers(e.rules.of(target), e.q.rule()) {
			namespaces = append(namespaces, target.Namespace)
		}
	}
	switch {
	case len(namespaces) > 0 && e.q.Namespace == "":
		return []string{claim.Source() + " has a role that allows it, but holds it only in " + some(namespaces) + ", not cluster-wide"}
	case len(namespaces) > 0:
		return []string{claim.Source() + " allows it only in " + some(namespaces)}
	case len(targets) == 0 && access.HasPattern(claim.Grant) && covers(e.rules.of(e.targetOf(claim)), e.q.rule()):
		return []string{claim.Source() + " would allow it, but its pattern " + access.PatternOf(claim.Grant) + " gives no namespace"}
	}
	return nil
}

// groups names the Groups that would allow it, of those that the User is not in.
func (e explainer) groups() []string {
	askable := e.policy.MayAskFor(e.user, e.Now)
	memberships := e.policy.Memberships(access.AsActive(e.user), e.Now)
	var misses, others []string
	for i := range e.Groups {
		group := &e.Groups[i]
		isMember := slices.ContainsFunc(memberships, func(m access.Membership) bool { return m.Group == group.Name })
		switch {
		case group.Namespace != e.user.Namespace, isMember, !e.gives(group):
		case slices.Contains(askable, group):
			misses = append(misses, fmt.Sprintf("%s may ask for Group %s, which allows it: kubectl roster request %[2]s --for %s --reason TEXT",
				e.user.Name, group.Name, when.Span(min(time.Hour, time.Duration(group.Spec.Requests.MaxDurationSeconds)*time.Second))))
		default:
			others = append(others, group.Name)
		}
	}
	switch {
	case len(others) > 0:
		misses = append(misses, "an administrator could add "+e.user.Name+" to a Group that allows it: "+some(others))
	case e.q.Resource == "namespaces" && (e.q.Verb == "list" || e.q.Verb == "watch"):
		misses = append(misses, "the ClusterRole roster-namespace-viewer allows this and nothing more, when granted cluster-wide")
	}
	return misses
}

func (e explainer) gives(group *adminv1.Group) bool {
	return slices.ContainsFunc(access.GroupClaims(group, e.Now), func(claim access.Claim) bool {
		target := e.targetOf(claim)
		return e.wanted(target) && e.policy.Covers(claim, target)
	})
}

func some(names []string) string {
	slices.Sort(names)
	return phrase.Few(names, namesShown)
}
