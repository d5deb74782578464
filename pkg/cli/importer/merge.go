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

// Rules say what an import may do to the objects that exist.
type Rules struct {
	Namespace string
	// Reactivate lets the file bring back people who are suspended or have expired.
	Reactivate bool
	// Adopt takes an existing User for the file's person of that name, with no other evidence.
	Adopt bool
	// Invite marks new people with AnnotationInvite.
	Invite bool
	// Extend lets the file put off an end that someone else has brought forward.
	Extend bool
	// Sync makes the file the truth for its list: it suspends the absent and ends unlisted memberships.
	Sync bool
	// List names the file's list. If it is empty, the plan finds it, or names a new one after FileName.
	List, FileName string
	// MaxLeavers, if set, is the most people whose access a sync may end.
	MaxLeavers *int
	Now        time.Time

	// hasGroups is the batch's HasGroups.
	hasGroups bool
}

// mergeUser returns the User that the entry makes of the existing one, which is nil if there is none.
func (r Rules) mergeUser(existing *adminv1.User, entry batch.User, report *batch.Report) *adminv1.User {
	user, profile := existing.DeepCopy(), entry
	profile.Identities, profile.ID = nil, ""
	switch {
	case existing == nil:
		user = &adminv1.User{TypeMeta: typeMeta("User"), ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: entry.Name}}
		if r.Invite && !entry.Bot {
			metav1.SetMetaDataAnnotation(&user.ObjectMeta, AnnotationInvite, "true")
		}
	case existing.DeletionTimestamp != nil:
		report.Refusef(entry.Where, "the User %s is being deleted; import again once it has gone", entry.Name)
	case !r.Adopt && !r.samePerson(existing, entry) && r.samePerson(existing, profile) && (entry.ID == "" || idOf(existing) == ""):
		report.Refusef(entry.Where, "this row would give the User %s an identity or an employee ID, but only its email says that they are the same, and a help desk can edit that; "+
			"check it, and pass --adopt", entry.Name)
	case !r.Adopt && !r.samePerson(existing, entry):
		report.Refusef(entry.Where, "the User %s (%s) exists and may be someone else; use another name, or pass --adopt if they are the same",
			entry.Name, strings.TrimSpace(cmp.Or(existing.Spec.Email, "no email")+" "+existing.Annotations[AnnotationID]))
	case entry.Email != "" && existing.Spec.Email != "" && !strings.EqualFold(entry.Email, existing.Spec.Email):
		report.Notef(entry.Name, "the email changes from %s to %s", existing.Spec.Email, entry.Email)
	}

	spec := &user.Spec
	spec.Nickname = cmp.Or(entry.Nickname, spec.Nickname)
	if entry.Address != "" && spec.Email == user.Annotations[AnnotationAddress] {
		spec.Email = entry.Address // It was only ever the default.
	}
	spec.Email = cmp.Or(entry.Email, spec.Email, entry.Address)
	spec.Tel = cmp.Or(entry.Tel, spec.Tel)
	// The record is believed over the email, so the email alone must not make one.
	if entry.Address != "" && (existing == nil || r.Adopt || entry.ID != "") {
		metav1.SetMetaDataAnnotation(&user.ObjectMeta, AnnotationAddress, entry.Address)
	}
	if entry.ID != "" && batch.IDKey(entry.ID) != idOf(user) {
		metav1.SetMetaDataAnnotation(&user.ObjectMeta, AnnotationID, entry.ID)
	}
	if entry.Origin.Tool != "" {
		metav1.SetMetaDataAnnotation(&user.ObjectMeta, AnnotationOrigin, entry.Origin.String())
		spec.Grants = mergeGrants(spec.Grants, entry.Grants, entry.Origin)
	}
	for _, identity := range entry.Identities {
		if i := slices.IndexFunc(spec.Identities, func(old adminv1.Identity) bool { return old.Name == identity.Name }); i >= 0 {
			spec.Identities[i] = identity
		} else {
			spec.Identities = append(spec.Identities, identity)
		}
	}
	if entry.Admin != nil {
		if *entry.Admin && !spec.IsAdmin {
			report.Notef(entry.Name, "made an administrator of the cluster")
		}
		spec.IsAdmin = *entry.Admin
	}
	r.mergeMemberships(user, entry, existing == nil, report)
	r.mergeStanding(user, entry, report)
	report.Refuse(entry.Where, validation.UserSpec(spec)...)
	return user
}

// mergeStanding lets a file end anyone's access, but bring nobody back unless told to.
func (r Rules) mergeStanding(user *adminv1.User, entry batch.User, report *batch.Report) {
	spec := &user.Spec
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
	case !expired && later(end.At, spec.ExpiresAt) && user.Annotations[AnnotationEnd] != endText(spec.ExpiresAt) && !r.Extend:
		report.Notef(entry.Name, "keeps an earlier end than the file's, which someone may have brought forward; --extend takes the file's")
	default:
		spec.ExpiresAt = end.At
		annotate(&user.ObjectMeta, AnnotationEnd, endText(end.At))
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
