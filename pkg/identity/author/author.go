// Package author says who last changed the spec of a User or Group. Kubernetes stores only the tool that
// wrote a field, so the plugin names its caller in an annotation, and the admission policy checks it.
package author

import (
	"bytes"
	"fmt"
	"strings"
	"time"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Annotation holds "generation/uid/username". The UID is empty for a new object. The first two keep the
// name from passing to a later change, or to a copy of the object.
const Annotation = adminv1.GroupName + "/changed-by"

const (
	// pluginManager starts the name of each of the plugin's field managers.
	pluginManager = "roster-"
	longestName   = 512
)

// Author is who made a change. The zero value is "unknown".
type Author struct {
	// Name is a username if Verified. Otherwise it is a field manager, or a guess.
	Name     string `json:"name"`
	Verified bool   `json:"verified,omitzero"`
}

func (a Author) String() string {
	switch {
	case a.Name == "":
		return "unknown"
	case a.Verified:
		return a.Name
	default:
		return a.Name + " (unverified)"
	}
}

// Sign names the author of the change to spec that is about to be sent. The object is as it was read,
// or new.
func Sign(object metav1.Object, username string, isNew bool) {
	value := prefix(object.GetGeneration()+1, object.GetUID()) + username
	if isNew {
		value = prefix(1, "") + username
	}
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[Annotation] = value
	object.SetAnnotations(annotations)
}

func prefix(generation int64, uid types.UID) string { return fmt.Sprintf("%d/%s/", generation, uid) }

// Of returns the author of an object's generation, and when its spec was last written to. A change that
// only removes fields leaves no trace in managedFields, so an unverified author may be an earlier one.
func Of(object metav1.Object) (Author, time.Time) {
	var manager string
	var written time.Time
	for _, entry := range object.GetManagedFields() {
		if entry.Operation == verified || entry.Operation == unverified {
			return Author{Name: entry.Manager, Verified: entry.Operation == verified}, entry.Time.Time
		}
		if entry.Subresource != "" || entry.Time == nil || entry.FieldsV1 == nil || entry.Time.Time.Before(written) {
			continue
		}
		if fields, err := entry.FieldsV1.MarshalJSON(); err == nil && bytes.Contains(fields, []byte(`"f:spec"`)) {
			manager, written = entry.Manager, entry.Time.Time
		}
	}

	wanted := prefix(object.GetGeneration(), object.GetUID())
	// A manifest that was exported with the annotation is created by another tool.
	if object.GetGeneration() == 1 && (manager == "" || strings.HasPrefix(manager, pluginManager)) {
		wanted = prefix(1, "")
	}
	if name, signed := strings.CutPrefix(object.GetAnnotations()[Annotation], wanted); signed && len(name) <= longestName {
		return Author{Name: name, Verified: true}, written
	}
	return Author{Name: manager}, written
}

// The API server stores no managedFields with these operations.
const (
	verified   metav1.ManagedFieldsOperationType = "Verified"
	unverified metav1.ManagedFieldsOperationType = "Unverified"
)

// Compact returns managedFields from which Of gives the same answer with no annotation, for a cache.
func Compact(object metav1.Object) []metav1.ManagedFieldsEntry {
	by, written := Of(object)
	entry := metav1.ManagedFieldsEntry{Manager: unique.Make(by.Name).Value(), Operation: unverified, Time: &metav1.Time{Time: written}}
	if by.Verified {
		entry.Operation = verified
	}
	return []metav1.ManagedFieldsEntry{entry}
}

// Between returns who changed the spec from one version of an object to a later one.
func Between(before, after metav1.Object) Author {
	was, wasWritten := Of(before)
	by, written := Of(after)
	sameWriter := by.Name == was.Name || was.Verified && strings.HasPrefix(by.Name, pluginManager)
	if !by.Verified && sameWriter && written.Equal(wasWritten) {
		return Author{}
	}
	// Of several changes, only the last one's author is known.
	by.Verified = by.Verified && after.GetGeneration() == before.GetGeneration()+1
	return by
}
