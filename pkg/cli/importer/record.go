package importer

import (
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// The annotations by which an import knows its earlier work.
const (
	// AnnotationAddress is the sign-in address that a User's name was cut from.
	AnnotationAddress = adminv1.GroupName + "/imported-address"
	// AnnotationID is the person's employee ID.
	AnnotationID = adminv1.GroupName + "/imported-id"
	// AnnotationOrigin is the other tool's object that a User or Group was made from.
	AnnotationOrigin = adminv1.GroupName + "/imported-from"
	// AnnotationInvite marks a User whom an import with invites created, so that a run which was cut
	// short between the User and the link can be finished.
	AnnotationInvite = adminv1.GroupName + "/imported-with-invite"
	// AnnotationList is the list that a person is on. A sync of that list suspends them once they are absent.
	AnnotationList = adminv1.GroupName + "/imported-list"
	// AnnotationGroups holds the Groups that the list gave, with commas between them.
	AnnotationGroups = adminv1.GroupName + "/imported-groups"
	// AnnotationEnd is the end that an import last set, or "never". A User with another end got it from someone else.
	AnnotationEnd = adminv1.GroupName + "/imported-end"
)

// annotate sets an annotation, or removes it if the value is empty.
func annotate(object *metav1.ObjectMeta, key, value string) {
	if value == "" {
		delete(object.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(object, key, value)
	}
}

func listOf(user *adminv1.User) string { return user.Annotations[AnnotationList] }

func idOf(user *adminv1.User) string { return batch.IDKey(user.Annotations[AnnotationID]) }

func listedGroups(user *adminv1.User) []string {
	return strings.FieldsFunc(user.Annotations[AnnotationGroups], func(r rune) bool { return r == ',' })
}

func setListedGroups(user *adminv1.User, groups []string) {
	annotate(&user.ObjectMeta, AnnotationGroups, strings.Join(slices.Compact(slices.Sorted(slices.Values(groups))), ","))
}

func endText(end *metav1.Time) string {
	if end == nil {
		return "never"
	}
	return end.UTC().Format(time.RFC3339)
}

// addressesOf returns the addresses that a User is known by, in lower case. Either may be empty.
func addressesOf(user *adminv1.User) [2]string {
	return [2]string{strings.ToLower(user.Spec.Email), user.Annotations[AnnotationAddress]}
}

// bringsIdentity reports whether the row would let another account sign in as the User.
func bringsIdentity(user *adminv1.User, entry batch.User) bool {
	return slices.ContainsFunc(entry.Identities, func(identity adminv1.Identity) bool {
		return !slices.ContainsFunc(user.Spec.Identities, func(old adminv1.Identity) bool { return reflect.DeepEqual(old, identity) })
	})
}

// sharesAddress reports whether the row has an address that the User is known by. A help desk can edit
// the email, so that is not enough for a row that brings an identity, or an ID that a later import would believe.
func sharesAddress(user *adminv1.User, entry batch.User) bool {
	known := addressesOf(user)
	if bringsIdentity(user, entry) || (entry.ID != "" && entry.Address != "" && batch.IDKey(entry.ID) != idOf(user)) {
		known[0] = ""
	}
	return entry.Address != "" && slices.Contains(known[:], entry.Address) ||
		entry.Email != "" && slices.Contains(known[:], strings.ToLower(entry.Email))
}
