package history

import (
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/identity/author"
	"github.com/kuberoster/roster/pkg/review/history"
)

// Say the help desk corrects Bob's phone number just as his access to prod ends. The help desk is the last
// to have edited him, and did not end it. So recent edits are kept, and a change of access is put down
// only to one that made that very difference.

const (
	// remembered outlasts the time for which a reused name is held.
	remembered = 45 * time.Second
	mostEdits  = 8
)

// edited names a User or a Group.
type edited struct {
	name    cache.ObjectName
	isGroup bool
}

// edit is a change to the spec of a User or a Group.
type edit struct {
	of edited
	at time.Time
	by author.Author
	// users or groups has the object before and after. With neither, the edit is taken to explain any
	// gain and, if unseen, anything else.
	users  [2]*adminv1.User
	groups [2]*adminv1.Group
	// unseen marks an edit that was made while no controller ran.
	unseen bool
	forget time.Time
}

// editor is unknown for a deletion, which leaves nothing to read.
func editor[T interface {
	comparable
	metav1.Object
}](before, after T) author.Author {
	var none T
	switch {
	case after == none || after.GetDeletionTimestamp() != nil:
		return author.Author{}
	case before == none || before.GetUID() != after.GetUID():
		by, _ := author.Of(after)
		by.Verified = by.Verified && after.GetGeneration() == 1
		return by
	}
	return author.Between(before, after)
}

// edited takes in an edit.
func (r *recorder) edited(e *edit) {
	if !e.of.isGroup {
		r.settleUser(bindings.SubjectOf(e.of.name), e.users[1], history.Change{At: e.at, By: e.by}, e)
		if r.unsettled.Insert(bindings.SubjectOf(e.of.name)); e.users[0] == nil {
			e.users[1] = nil // A large import would otherwise be in memory twice.
		}
	}
	for _, group := range e.groups {
		if group == nil {
			continue
		}
		for _, member := range r.caches.Members(group) {
			r.unsettled.Insert(bindings.SubjectOf(cache.MetaObjectToName(member)))
		}
		for _, external := range group.Spec.ExternalSubjects {
			r.unsettled.Insert(subjectOf(history.Who{Kind: external.Kind, Name: external.Name}))
		}
	}
	r.remember(e, e.at)
}

func (r *recorder) remember(e *edit, now time.Time) {
	e.forget = now.Add(remembered)
	earlier := r.edits[e.of]
	r.edits[e.of] = append(earlier[max(0, len(earlier)+1-mostEdits):], e)
}

// forgetEdits returns when to do so again.
func (r *recorder) forgetEdits(now time.Time) time.Time {
	for of, edits := range r.edits {
		if r.edits[of] = slices.DeleteFunc(edits, func(e *edit) bool { return now.After(e.forget) }); len(r.edits[of]) == 0 {
			delete(r.edits, of)
		}
	}
	if len(r.edits) == 0 {
		r.edits = map[edited][]*edit{} // A map never shrinks.
		return time.Time{}
	}
	return now.Add(remembered)
}

// authorOf returns who changed a holding's terms, and the edit that did it, if any. was is nil for a gain, and
// is is nil for a loss.
func (r *recorder) authorOf(key holding, was, is *history.Terms, at time.Time) (author.Author, *edit) {
	if e := r.cause(key, was, is); e != nil {
		return e.by, e
	}
	return r.requestAuthor(was, is, at), nil
}

// requestAuthor is authorOf for access that a request began or ended. The admission policy holds the author of a
// request or a decision against whoever created it.
func (r *recorder) requestAuthor(was, is *history.Terms, at time.Time) author.Author {
	if end := r.endOf(was, at); end != nil {
		return author.Author{Name: end.Spec.Author, Verified: true}
	}
	if is != nil && is.Request != nil && (was == nil || was.Why != is.Why) {
		if request := r.caches.Request(is.Request.UID); request.AccessRequest != nil {
			by, approvals := request.Spec.Author, request.State(at).Approvals
			for _, approval := range approvals {
				if decision, ok := approval.(*adminv1.AccessDecision); ok {
					by = decision.Spec.Author
				}
			}
			return author.Author{Name: by, Verified: true}
		}
	}
	return author.Author{}
}

// endOf returns the decision that ended the request of some terms, or nil.
func (r *recorder) endOf(terms *history.Terms, at time.Time) *adminv1.AccessDecision {
	if terms != nil && terms.Request != nil {
		if request := r.caches.Request(terms.Request.UID); request.AccessRequest != nil {
			return request.State(at).EndedBy
		}
	}
	return nil
}

// cause returns the last edit that explains a change, or nil.
func (r *recorder) cause(key holding, was, is *history.Terms) (last *edit) {
	suspects, homes := []edited{{name: cache.NewObjectName(key.subject.Namespace, key.subject.Name)}}, []string{key.subject.Namespace}
	if key.subject.Kind != rbacv1.ServiceAccountKind {
		suspects, homes = nil, []string{r.policy.Directory, key.target.Namespace}
	}
	for _, terms := range []*history.Terms{was, is} {
		for _, home := range homes {
			if terms != nil && terms.Group != "" {
				suspects = append(suspects, edited{cache.NewObjectName(home, terms.Group), true})
			}
		}
	}
	for _, suspect := range suspects {
		for _, e := range r.edits[suspect] {
			if (last == nil || !e.at.Before(last.at)) && r.explains(e, key, was, is) {
				last = e
			}
		}
	}
	return last
}

func (r *recorder) explains(e *edit, key holding, was, is *history.Terms) bool {
	asked := is != nil && is.Request != nil
	if e.users == [2]*adminv1.User{} && e.groups == [2]*adminv1.Group{} {
		return !asked && (was == nil || e.unseen)
	}
	var gave [2]bool
	var terms [2]history.Terms
	for side := range gave {
		var claims []access.Claim
		if user := e.users[side]; user != nil {
			claims = r.policy.ClaimsTo(user, key.target.Role, e.at)
		} else if group := e.groups[side]; group != nil && (key.subject.Kind == rbacv1.ServiceAccountKind || lists(group, key.subject)) {
			claims = access.GroupClaims(group, e.at)
		}
		claim, found := r.longest(claims, key.target, "")
		gave[side], terms[side] = found, termsOf(claim)
	}
	switch {
	case was == nil:
		// A Group that is asked for was made before the request, which is what gave the access.
		return !gave[0] && gave[1] && (!asked || e.groups[0] != nil)
	case is == nil:
		return gave[0] && !gave[1]
	default:
		return !terms[0].Equal(terms[1])
	}
}
