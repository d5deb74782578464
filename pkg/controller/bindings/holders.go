package bindings

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

// findHolders says which of the subjects that the pass has to look at should be bound.
func (p *pass) findHolders() {
	p.holders = make(map[rbacv1.Subject]caches.Holder, len(p.todo.users))
	if !p.todo.everyone {
		for name := range p.todo.users {
			p.consider(caches.Get(p.caches.Users, name))
		}
		return
	}
	candidates := p.caches.MayGive(p.target)
	for _, user := range candidates.Users {
		p.consider(user)
	}
	for _, candidate := range candidates.Groups {
		group := p.view.Group(candidate.Namespace, candidate.Name)
		if group == nil {
			continue
		}
		claim, gives := longestCovering(p.view.Policy, access.GroupClaims(group, p.now), p.target)
		if !gives {
			continue
		}
		for _, external := range group.Spec.ExternalSubjects {
			// Several Groups may list one subject.
			subject := externalSubject(external)
			if other, known := p.holders[subject]; !known || endOf(other.Claim.Until).before(endOf(claim.Until)) {
				p.holders[subject] = caches.Holder{Subject: subject, Claim: claim}
			}
		}
		for _, member := range p.caches.Members(group) {
			p.consider(member)
		}
	}
}

func (p *pass) consider(user *adminv1.User) {
	if !p.bindable(user) {
		return
	}
	if claim, holds := longestCovering(p.view.Policy, p.view.Policy.ClaimsTo(user, p.target.Role, p.now), p.target); holds {
		subject := SubjectOf(cache.MetaObjectToName(user))
		p.holders[subject] = caches.Holder{Subject: subject, User: user, Claim: claim}
	}
}

// bindable is false for a User who is gone or whose name may not be bound now.
func (c *Controller) bindable(user *adminv1.User) bool { return user != nil && c.ledger.Bindable(user) }

// longestCovering returns the claim that gives the target for the longest, or the first of several such.
func longestCovering(policy access.Policy, claims []access.Claim, target access.Target) (longest access.Claim, found bool) {
	for _, claim := range claims {
		if (!found || access.Outlasts(claim.Until, longest.Until)) && policy.Covers(claim, target) {
			longest, found = claim, true
		}
	}
	return longest, found
}
