package requests

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

// wrongApprover returns why one of the approvals must not count although the admission policy let it in, or "".
// It judges each only once, since what becomes of its author later makes no difference.
func (p *pass) wrongApprover() string {
	for i, approval := range p.state.Approvals {
		author := p.authorOf(approval)
		name, at := access.Person(author, p.Namespace), approval.GetCreationTimestamp().Time
		// By its place in the list, since an external subject and a User may have the same name.
		judgedBefore := p.Status.Phase == adminv1.RequestWaiting && i < len(p.Status.Approvers) && p.Status.Approvers[i] == name
		if name == author || judgedBefore || slices.Contains(p.accepted, author) {
			continue
		}
		user := p.caches.User(cache.NewObjectName(p.Namespace, name))
		if p.botTokenWorked(name, at) {
			switch {
			case user == nil || !access.IsBot(user):
				return "an approver was a bot until a moment ago"
			case p.onlyAmongApprovers(user, at):
				return "an approver is a bot"
			}
		}
		if (user == nil || !p.view.Policy.MayApprove(user, p.Spec.Group, at)) && p.administratorByRequest(name, at) {
			return "an approver was an administrator only by request"
		}
		p.accepted = append(p.accepted, author)
	}
	return ""
}

// onlyAmongApprovers reports whether a bot can have got past the admission policy by a right that it had as a person,
// and whose binding is still to go. Any other bot is taken for an administrator.
func (p *pass) onlyAmongApprovers(bot *adminv1.User, at time.Time) bool {
	among := p.bindings.Index.Bound(cache.MetaObjectToName(bot), p.view.Policy.Right(adminv1.VerbApprove, p.Spec.Group))
	for group := range access.Memberships(bot, at) {
		among = among || slices.Contains(p.Spec.Rules.Approvers, group)
	}
	return among && !p.view.Policy.MayApprove(bot, p.Spec.Group, at)
}

func (p *pass) authorOf(approval metav1.Object) string {
	if decision, ok := approval.(*adminv1.AccessDecision); ok {
		return decision.Spec.Author
	}
	return p.Spec.Author
}

// administratorByRequest reports whether a request gave the User "bind" at that time. The API server cannot tell
// such an administrator from any other. The request may be over by now, and those have no index by holder. Ordinary
// approvers never cost this search.
func (p *pass) administratorByRequest(user string, at time.Time) bool {
	policy := p.view.Policy
	return slices.ContainsFunc(caches.List(p.caches.Requests), func(stored *adminv1.AccessRequest) bool {
		r := access.Request{AccessRequest: stored}
		if r.Spec.User != user || !r.Verified() {
			return false
		}
		r.Decisions = p.caches.Request(r.UID).Decisions
		state, group := r.State(p.now), p.view.Group(r.Namespace, r.Spec.Group)
		// A binding outlasts its request for as long as the controller is down, or cannot remove it.
		bound := !at.After(state.End) || !r.Status.Phase.Final() || p.unfinished[r.UID] && !at.After(p.started)
		if at.Before(state.Start) || !bound {
			return false
		}
		if group == nil || group.UID != r.Spec.GroupUID || group.DeletionTimestamp != nil {
			return r.Status.MakesAdministrator // All that is left of what the Group gave.
		}
		return slices.ContainsFunc(policy.ResolveGroup(group, at).Entitlements, func(e access.Entitlement) bool { return policy.Administrators.Binds(e.Target) })
	})
}
