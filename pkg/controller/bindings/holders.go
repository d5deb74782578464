package bindings

import (
	"time"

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
		claim, gives := firstCovering(p.view.Policy, access.GroupClaims(group, p.now), p.target)
		if !gives {
			continue
		}
		for _, external := range group.Spec.ExternalSubjects {
			subject := rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: external.Kind, Name: external.Name}
			p.holders[subject] = caches.Holder{Subject: subject, Claim: claim}
		}
		for _, member := range p.caches.Members(group) {
			p.consider(member)
		}
	}
}

func (p *pass) consider(user *adminv1.User) {
	if claim, holds := firstCovering(p.view.Policy, p.claimsOf(p.view.Policy, user, p.now), p.target); holds {
		subject := subjectOf(cache.MetaObjectToName(user))
		p.holders[subject] = caches.Holder{Subject: subject, User: user, Claim: claim}
	}
}

// claimsOf returns nothing for a User who is gone or whose name may not be bound now.
func (c *Controller) claimsOf(policy access.Policy, user *adminv1.User, now time.Time) []access.Claim {
	if user == nil || !c.ledger.Bindable(user) {
		return nil
	}
	return policy.UserClaims(user, now)
}

// firstCovering returns a claim that gives the target. If it ends, the sync at its end finds the next.
func firstCovering(policy access.Policy, claims []access.Claim, target access.Target) (access.Claim, bool) {
	for _, claim := range claims {
		if policy.Covers(claim, target) {
			return claim, true
		}
	}
	return access.Claim{}, false
}

// missing returns the holders who are not bound.
func (p *pass) missing() (missing []caches.Holder) {
	for subject, holder := range p.holders {
		if p.Index.binding(p.key, subject) == "" {
			missing = append(missing, holder)
		}
	}
	return missing
}

func subjectsOf(holders []caches.Holder) []rbacv1.Subject {
	subjects := make([]rbacv1.Subject, len(holders))
	for i, holder := range holders {
		subjects[i] = holder.Subject
	}
	return subjects
}
