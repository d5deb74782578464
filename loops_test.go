package main

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/identity/account"
)

var errRefused = errors.New("refused by a webhook")

func viewer() adminv1.UserSpec {
	return adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "dev", ClusterRole: "view", Namespaces: []string{"dev"}}}}
}

// withAlice starts a controller that has settled alice, who may view dev.
func (f *fixture) withAlice() {
	f.addUser("alice", viewer())
	f.start()
	f.expectWrites("create serviceaccounts", "create rolebindings", "update users")
}

func TestUserBecomesServiceAccount(t *testing.T) {
	test(t, func(f *fixture) {
		f.withAlice()
		if !account.BelongsTo(f.account("alice"), f.user("alice")) || f.user("alice").Status.ServiceAccount != "alice" {
			f.t.Errorf("the ServiceAccount is %+v", f.account("alice"))
		}
		f.expectReady("alice", adminv1.ReasonReady)
		f.expectBound("alice")
		f.expectEvents()
	})
}

func TestASettledUserCostsNoRequest(t *testing.T) {
	test(t, func(f *fixture) {
		f.withAlice()
		f.editUser("alice", func(u *adminv1.User) { u.Spec.ExpiresAt = &metav1.Time{Time: time.Now().AddDate(1, 0, 0)} })
		f.expectWrites("update rolebindings", "update users") // The binding records the end.
		f.wait(time.Hour)
		f.expectWrites()
		f.stop()
		f.start()
		f.expectWrites()

		sa := f.account("alice")
		sa.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "registry"}}
		must(f.t, f.kube.Tracker().Update(accountsResource, sa, dir))
		must(f.t, f.kube.Tracker().Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "unrelated"}}))
		f.expectWrites()
	})
}

func TestLossOfTheAccount(t *testing.T) {
	for name, c := range map[string]struct {
		edit         func(*adminv1.User)
		event, ready string
	}{
		"suspended": {func(u *adminv1.User) { u.Spec.IsActive = ptr.To(false) }, "Normal Inactive", adminv1.ReasonInactive},
		"expired":   {func(u *adminv1.User) { u.Spec.ExpiresAt = ptr.To(metav1.Now()) }, "Normal Expired", adminv1.ReasonExpired},
		"held by a finalizer": {func(u *adminv1.User) {
			u.DeletionTimestamp, u.Finalizers = ptr.To(metav1.Now()), []string{"example.com/hold"}
		}, "Normal Deleted", adminv1.ReasonInactive},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				f.withAlice()
				f.editUser("alice", c.edit)
				f.expectWrites("delete serviceaccounts", "delete rolebindings", "update users")
				f.expectReady("alice", c.ready)
				f.expectEvents(c.event)
			})
		})
	}
}

func TestExpiryIsOnTime(t *testing.T) {
	test(t, func(f *fixture) {
		end := time.Now().Add(72 * time.Hour)
		spec := viewer()
		spec.ExpiresAt, spec.Grants[0].ExpiresAt = &metav1.Time{Time: end}, &metav1.Time{Time: end.Add(-time.Hour)}
		f.addUser("alice", spec)
		f.start()
		f.wait(time.Until(end) - time.Hour - time.Millisecond)
		f.expectBound("alice")
		f.wait(time.Millisecond)
		f.expectBound()
		f.expectEvents("Normal Unbound Lost ClusterRole view in dev: grant dev has expired")

		if f.wait(time.Hour - time.Millisecond); f.account("alice") == nil {
			f.t.Fatal("the ServiceAccount went early")
		}
		if f.wait(time.Millisecond); f.account("alice") != nil {
			f.t.Fatal("the ServiceAccount outlived its User")
		}
	})
}

func TestAMovedExpiryIsOnTime(t *testing.T) {
	for name, ends := range map[string][]time.Duration{"set": {time.Minute}, "sooner": {time.Hour, time.Minute}, "later": {time.Minute, time.Hour}} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				f.withAlice()
				f.wait(time.Hour)
				var end time.Time
				for _, in := range ends {
					end = time.Now().Add(in)
					f.editUser("alice", func(u *adminv1.User) { u.Spec.Grants[0].ExpiresAt = &metav1.Time{Time: end} })
					f.wait(time.Second)
				}
				f.wait(time.Until(end) - time.Millisecond)
				f.expectBound("alice")
				f.wait(time.Millisecond)
				f.expectBound()
			})
		})
	}
}

func TestAReusedNameWaits(t *testing.T) {
	deleteAccount := func(f *fixture) { must(f.t, f.kube.Tracker().Delete(accountsResource, dir, "alice")) }
	replaceUser := func(f *fixture) {
		must(f.t, f.roster.Tracker().Delete(usersResource, dir, "alice"))
		f.addUser("alice", viewer())
	}
	for name, change := range map[string]func(*fixture){
		"ServiceAccount deleted":   deleteAccount,
		"User replaced":            replaceUser,
		"User replaced while down": func(f *fixture) { f.stop(); replaceUser(f); f.start() },
		"both gone while down":     func(f *fixture) { f.stop(); deleteAccount(f); replaceUser(f); f.start() },
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				f.withAlice()
				old := f.account("alice").UID
				change(f)
				f.addUser("fresh", viewer())
				f.wait(ledger.DefaultHold - 1500*time.Millisecond)
				if sa := f.account("alice"); sa == nil || sa.UID == old || !account.BelongsTo(sa, f.user("alice")) {
					f.t.Fatalf("the ServiceAccount is %+v", sa)
				}
				f.expectBound("fresh")
				f.expectReady("alice", adminv1.ReasonPending)
				f.wait(2 * time.Second)
				f.expectBound("alice", "fresh")
				f.expectReady("alice", adminv1.ReasonReady)
			})
		})
	}
}

func TestASubjectCannotWriteLinesIntoTheLedger(t *testing.T) {
	test(t, func(f *fixture) {
		f.withAlice()
		f.stop()
		must(f.t, f.kube.Tracker().Add(&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: "tenant", Name: adminv1.BindingPrefix + "forged"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "x\n" + dir + "/alice other\n", Name: "x"}},
		}))
		f.start()
		f.stop()
		f.start()
		f.expectBound("alice")
	})
}

func TestNeverAdopts(t *testing.T) {
	test(t, func(f *fixture) {
		// The second is a copy, under another name, of one that Roster made.
		alice := f.addUser("alice", viewer())
		copied := account.New(alice)
		copied.Name, copied.UID = "copy", "copy"
		must(f.t, f.kube.Tracker().Add(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: "alice", UID: "theirs"}}))
		must(f.t, f.kube.Tracker().Add(copied))
		f.addUser("default", viewer())
		f.start()
		f.expectWrites("update users", "update users")
		f.expectReady("alice", adminv1.ReasonServiceAccountConflict)
		f.expectReady("default", adminv1.ReasonServiceAccountConflict)
		f.expectEvents("Warning ServiceAccountConflict", "Warning ServiceAccountConflict")

		must(f.t, f.kube.Tracker().Delete(accountsResource, dir, "alice"))
		f.wait(ledger.DefaultHold + time.Second)
		f.expectReady("alice", adminv1.ReasonReady)
	})
}

func TestAnOrphanGoesAtStartUp(t *testing.T) {
	test(t, func(f *fixture) {
		orphan := account.New(&adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: "gone", UID: "gone"}})
		orphan.UID, orphan.OwnerReferences = "orphan", nil
		must(f.t, f.kube.Tracker().Add(orphan))
		f.start()
		f.expectWrites("delete serviceaccounts")
	})
}

func TestAFailedAdditionHoldsBackNoRemoval(t *testing.T) {
	test(t, func(f *fixture) {
		f.withAlice()
		f.refuse.Store("update rolebindings")
		f.addUser("bob", viewer())
		f.wait(time.Minute)
		f.expectReady("bob", adminv1.ReasonFailed)
		f.expectEvents("Warning Failed")
		f.editUser("alice", func(u *adminv1.User) { u.Spec.Grants = nil })
		f.wait(time.Millisecond)
		f.expectBound("bob")
	})
}

func TestAFailedRemovalIsRetriedWithinSeconds(t *testing.T) {
	for _, resource := range []string{"serviceaccounts", "rolebindings"} {
		t.Run(resource, func(t *testing.T) {
			test(t, func(f *fixture) {
				f.withAlice()
				f.refuse.Store("delete " + resource)
				f.editUser("alice", func(u *adminv1.User) { u.Spec.IsActive = ptr.To(false) })
				f.wait(time.Hour)
				if state := f.loops.State(); state.OldestRemovalSeconds != 3600 || state.Inactive != 1 || state.Active != 0 {
					f.t.Errorf("the metrics say %+v", state)
				}
				f.refuse.Store("")
				f.wait(2 * time.Second)
				f.expectBound()
				if state := f.loops.State(); state.OldestRemovalSeconds != 0 || f.account("alice") != nil {
					f.t.Errorf("not done: %+v", state)
				}
			})
		})
	}
}

func TestWithoutThePolicyNothingIsAdded(t *testing.T) {
	test(t, func(f *fixture) {
		f.withAlice()
		must(f.t, f.kube.Tracker().Delete(policiesResource, "", admission.Name))
		f.expectWrites()
		f.addUser("bob", viewer())
		f.expectWrites("create serviceaccounts", "update users")
		f.expectReady("bob", adminv1.ReasonPolicyMissing)
		f.editUser("alice", func(u *adminv1.User) { u.Spec.Grants = nil })
		f.expectWrites("delete rolebindings", "update users")
		must(f.t, f.kube.Tracker().Add(policy()[0]))
		f.expectWrites("create rolebindings", "update users")
		f.expectBound("bob")
	})
}
