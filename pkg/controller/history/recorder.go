package history

import (
	"time"
	"unique"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/review/history"
	"github.com/kuberoster/roster/pkg/safetext"
)

const (
	// repair is how long a binding that someone else removed may stay away before its spans end. Otherwise
	// whoever administers one namespace could fill the record by deleting Roster's bindings there.
	repair = 10 * time.Second
	// recheck is how soon a later end is looked at again, while the bindings have yet to allow it.
	recheck = time.Second
)

// recorder turns what happened into spans. It makes no request.
type recorder struct {
	book
	caches *caches.Caches
	index  *bindings.Index
	logger klog.Logger
	policy access.Policy

	cuts        cuts
	requests    dailyRequests
	edits       map[edited][]*edit
	interrupted map[holding]change
	// unsettled are the subjects whose terms may differ from their spans'.
	unsettled sets.Set[rbacv1.Subject]
	// nextExpiry is when the next User expires.
	nextExpiry time.Time
}

type holding struct {
	subject rbacv1.Subject
	target  access.Target
}

type change struct {
	bindings.Change
	at time.Time
	// user is the one that had the subject's name then, or nil.
	user *adminv1.User
}

// packedChange is a change in a third of the space. One edit to a Group can make hundreds of thousands.
type packedChange struct {
	subject unique.Handle[rbacv1.Subject]
	target  unique.Handle[access.Target]
	cause   unique.Handle[string]
	user    *adminv1.User
	millis  int64
	bound   bool
}

func (p packedChange) unpack() change {
	return change{bindings.Change{Subject: p.subject.Value(), Target: p.target.Value(), Bound: p.bound, Cause: p.cause.Value()}, time.UnixMilli(p.millis).UTC(), p.user}
}

func newRecorder(c *caches.Caches, index *bindings.Index, logger klog.Logger) *recorder {
	return &recorder{
		book:   book{open: openSpans{}, unwritten: lines{}, batch: map[rbacv1.Subject][]*history.Span{}},
		caches: c, index: index, logger: logger, policy: c.Policy(), cuts: cuts{},
		edits: map[edited][]*edit{}, interrupted: map[holding]change{}, unsettled: sets.New[rbacv1.Subject](),
	}
}

// take enters the news. It returns the time up to which the book is complete, and when to call it again.
func (r *recorder) take(heard news, now time.Time) (checked, next time.Time) {
	r.policy = r.caches.Policy()
	for _, e := range heard.edits {
		r.edited(e)
	}
	r.expireUsers(now)
	for _, packed := range heard.changes {
		if ch := packed.unpack(); ch.Bound {
			r.bound(ch)
		} else {
			r.unbound(ch)
		}
	}
	checked, next = now, r.nextExpiry
	for key, ch := range r.interrupted {
		if r.endIfLasting(key, now); r.interrupted[key] == ch {
			checked, next = access.Earlier(checked, ch.at), access.Earlier(next, ch.at.Add(repair))
		}
	}

	unsettled := r.unsettled.Insert(heard.users...)
	if r.unsettled = sets.New[rbacv1.Subject](); heard.everyone {
		unsettled = sets.KeySet(r.open)
	}
	for subject := range unsettled {
		r.review(subject, history.Change{At: now})
	}
	if len(r.unsettled) > 0 {
		next = access.Earlier(next, now.Add(recheck))
	}
	r.batch = map[rbacv1.Subject][]*history.Span{}
	return checked, access.Earlier(next, r.forgetEdits(now))
}

func (r *recorder) bound(ch change) {
	key := holding{ch.Subject, ch.Target}
	r.endIfLasting(key, ch.at)
	if delete(r.interrupted, key); r.open.find(ch.Subject, ch.Target) != nil {
		return
	}
	began := history.Change{At: ch.at}
	claim, granted := r.claimOf(key, ch.user, ch.at, "")
	if !granted && ch.Cause != bindings.CauseDrift {
		// The grant has gone again already. The cause is all that is left of it.
		terms := history.Terms{Why: ch.Cause}
		r.openSpan(key, ch.user, terms, r.streamOf(ch.Subject.Namespace, key, terms, began, r.cause(key, nil, &terms)), began)
		return
	}
	if !granted {
		began.Cause = ch.Cause
	}
	r.grant(key, ch.user, claim, began)
}

// grant opens a span on the terms of a claim, which is zero if nothing gives the target.
func (r *recorder) grant(key holding, user *adminv1.User, claim access.Claim, began history.Change) {
	terms := termsOf(claim)
	var cause *edit
	if claim.Grant != nil {
		began.By, cause = r.authorOf(key, nil, &terms, began.At)
	}
	stream := r.streamOf(claim.Home, key, terms, began, cause)
	if stream == history.Main {
		delete(r.cuts, key.subject)
	}
	r.openSpan(key, user, terms, stream, began)
}

func (r *recorder) openSpan(key holding, user *adminv1.User, terms history.Terms, stream history.Stream, began history.Change) {
	span := history.Span{Who: whoOf(key.subject, user), RoleKind: key.target.Kind, Role: key.target.Role, Terms: terms, Began: began}
	if key.target.Namespace != "" {
		span.Namespaces = []string{key.target.Namespace}
	}
	if r.begin(stream, span); stream != history.Minor {
		r.promote(span.Who)
	}
}

func (r *recorder) unbound(ch change) {
	key := holding{ch.Subject, ch.Target}
	if _, granted := r.claimOf(key, ch.user, ch.at, ""); granted && ch.Cause == bindings.CauseDrift {
		r.interrupted[key] = ch
		return
	}
	r.revoke(key, history.Change{At: ch.at, Cause: ch.Cause})
}

func (r *recorder) endIfLasting(key holding, now time.Time) {
	if ch, is := r.interrupted[key]; is && now.Sub(ch.at) >= repair {
		delete(r.interrupted, key)
		if o := r.open.find(key.subject, key.target); o != nil {
			r.end(o, key.target.Namespace, history.Change{At: ch.at, Cause: ch.Cause})
		}
	}
}

func (r *recorder) revoke(key holding, ended history.Change) {
	o := r.open.find(key.subject, key.target)
	if o == nil {
		return
	}
	expired := !o.Until.IsZero() && !ended.At.Before(o.Until)
	if !expired {
		ended.By, _ = r.authorOf(key, &o.Terms, nil, ended.At)
	}
	if expired && o.Request != nil {
		ended.Cause = "the request has expired"
	} else if r.endOf(&o.Terms, ended.At) != nil && ended.Cause == bindings.CauseNoGrant {
		ended.Cause = "the request was ended"
	}
	r.end(o, key.target.Namespace, ended)
}

// review ends each of a subject's spans whose terms have changed, and begins the next.
func (r *recorder) review(subject rbacv1.Subject, when history.Change) {
	user := userOf(r.caches, subject)
	for _, o := range r.open.of(subject) {
		if user != nil && user.UID != o.Who.UID {
			continue
		}
		for _, place := range o.Places() {
			key := holding{subject, o.target(place)}
			claim, granted := r.claimOf(key, user, when.At, o.Why)
			if !granted || o.Equal(termsOf(claim)) {
				continue
			}
			// A later end is in force only once the admission policy has let the binding have it.
			if until, bound := r.index.Until(subject, key.target); bound && access.Outlasts(claim.Until.Truncate(time.Second), until) {
				r.unsettled.Insert(subject)
			} else if bound && r.cuts.admit(subject, o.Terms, termsOf(claim), when.At) {
				r.alter(o, key, user, claim, when)
			}
		}
	}
}

func (r *recorder) alter(o *open, key holding, user *adminv1.User, claim access.Claim, when history.Change) {
	terms := termsOf(claim)
	switch {
	case terms.Why != o.Why:
		when.Cause = history.CauseSource
	case access.Outlasts(terms.Until, o.Until):
		when.Cause = history.CauseExtended
	case access.Outlasts(o.Until, terms.Until):
		when.Cause = history.CauseShortened
	default:
		when.Cause = history.CauseReason
	}
	var cause *edit
	when.By, cause = r.authorOf(key, &o.Terms, &terms, when.At)
	r.end(o, key.target.Namespace, when)
	r.openSpan(key, user, terms, r.streamOf(claim.Home, key, terms, when, cause), when)

	until := "never"
	if !terms.Until.IsZero() {
		until = terms.Until.Format(time.RFC3339)
	}
	r.logger.Info("Access changed", "kind", key.subject.Kind, "subject", safetext.Line(cache.NewObjectName(key.subject.Namespace, key.subject.Name).String()),
		"access", key.target.String(), "change", when.Cause, "cause", terms.Why, "reason", safetext.Line(terms.Reason), "until", until, "by", when.By.String())
}
