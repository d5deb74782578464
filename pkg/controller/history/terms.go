package history

import (
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/review/history"
)

// claimOf returns the claim that a subject's binding rests on. user is the subject's User, or nil.
func (r *recorder) claimOf(key holding, user *adminv1.User, at time.Time, preferred string) (access.Claim, bool) {
	if user != nil {
		return r.longest(r.policy.ClaimsTo(user, key.target.Role, at), key.target, preferred)
	}
	var claims []access.Claim
	if key.subject.Kind != rbacv1.ServiceAccountKind {
		for _, group := range r.caches.MayGive(key.target).Groups {
			if lists(group, key.subject) {
				claims = append(claims, access.GroupClaims(group, at)...)
			}
		}
	}
	return r.longest(claims, key.target, preferred)
}

// longest returns the claim that gives the target for longest. Of equals it keeps to the preferred source.
func (r *recorder) longest(claims []access.Claim, target access.Target, preferred string) (best access.Claim, found bool) {
	for _, claim := range claims {
		better := !found || access.Outlasts(claim.Until, best.Until) || claim.Until.Equal(best.Until) && preferred != "" && claim.Source() == preferred
		if better && r.policy.Covers(claim, target) {
			best, found = claim, true
		}
	}
	return best, found
}

func termsOf(claim access.Claim) history.Terms {
	if claim.Grant == nil {
		return history.Terms{}
	}
	terms := history.Terms{Why: claim.Source(), Group: claim.Group, Grant: claim.Grant.Name, Reason: claim.Reason(), Until: claim.Until.UTC()}
	if request := claim.Request; request != nil {
		terms.Request = &history.Request{ID: request.ID, UID: request.UID, Approvers: request.Approvers}
	}
	return terms
}

func lists(group *adminv1.Group, subject rbacv1.Subject) bool {
	return slices.Contains(group.Spec.ExternalSubjects, adminv1.ExternalSubject{Kind: subject.Kind, Name: subject.Name})
}

// userOf returns the User that has a subject's name, or nil.
func userOf(c *caches.Caches, subject rbacv1.Subject) *adminv1.User {
	if subject.Kind != rbacv1.ServiceAccountKind {
		return nil
	}
	return caches.Get(c.Users, cache.NewObjectName(subject.Namespace, subject.Name))
}

func whoOf(subject rbacv1.Subject, user *adminv1.User) history.Who {
	who := history.Who{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name}
	if user != nil {
		who.UID = user.UID
	}
	return who
}
