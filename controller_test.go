package main

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// TestSyncHandler gives one key to the User loop, with no worker running, and compares its exact requests.
func TestSyncHandler(t *testing.T) {
	alice := func(edit func(*adminv1.User)) *adminv1.User {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: "alice", UID: "alice-1"}}
		if edit != nil {
			edit(user)
		}
		return user
	}
	hers := func(edit func(*corev1.ServiceAccount)) *corev1.ServiceAccount {
		sa := account.New(alice(nil))
		if sa.UID, sa.ResourceVersion = "account-1", "7"; edit != nil {
			edit(sa)
		}
		return sa
	}
	past := &metav1.Time{Time: time.Unix(1, 0)}
	suspended := alice(func(u *adminv1.User) { u.Spec.IsActive = ptr.To(false) })
	foreign := hers(func(sa *corev1.ServiceAccount) { sa.OwnerReferences, sa.Annotations = nil, nil })
	orphaned := hers(func(sa *corev1.ServiceAccount) { sa.OwnerReferences = nil })

	create := clienttesting.NewCreateAction(accountsResource, dir, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
		Namespace: dir, Name: "alice",
		Labels:          map[string]string{"app.kubernetes.io/managed-by": "roster", "velero.io/exclude-from-backup": "true"},
		Annotations:     map[string]string{"admin.kuberoster.io/owner": "roster-users/alice/alice-1"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "admin.kuberoster.io/v1", Kind: "User", Name: "alice", UID: "alice-1", Controller: ptr.To(true)}},
	}})
	remove := clienttesting.NewDeleteActionWithOptions(accountsResource, dir, "alice",
		metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: ptr.To[types.UID]("account-1")}})
	patch := clienttesting.NewPatchAction(accountsResource, dir, "alice", types.StrategicMergePatchType, []byte(`{"metadata":{"resourceVersion":"7",`+
		`"ownerReferences":[{"apiVersion":"admin.kuberoster.io/v1","kind":"User","name":"alice","uid":"alice-1","controller":true}]}}`))

	for name, c := range map[string]struct {
		user       *adminv1.User
		sa         *corev1.ServiceAccount
		stillBound bool
		refuse     string

		want  clienttesting.Action
		event string
		err   error
	}{
		"neither exists":         {},
		"new":                    {user: alice(nil), want: create},
		"settled":                {user: alice(nil), sa: hers(nil)},
		"owner reference gone":   {user: alice(nil), sa: orphaned, want: patch},
		"suspended":              {user: suspended, sa: hers(nil), want: remove, event: "Normal Inactive"},
		"suspended and settled":  {user: suspended},
		"expired":                {user: alice(func(u *adminv1.User) { u.Spec.ExpiresAt = past }), sa: hers(nil), want: remove, event: "Normal Expired"},
		"being deleted":          {user: alice(func(u *adminv1.User) { u.DeletionTimestamp = past }), sa: hers(nil), want: remove, event: "Normal Deleted"},
		"deleted":                {sa: hers(nil), want: remove},
		"deleted with an orphan": {sa: orphaned, want: remove},
		"replaced":               {user: alice(func(u *adminv1.User) { u.UID = "alice-2" }), sa: hers(nil), want: remove},
		"account on its way out": {user: suspended, sa: hers(func(sa *corev1.ServiceAccount) { sa.DeletionTimestamp = past })},
		"someone else's":         {user: alice(nil), sa: foreign},
		"someone else's, kept":   {user: suspended, sa: foreign},
		"name still bound":       {user: alice(nil), stillBound: true, err: queue.ErrRetry},
		"create refused":         {user: alice(nil), refuse: "create serviceaccounts", want: create, err: errRefused},
		"delete refused":         {user: suspended, sa: hers(nil), refuse: "delete serviceaccounts", want: remove, err: errRefused},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				if c.user != nil {
					must(f.t, f.roster.Tracker().Add(c.user))
				}
				if c.sa != nil {
					must(f.t, f.kube.Tracker().Add(c.sa))
				}
				if c.stillBound {
					must(f.t, f.kube.Tracker().Add(&rbacv1.RoleBinding{
						ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: "roster:clusterrole:view:0"},
						RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
						Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: dir, Name: "alice"}},
					}))
				}
				ctx, stop := f.assemble()
				f.refuse.Store(c.refuse)
				f.forgetWrites()

				err := f.users.syncHandler(ctx, cache.NewObjectName(dir, "alice"))

				var want []clienttesting.Action
				if c.want != nil {
					want = append(want, c.want)
				}
				if diff := cmp.Diff(want, append([]clienttesting.Action(nil), append(f.kube.Actions(), f.roster.Actions()...)...)); diff != "" || !errors.Is(err, c.err) {
					f.t.Errorf("the error is %v, want %v; requests (-want +have):\n%s", err, c.err, diff)
				}
				if c.event != "" {
					f.expectEvents(c.event)
				}
				f.expectEvents()
				stop()
				_ = f.loops.Run(ctx, 0, f.users.Run) // This only shuts the queues down.
				f.wait(time.Second)
			})
		})
	}
}
