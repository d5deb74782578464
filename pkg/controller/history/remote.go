package history

import (
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/review/history"
)

// The hub sees no binding in a member cluster. So a span there begins when the hub gives the grant, and ends
// when it runs out or the member confirms that it has gone.

const (
	causeRanOut     = "expired"
	causeConfirmed  = "removal confirmed by the member"
	causeMemberLeft = "the cluster is no longer a member"
)

// MemberChanged handles a MemberCluster's event.
func (c *Controller) MemberChanged(before, after *adminv1.MemberCluster) {
	if before == nil || after == nil {
		c.hear(func(n *news) { n.everyone = true })
	}
}

// reviewRemote makes a subject's spans in member clusters agree with its User.
func (r *recorder) reviewRemote(subject rbacv1.Subject, when history.Change) {
	delete(r.remoteDue, subject)
	user := userOf(r.caches, subject)
	wanted := r.remoteSpans(subject, user, when)
	held := r.open.remoteOf(subject)
	for _, o := range held {
		if i := slices.IndexFunc(wanted, func(span history.Span) bool { return sameRemoteRole(&span, o) && span.Equal(o.Terms) }); i >= 0 {
			wanted = slices.Delete(wanted, i, i+1)
			continue
		}
		ended := history.Change{At: when.At, Inexact: when.Inexact, NotBefore: when.NotBefore}
		switch cluster := r.caches.MemberCluster(o.Member); {
		case cluster == nil:
			ended.Cause = causeMemberLeft
		case !o.Until.IsZero() && !when.At.Before(o.Until):
			ended = history.Change{At: o.Until, Cause: causeRanOut}
		case r.confirmed(o, user, cluster, when.At):
			ended.Cause, ended.By = causeConfirmed, r.remoteAuthor(subject, &o.Span, false, when.At)
		default:
			r.lookAgain(subject, when.At.Add(recheck))
			continue
		}
		r.end(o, "", ended)
	}
	for _, span := range wanted {
		span.Began.By = r.remoteAuthor(subject, &span, true, when.At)
		r.begin(r.remoteStream(subject, &span, held), span)
		r.promote(span.Who)
	}
}

func sameRemoteRole(span *history.Span, o *open) bool {
	return span.Who == o.Who && span.Member == o.Member && span.Where == o.Where && span.RoleKind == o.RoleKind && span.Role == o.Role
}

// remoteStream is streamOf for a span in a member cluster. held are the subject's spans until now.
func (r *recorder) remoteStream(subject rbacv1.Subject, span *history.Span, held []*open) history.Stream {
	if span.Request != nil {
		return r.requestStream(span.Request, span.Began.At)
	}
	for _, o := range slices.Backward(held) {
		if sameRemoteRole(span, o) && span.Why == o.Why {
			if !r.cuts.admit(subject, o.Terms, span.Terms, span.Began.At) {
				return history.Indirect
			}
			break
		}
	}
	return history.Main
}

// remoteSpans returns the spans that should be open, and notes when the first of them runs out.
func (r *recorder) remoteSpans(subject rbacv1.Subject, user *adminv1.User, began history.Change) (spans []history.Span) {
	if user == nil {
		return nil
	}
	for _, cluster := range caches.List(r.caches.MemberClusters) {
		for _, claim := range r.policy.RemoteClaims(user, cluster.Name, began.At) {
			kind, role := claim.Role()
			spans = append(spans, history.Span{
				Who: whoOf(subject, user), RoleKind: kind, Role: role, Member: cluster.Name, Where: access.PlacesOf(claim.Grant), Terms: termsOf(claim), Began: began,
			})
			if !claim.Until.IsZero() {
				r.lookAgain(subject, claim.Until)
			}
		}
	}
	return spans
}

// confirmed reports whether a member has carried out every change that may have ended a span.
func (r *recorder) confirmed(o *open, user *adminv1.User, cluster *adminv1.MemberCluster, now time.Time) bool {
	change := member.Deleted(o.Who.Name, o.Who.UID)
	if user != nil {
		change = member.UserChanged(user)
	} else if now.Sub(r.lastEdit(o.Who)) > repair { // The status lists only the last few deletions.
		change = member.UserChanged(&adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: o.Who.Name, ResourceVersion: cluster.Status.Seen.Users}})
	}
	if o.Group != "" && !r.groupChange(cache.NewObjectName(o.Who.Namespace, o.Group)).ConfirmedBy(cluster) {
		return false
	}
	if o.Request != nil {
		if request := r.caches.Request(o.Request.UID); request.AccessRequest != nil {
			if by := request.State(now).EndedBy; by != nil && !member.Decided(o.Who.Name, by).ConfirmedBy(cluster) {
				return false
			}
		}
	}
	return change.ConfirmedBy(cluster)
}

// groupChange returns the last change to a Group, which may be its deletion.
func (r *recorder) groupChange(name cache.ObjectName) member.Change {
	if group := caches.Get(r.caches.Groups, name); group != nil {
		return member.GroupChanged(group)
	}
	var left []adminv1.Group
	for _, group := range caches.List(r.caches.Groups) {
		if group.Namespace == name.Namespace {
			left = append(left, *group)
		}
	}
	return member.GroupsDeleted(left)
}

func (r *recorder) lastEdit(who history.Who) (at time.Time) {
	for _, e := range r.edits[edited{name: cache.NewObjectName(who.Namespace, who.Name)}] {
		at = e.at
	}
	return at
}

// remoteAuthor returns who made the last edit that gave a span's grant, or that took it away.
func (r *recorder) remoteAuthor(subject rbacv1.Subject, span *history.Span, gave bool, now time.Time) author.Author {
	gives := func(e *edit, side int) bool {
		claims := r.policy.RemoteGroupClaims(e.groups[side], span.Member, e.at)
		if user := e.users[side]; user != nil {
			claims = r.policy.RemoteClaims(user, span.Member, e.at)
		}
		return slices.ContainsFunc(claims, func(claim access.Claim) bool {
			_, role := claim.Role()
			return claim.Group == span.Group && claim.Grant.Name == span.Grant && role == span.Role && access.PlacesOf(claim.Grant) == span.Where
		})
	}
	var last *edit
	for _, e := range slices.Concat(r.edits[edited{name: cache.NewObjectName(subject.Namespace, subject.Name)}], r.edits[edited{cache.NewObjectName(subject.Namespace, span.Group), true}]) {
		isCreation := !e.unseen && !e.of.isGroup && e.users == [2]*adminv1.User{}
		if (gives(e, 0) != gave && gives(e, 1) == gave || isCreation && gave) && (last == nil || !e.at.Before(last.at)) {
			last = e
		}
	}
	switch {
	case gave && span.Request != nil:
		return r.requestAuthor(nil, &span.Terms, now)
	case last != nil:
		return last.by
	case !gave:
		return r.requestAuthor(&span.Terms, nil, now)
	}
	return author.Author{}
}

func (r *recorder) lookAgain(subject rbacv1.Subject, at time.Time) {
	if r.remoteDue == nil {
		r.remoteDue = map[rbacv1.Subject]time.Time{}
	}
	r.remoteDue[subject] = access.Earlier(r.remoteDue[subject], at)
}

// takeRemote follows take, for the member clusters. It returns when to call it again, or zero.
func (r *recorder) takeRemote(heard news, now time.Time) (next time.Time) {
	subjects := sets.New(heard.users...)
	if heard.everyone {
		subjects = subjects.Union(sets.KeySet(r.open))
	}
	for _, e := range heard.edits {
		if !e.of.isGroup {
			subjects.Insert(bindings.SubjectOf(e.of.name))
		}
		for _, group := range e.groups {
			if group == nil || len(group.Spec.RemoteGrants) == 0 {
				continue
			}
			for _, user := range r.caches.Members(group) {
				subjects.Insert(bindings.SubjectOf(cache.MetaObjectToName(user)))
			}
		}
	}
	for subject, due := range r.remoteDue {
		if !now.Before(due) {
			subjects.Insert(subject)
		}
	}
	for subject := range subjects {
		r.reviewRemote(subject, history.Change{At: now})
	}
	for _, due := range r.remoteDue {
		next = access.Earlier(next, due)
	}
	return next
}
