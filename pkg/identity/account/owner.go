package account

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// AnnotationOwner holds "namespace/name/uid" of the User that an object was made for. Unlike the owner
// reference, it survives --cascade=orphan.
const AnnotationOwner = adminv1.GroupName + "/owner"

// OwnedMeta returns the metadata of an object that Roster makes for a User, beside it. The User's own
// labels are not copied: a GitOps tool would prune what carries them.
func OwnedMeta(user *adminv1.User, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:   user.Namespace,
		Name:        name,
		Labels:      adminv1.DerivedLabels(),
		Annotations: map[string]string{AnnotationOwner: user.Namespace + "/" + user.Name + "/" + string(user.UID)},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: adminv1.SchemeGroupVersion.String(),
			Kind:       "User",
			Name:       user.Name,
			UID:        user.UID,
			Controller: ptr.To(true),
		}},
	}
}

// OwnerOf returns the name and UID of the User that Roster made an object for, or two empty values.
// Either mark of OwnedMeta is enough.
func OwnerOf(object metav1.Object) (string, types.UID) {
	ref := metav1.GetControllerOfNoCopy(object)
	if ref != nil && ref.Kind == "User" && strings.HasPrefix(ref.APIVersion, adminv1.GroupName+"/") {
		return ref.Name, ref.UID
	}
	if parts := strings.Split(object.GetAnnotations()[AnnotationOwner], "/"); len(parts) == 3 && parts[0] == object.GetNamespace() {
		return parts[1], types.UID(parts[2])
	}
	return "", ""
}
