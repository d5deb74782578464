package account

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestStateOf(t *testing.T) {
	now := metav1.Now()
	for name, c := range map[string]struct {
		edit func(*adminv1.User, *corev1.ServiceAccount)
		want State
	}{
		"its own account":      {func(*adminv1.User, *corev1.ServiceAccount) {}, Active},
		"suspended":            {func(u *adminv1.User, _ *corev1.ServiceAccount) { u.Spec.IsActive = ptr.To(false) }, Inactive},
		"being deleted":        {func(u *adminv1.User, _ *corev1.ServiceAccount) { u.DeletionTimestamp = &now }, Inactive},
		"expired":              {func(u *adminv1.User, _ *corev1.ServiceAccount) { u.Spec.ExpiresAt = &now }, Expired},
		"someone else's":       {func(_ *adminv1.User, sa *corev1.ServiceAccount) { sa.OwnerReferences, sa.Annotations = nil, nil }, Conflict},
		"a reserved name":      {func(u *adminv1.User, _ *corev1.ServiceAccount) { u.Name = "default" }, Conflict},
		"a predecessor's":      {func(u *adminv1.User, _ *corev1.ServiceAccount) { u.UID = "new" }, NoAccount},
		"held by a finalizer":  {func(_ *adminv1.User, sa *corev1.ServiceAccount) { sa.DeletionTimestamp = &now }, NoAccount},
		"orphaned by a delete": {func(_ *adminv1.User, sa *corev1.ServiceAccount) { sa.OwnerReferences = nil }, Active},
	} {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "alice", UID: "old"}}
		sa := New(user)
		if c.edit(user, sa); StateOf(user, sa, now.Time) != c.want {
			t.Errorf("%s: have %s, want %s", name, StateOf(user, sa, now.Time), c.want)
		}
	}
	if state := StateOf(&adminv1.User{}, nil, time.Now()); state != NoAccount {
		t.Errorf("with no ServiceAccount: have %s", state)
	}
}
