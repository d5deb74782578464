package bindings

import (
	"context"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// holder is why a subject should be bound. user is nil for an external subject.
type holder struct {
	user  *adminv1.User
	claim access.Claim
}

// findHolders says which of the subjects that the pass has to look at should be bound.
func (p *pass) findHolders() {
	p.holders = make(map[rbacv1.Subject]holder, len(p.todo.users))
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
			p.holders[rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: external.Kind, Name: external.Name}] = holder{claim: claim}
		}
		for _, member := range p.caches.Members(group) {
			p.consider(member)
		}
	}
}

func (p *pass) consider(user *adminv1.User) {
	if claim, holds := firstCovering(p.view.Policy, p.claimsOf(p.view.Policy, user, p.now), p.target); holds {
		p.holders[subjectOf(cache.MetaObjectToName(user))] = holder{user, claim}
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
func (p *pass) missing() []rbacv1.Subject {
	var missing []rbacv1.Subject
	for subject := range p.holders {
		if _, bound := p.state.bound[subject]; !bound {
			missing = append(missing, subject)
		}
	}
	return missing
}

// confirmed returns the subjects whose claim does not come of one cache lagging behind another.
func (p *pass) confirmed(ctx context.Context, subjects []rbacv1.Subject) ([]rbacv1.Subject, error) {
	doubtsAbout := func(subject rbacv1.Subject) []caches.Doubt {
		return p.view.Doubts(p.holders[subject].user, p.holders[subject].claim, p.target.Namespace)
	}
	var doubts []caches.Doubt
	for _, subject := range subjects {
		doubts = append(doubts, doubtsAbout(subject)...)
	}
	if len(doubts) == 0 {
		return subjects, nil
	}
	err := p.caches.Confirm(ctx, doubts)
	sure := slices.DeleteFunc(slices.Clone(subjects), func(subject rbacv1.Subject) bool { return len(doubtsAbout(subject)) > 0 })
	if len(sure) < len(subjects) && err == nil {
		err = queue.ErrRetry
	}
	return sure, err
}
