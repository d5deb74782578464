package importer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

// The annotations by which an import knows its earlier work.
const (
	// AnnotationAddress is the sign-in address that a User's name was cut from.
	AnnotationAddress = adminv1.GroupName + "/imported-address"
	// AnnotationOrigin is the other tool's object that a User or Group was made from.
	AnnotationOrigin = adminv1.GroupName + "/imported-from"
	// AnnotationInvite marks a User whom an import with invites created, so that a run which was cut
	// short between the User and the link can be finished.
	AnnotationInvite = adminv1.GroupName + "/imported-with-invite"
)

// Rules say what an import may do to the objects that exist.
type Rules struct {
	Namespace string
	// Reactivate lets the file bring back people who are suspended or have expired.
	Reactivate bool
	// Adopt takes an existing User for the file's person of that name, with no other evidence.
	Adopt bool
	// Invite marks new people with AnnotationInvite.
	Invite bool
	Now    time.Time
}

// mergeUser returns the User that the entry makes of the existing one, which is nil if there is none.
func (r Rules) mergeUser(existing *adminv1.User, entry batch.User, report *batch.Report) *adminv1.User {
	user := existing.DeepCopy()
	switch {
	case existing == nil:
		user = &adminv1.User{TypeMeta: typeMeta("User"), ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: entry.Name}}
		if r.Invite && !entry.Bot {
			metav1.SetMetaDataAnnotation(&user.ObjectMeta, AnnotationInvite, "true")
		}
	case existing.DeletionTimestamp != nil:
		report.Refusef(entry.Where, "the User %s is being deleted; import again once it has gone", entry.Name)
	case !r.Adopt && !samePerson(existing, entry):
		report.Refusef(entry.Where, "the User %s (%s) exists and may be someone else; use another name, or pass --adopt if they are the same",
			entry.Name, cmp.Or(existing.Spec.Email, "no email"))
	case entry.Email != "" && existing.Spec.Email != "" && !strings.EqualFold(entry.Email, existing.Spec.Email):
		report.Notef(entry.Name, "the email changes from %s to %s", existing.Spec.Email, entry.Email)
	}

	spec := &user.Spec
	spec.Nickname = cmp.Or(entry.Nickname, spec.Nickname)
	spec.Email = cmp.Or(entry.Email, spec.Email, entry.Address)
	spec.Tel = cmp.Or(entry.Tel, spec.Tel)
	if entry.Address != "" {
		metav1.SetMetaDataAnnotation(&user.ObjectMeta, AnnotationAddress, entry.Address)
	}
	if entry.Origin.Tool != "" {
		metav1.SetMetaDataAnnotation(&user.ObjectMeta, AnnotationOrigin, entry.Origin.String())
		spec.Grants = mergeGrants(spec.Grants, entry.Grants, entry.Origin)
	}
	if entry.Admin != nil {
		if *entry.Admin && !spec.IsAdmin {
			report.Notef(entry.Name, "made an administrator of the cluster")
		}
		spec.IsAdmin = *entry.Admin
	}
	for _, group := range entry.Groups {
		if i := slices.IndexFunc(spec.Groups, func(m adminv1.Membership) bool { return m.Name == group }); i < 0 {
			spec.Groups = append(spec.Groups, adminv1.Membership{Name: group})
		} else if access.Ended(spec.Groups[i].ExpiresAt, r.Now) {
			report.Notef(entry.Name, "the membership of %s has ended, and stays so", group)
		}
	}
	r.mergeStanding(spec, entry, report)
	report.Refuse(entry.Where, validation.UserSpec(spec)...)
	return user
}

// samePerson trusts a username, which someone chose for this cluster. A name that was cut from an
// address, now or at an earlier import, or that comes from another tool, may be anyone's.
func samePerson(existing *adminv1.User, entry batch.User) bool {
	switch {
	case entry.Origin.Tool != "":
		return existing.Annotations[AnnotationOrigin] == entry.Origin.String()
	case entry.Address == "" && (entry.Email == "" || existing.Annotations[AnnotationAddress] == ""):
		return true
	}
	known := func(address string) bool {
		return address != "" && (strings.EqualFold(address, existing.Annotations[AnnotationAddress]) || strings.EqualFold(address, existing.Spec.Email))
	}
	return known(entry.Address) || known(entry.Email)
}

// mergeStanding lets a file end anyone's access, but bring nobody back unless told to.
func (r Rules) mergeStanding(spec *adminv1.UserSpec, entry batch.User, report *batch.Report) {
	switch suspended := !ptr.Deref(spec.IsActive, true); {
	case entry.Inactive:
		spec.IsActive = ptr.To(false)
	case suspended && r.Reactivate:
		spec.IsActive = ptr.To(true)
		report.Notef(entry.Name, "reactivated")
	case suspended:
		report.Notef(entry.Name, "suspended, and left so; --reactivate brings people back")
	}

	expired := access.Ended(spec.ExpiresAt, r.Now)
	switch end := entry.Expiry; {
	case end == nil:
		if expired && r.Reactivate && !entry.Inactive {
			report.Notef(entry.Name, `still expired: the file must give a new date, or "never"`)
		}
	case expired && !access.Ended(end.At, r.Now) && !r.Reactivate:
		report.Notef(entry.Name, "expired, and left so; --reactivate brings people back")
	case end.Relative && spec.ExpiresAt != nil && !expired:
		// "30d" counts from the first import, or each one would extend it.
	default:
		spec.ExpiresAt = end.At
	}
}

// mergeGrants replaces the grants that came from the tool and keeps the others. One that is still
// there keeps the end and the reason that it has been given since.
func mergeGrants(existing, imported []adminv1.Grant, origin batch.Origin) []adminv1.Grant {
	var merged []adminv1.Grant
	fresh := slices.Clone(imported)
	for _, grant := range existing {
		if i := slices.IndexFunc(fresh, func(g adminv1.Grant) bool { return g.Name == grant.Name }); i >= 0 {
			fresh[i].ExpiresAt, fresh[i].Reason = grant.ExpiresAt, grant.Reason
			merged = append(merged, fresh[i])
			fresh = slices.Delete(fresh, i, i+1)
		} else if !strings.HasPrefix(grant.Name, origin.GrantPrefix()) {
			merged = append(merged, grant)
		}
	}
	return append(merged, fresh...)
}

// mergeGroup is mergeUser for a Group. It never takes over another Group: its members and the file's
// subjects would each gain the others' access.
func (r Rules) mergeGroup(existing *adminv1.Group, entry batch.Group, report *batch.Report) *adminv1.Group {
	group := existing.DeepCopy()
	switch {
	case existing == nil:
		group = &adminv1.Group{TypeMeta: typeMeta("Group"), ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: entry.Name}}
		metav1.SetMetaDataAnnotation(&group.ObjectMeta, AnnotationOrigin, entry.Origin.String())
	case existing.DeletionTimestamp != nil:
		report.Refusef(entry.Where, "the Group %s is being deleted; import again once it has gone", entry.Name)
	case existing.Annotations[AnnotationOrigin] != entry.Origin.String():
		report.Refusef(entry.Where, "the Group %s exists and was not made from this binding; rename the binding in the file", entry.Name)
	}
	for _, subject := range group.Spec.ExternalSubjects {
		if !slices.Contains(entry.Spec.ExternalSubjects, subject) {
			report.Notef("Group "+entry.Name, "%s %q is not in the file, and is taken out", subject.Kind, subject.Name)
		}
	}
	group.Spec.ExternalSubjects = entry.Spec.ExternalSubjects
	group.Spec.Grants = mergeGrants(group.Spec.Grants, entry.Spec.Grants, entry.Origin)
	report.Refuse(entry.Where, validation.GroupSpec(&group.Spec)...)
	return group
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: adminv1.SchemeGroupVersion.String(), Kind: kind}
}
