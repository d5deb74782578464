package history

import (
	"cmp"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/review/history"
)

// Each User has one open span with no role, which says whether it is active.

var states = map[string]string{"": history.StateActive, adminv1.ReasonInactive: history.StateSuspended, adminv1.ReasonExpired: history.StateExpired}

// settleUser makes the subject's span agree with its User, which is nil if there is none. e is the edit
// that led to this, or nil.
func (r *recorder) settleUser(subject rbacv1.Subject, user *adminv1.User, when history.Change, e *edit) {
	if user != nil && user.DeletionTimestamp != nil {
		user = nil
	}
	o := r.endOtherUsers(subject, user, when)
	if user == nil {
		delete(r.cuts, subject)
		return
	}
	if o == nil {
		created, stream := history.Change{At: cmp.Or(user.CreationTimestamp.UTC(), when.At), Cause: history.CauseCreated}, history.Minor
		if user.Generation == 1 {
			created.By, _ = author.Of(user)
		}
		if user.Namespace == r.policy.Directory && len(r.policy.UserClaims(user, when.At)) > 0 {
			stream = history.Main
		}
		r.begin(stream, history.Span{Who: whoOf(subject, user), State: history.StateActive, Began: created})
		o = r.open.ofUser(subject, user.UID)
	}

	state, expiry := states[access.Inactive(user, when.At)], access.End(user.Spec.ExpiresAt).UTC()
	if state == history.StateActive {
		r.nextExpiry = access.Earlier(r.nextExpiry, expiry)
	}
	if state == o.State {
		return
	}
	if when.Cause = state; state == history.StateActive {
		when.Cause = history.CauseResumed
	}
	if state == history.StateExpired && e == nil && expiry.After(access.Later(o.Began.At, when.NotBefore)) {
		when = history.Change{At: expiry, Cause: state}
	}
	r.end(o, "", when)
	r.begin(o.stream, history.Span{Who: o.Who, State: state, Began: when})
}

// endOtherUsers returns the open span of the User, or nil, and ends those of deleted Users of the name. There may
// be several, since a crash can fall between the writes of two streams.
func (r *recorder) endOtherUsers(subject rbacv1.Subject, user *adminv1.User, when history.Change) (own *open) {
	deleted, current := when, userOf(r.caches, subject)
	deleted.Cause, deleted.By = history.CauseDeleted, author.Author{}
	for _, o := range r.open.ofUsers(subject) {
		switch isOwn := user != nil && user.UID == o.Who.UID; {
		case isOwn && own == nil:
			own = o
		case isOwn:
			r.end(o, "", history.Change{At: o.Began.At}) // The rest of a move to the main stream.
		case current == nil || current.UID != o.Who.UID || current.DeletionTimestamp != nil:
			// A comparison may have entered the current User before its predecessor's last edits are heard of.
			r.end(o, "", deleted)
		}
	}
	return own
}

// expireUsers enters what the time alone has done.
func (r *recorder) expireUsers(now time.Time) {
	if r.nextExpiry.IsZero() || now.Before(r.nextExpiry) {
		return
	}
	r.nextExpiry = time.Time{}
	for _, user := range caches.List(r.caches.Users) {
		if user.Spec.ExpiresAt == nil {
			continue
		}
		// Any other difference is an edit's, which is still to be heard of.
		subject := bindings.SubjectOf(cache.MetaObjectToName(user))
		if o := r.open.ofUser(subject, user.UID); o != nil && o.State == history.StateActive && access.Inactive(user, now) != adminv1.ReasonInactive {
			r.settleUser(subject, user, history.Change{At: now}, nil)
		}
	}
}

// promote moves a User's span to the main stream, now that it has held access.
func (r *recorder) promote(who history.Who) {
	if o := r.open.ofUser(subjectOf(who), who.UID); o != nil && o.stream == history.Minor && who.Namespace == r.policy.Directory {
		r.end(o, "", history.Change{At: o.Began.At})
		r.begin(history.Main, history.Span{Who: o.Who, State: o.State, Began: o.Began})
	}
}
