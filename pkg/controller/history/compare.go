package history

import (
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/review/history"
)

// causeUnseen ends a span whose binding went while the record was not being written.
const causeUnseen = "found to be unbound"

// snapshot is the cluster at one moment. Every later change reaches the handlers.
type snapshot struct {
	at    time.Time
	bound map[rbacv1.Subject][]access.Target
	users map[rbacv1.Subject]*adminv1.User
	// unborn are the Users that have no ServiceAccount. What is bound to their names was a predecessor's.
	unborn sets.Set[rbacv1.Subject]
}

func (c *Controller) takeSnapshot() *snapshot {
	s := &snapshot{at: c.now(), bound: c.index.All(), users: map[rbacv1.Subject]*adminv1.User{}, unborn: sets.New[rbacv1.Subject]()}
	for _, user := range caches.List(c.caches.Users) {
		name := cache.MetaObjectToName(user)
		s.users[bindings.SubjectOf(name)] = user
		if sa := c.caches.ServiceAccount(name); sa == nil || !account.BelongsTo(sa, user) {
			s.unborn.Insert(bindings.SubjectOf(name))
		}
	}
	return s
}

// compare enters how the snapshot differs from the book, which was complete up to checked.
func (r *recorder) compare(s *snapshot, checked time.Time) {
	when := history.Change{At: s.at, Inexact: true, NotBefore: checked}
	for _, group := range caches.List(r.caches.Groups) {
		r.recall(group, true, checked, s.at)
	}
	subjects := sets.KeySet(s.users)
	for subject := range r.open {
		subjects.Insert(subject)
	}
	for subject := range s.bound {
		subjects.Insert(subject)
	}
	for subject := range subjects {
		user, whenEdited := s.users[subject], when
		if user != nil {
			whenEdited.By = r.recall(user, false, checked, s.at)
		}
		if r.settleUser(subject, user, whenEdited, nil); s.unborn.Has(subject) {
			user = nil
		}

		unrecorded := sets.New(s.bound[subject]...)
		for _, o := range r.open.of(subject) {
			for _, place := range o.Places() {
				if target := o.target(place); unrecorded.Has(target) && (user == nil || user.UID == o.Who.UID) {
					unrecorded.Delete(target)
				} else {
					ended := when
					ended.Cause = causeUnseen
					r.end(o, place, ended)
				}
			}
		}
		for target := range unrecorded {
			began := when
			if user != nil {
				began.NotBefore = access.Later(checked, user.CreationTimestamp.UTC())
			}
			claim, _ := r.claimOf(holding{subject, target}, user, s.at, "")
			r.grant(holding{subject, target}, user, claim, began)
		}
		r.review(subject, when)
		r.reviewRemote(subject, when)
	}
}

// recall remembers the last edit to an object if it came after checked, and returns its author. Unless it
// was the object's creation, what it changed is a guess.
func (r *recorder) recall(object metav1.Object, isGroup bool, checked, now time.Time) author.Author {
	by, written := author.Of(object)
	isNew := object.GetGeneration() == 1
	if written.Before(checked.Truncate(time.Second)) || checked.IsZero() && !isNew {
		return author.Author{}
	}
	by.Verified = by.Verified && isNew
	r.remember(&edit{of: edited{cache.MetaObjectToName(object), isGroup}, at: written, by: by, unseen: !isNew}, now)
	return by
}
