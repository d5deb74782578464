package history

import (
	"slices"
	"time"
	"unique"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/review/history"
)

// open is a copy of a span that has not ended.
type open struct {
	history.Span
	stream history.Stream
}

func (o *open) target(place string) access.Target {
	return access.Target{Namespace: place, Kind: o.RoleKind, Role: o.Role}
}

// openSpans keeps each span in a fifth of its size: most of one is the same for all of a Group's members.
type openSpans map[rbacv1.Subject][]packedSpan

type packedSpan struct {
	id, beganMillis int64
	uid             types.UID
	namespaces      []string
	shared          unique.Handle[sharedPart]
}

type sharedPart struct {
	stream                         history.Stream
	roleKind, role, state, unknown string
	member, where                  string
	terms                          history.Terms
	// began has no time.
	began history.Change
}

func pack(stream history.Stream, span *history.Span) packedSpan {
	shared := sharedPart{stream, span.RoleKind, span.Role, span.State, string(span.Unknown), span.Member, span.Where, span.Terms, span.Began}
	shared.began.At = time.Time{}
	return packedSpan{span.ID, span.Began.At.UnixMilli(), span.Who.UID, slices.Clone(span.Namespaces), unique.Make(shared)}
}

// unpack shares the namespaces, which apply changes.
func (p packedSpan) unpack(subject rbacv1.Subject) *open {
	shared := p.shared.Value()
	o := &open{stream: shared.stream, Span: history.Span{
		ID: p.id, Who: history.Who{Kind: subject.Kind, Namespace: subject.Namespace, Name: subject.Name, UID: p.uid},
		RoleKind: shared.roleKind, Role: shared.role, Namespaces: p.namespaces, Terms: shared.terms, State: shared.state,
		Member: shared.member, Where: shared.where, Began: shared.began, Unknown: []byte(shared.unknown),
	}}
	o.Began.At = time.UnixMilli(p.beganMillis).UTC()
	return o
}

func (p packedSpan) isIn(place string) bool {
	return place == "" && len(p.namespaces) == 0 || slices.Contains(p.namespaces, place)
}

// of returns copies of the spans of roles in this cluster, which later changes leave alone.
func (s openSpans) of(subject rbacv1.Subject) []*open {
	return s.copies(subject, func(shared sharedPart) bool { return shared.member == "" && shared.role != "" })
}

// remoteOf is of for the spans in member clusters.
func (s openSpans) remoteOf(subject rbacv1.Subject) []*open {
	return s.copies(subject, func(shared sharedPart) bool { return shared.member != "" })
}

// ofUsers is of for the spans that stand for Users of the subject's name.
func (s openSpans) ofUsers(subject rbacv1.Subject) []*open {
	return s.copies(subject, func(shared sharedPart) bool { return shared.member == "" && shared.role == "" })
}

// ofUser returns the span that stands for one of those Users, or nil.
func (s openSpans) ofUser(subject rbacv1.Subject, uid types.UID) *open {
	for _, o := range s.ofUsers(subject) {
		if o.Who.UID == uid {
			return o
		}
	}
	return nil
}

func (s openSpans) copies(subject rbacv1.Subject, wanted func(sharedPart) bool) (spans []*open) {
	for _, p := range s[subject] {
		if wanted(p.shared.Value()) {
			p.namespaces = slices.Clone(p.namespaces)
			spans = append(spans, p.unpack(subject))
		}
	}
	return spans
}

// find returns the subject's span of a target, or nil.
func (s openSpans) find(subject rbacv1.Subject, target access.Target) *open {
	for _, p := range s[subject] {
		if shared := p.shared.Value(); shared.member == "" && shared.role == target.Role && shared.roleKind == target.Kind && p.isIn(target.Namespace) {
			return p.unpack(subject)
		}
	}
	return nil
}

// stillOpen returns those of a line's places in which its span has not ended.
func (s openSpans) stillOpen(line *history.Span) []string {
	for _, p := range s[subjectOf(line.Who)] {
		if p.id == line.ID {
			return slices.DeleteFunc(slices.Clone(line.Places()), func(place string) bool { return !p.isIn(place) })
		}
	}
	return nil
}

// apply takes in a line. Doing so twice changes nothing.
func (s openSpans) apply(stream history.Stream, line *history.Span) {
	subject := subjectOf(line.Who)
	spans := s[subject]
	switch i := slices.IndexFunc(spans, func(p packedSpan) bool { return p.id == line.ID }); {
	case line.Ended == nil && i < 0:
		s[subject] = append(spans, pack(stream, line))
	case line.Ended == nil:
		for _, place := range line.Namespaces {
			if !spans[i].isIn(place) {
				spans[i].namespaces = append(spans[i].namespaces, place)
			}
		}
	case i >= 0:
		spans[i].namespaces = slices.DeleteFunc(spans[i].namespaces, func(place string) bool { return slices.Contains(line.Namespaces, place) })
		if len(spans[i].namespaces) > 0 {
			return
		}
		if s[subject] = slices.Delete(spans, i, i+1); len(s[subject]) == 0 {
			delete(s, subject)
		}
	}
}

func subjectOf(who history.Who) rbacv1.Subject {
	subject := rbacv1.Subject{Kind: who.Kind, Namespace: who.Namespace, Name: who.Name}
	if who.Kind != rbacv1.ServiceAccountKind {
		subject.APIGroup = rbacv1.GroupName
	}
	return subject
}
