package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// difference is what a change does, field by field.
type difference struct {
	// fields are for people: `email "a@b" -> "c@d"`, "groups +ops -web".
	fields []string
	// takesAway is set if the change may end some access.
	takesAway bool
	isNew     bool
}

func userDifference(before, after *adminv1.User) difference {
	d := difference{isNew: before == nil}
	before = cmp.Or(before, &adminv1.User{})
	was, is := &before.Spec, &after.Spec
	d.value("isActive", strconv.FormatBool(ptr.Deref(was.IsActive, true)), strconv.FormatBool(ptr.Deref(is.IsActive, true)))
	d.value("isAdmin", strconv.FormatBool(was.IsAdmin), strconv.FormatBool(is.IsAdmin))
	d.takesAway = was.IsAdmin && !is.IsAdmin
	d.value("expiresAt", endText(was.ExpiresAt), endText(is.ExpiresAt))
	entries(&d, "groups", was.Groups, is.Groups, func(m adminv1.Membership) string { return m.Name })
	entries(&d, "grants", was.Grants, is.Grants, grantLabel)
	entries(&d, "identities", was.Identities, is.Identities, identityLabel)
	d.text("nickname", was.Nickname, is.Nickname)
	d.text("email", was.Email, is.Email)
	d.text("tel", was.Tel, is.Tel)
	d.text("employee ID", before.Annotations[AnnotationID], after.Annotations[AnnotationID])
	d.text("list", listOf(before), listOf(after))
	return d
}

func groupDifference(before, after *adminv1.Group) difference {
	d := difference{isNew: before == nil}
	was := cmp.Or(before, &adminv1.Group{}).Spec
	entries(&d, "grants", was.Grants, after.Spec.Grants, grantLabel)
	entries(&d, "externalSubjects", was.ExternalSubjects, after.Spec.ExternalSubjects, func(s adminv1.ExternalSubject) string { return s.Kind + ":" + s.Name })
	return d
}

// grantLabel adds the namespaces to the name, which says the rest of an imported grant.
func grantLabel(grant adminv1.Grant) string {
	if len(grant.Namespaces) == 0 {
		return grant.Name
	}
	return grant.Name + "(" + strings.Join(grant.Namespaces, ",") + ")"
}

func identityLabel(identity adminv1.Identity) string {
	return identity.Provider + ":" + cmp.Or(identity.Email, identity.Subject, strings.TrimPrefix(fmt.Sprint(identity.Claims), "map"))
}

func (d *difference) value(name, was, is string) {
	switch {
	case was == is:
	case d.isNew:
		d.fields = append(d.fields, name+" "+is)
	default:
		d.fields = append(d.fields, name+" "+was+" -> "+is)
	}
}

func (d *difference) text(name, was, is string) {
	if was != is {
		d.value(name, strconv.Quote(was), strconv.Quote(is))
	}
}

func entries[T any](d *difference, name string, was, is []T, label func(T) string) {
	var parts []string
	for _, entry := range missing(is, was) {
		parts = append(parts, "+"+label(entry))
	}
	for _, entry := range missing(was, is) {
		parts, d.takesAway = append(parts, "-"+label(entry)), true
	}
	if len(parts) > 0 {
		d.fields = append(d.fields, fmt.Sprint(name, " ", strings.Join(parts, " ")))
	}
}

// missing returns the entries of from that are not in other.
func missing[T any](from, other []T) []T {
	return slices.DeleteFunc(slices.Clone(from), func(entry T) bool {
		return slices.ContainsFunc(other, func(o T) bool { return equality.Semantic.DeepEqual(o, entry) })
	})
}

// later reports whether a is a later end than b, where nil is never.
func later(a, b *metav1.Time) bool { return b != nil && (a == nil || b.Before(a)) }
