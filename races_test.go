package main

import (
	"errors"
	"fmt"
	goruntime "runtime"
	"slices"
	"sync"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

func (f *fixture) expectGroupReady(name, reason string) {
	f.t.Helper()
	if ready := meta.FindStatusCondition(f.group(name).Status.Conditions, adminv1.ConditionReady); ready == nil || ready.Reason != reason {
		f.t.Fatalf("Ready of Group %s: have %+v, want %s", name, ready, reason)
	}
}

// Here no User or Group changes, so only the failing removal can tell status.
func TestALostLabelIsPendingWhileItsBindingStays(t *testing.T) {
	for name, delay := range map[string]time.Duration{"refused": 0, "hanging": 10 * time.Second} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				grants := []adminv1.Grant{{Name: "web", ClusterRole: "view", NamespaceSelector: &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{"team": "web"}}}}
				must(f.t, f.kube.Tracker().Add(namespace("shop", map[string]string{"team": "web"})))
				f.addGroup("web", adminv1.GroupSpec{Grants: grants})
				f.addGroup("guests", adminv1.GroupSpec{Grants: grants, ExternalSubjects: []adminv1.ExternalSubject{{Kind: "User", Name: "oidc:guest"}}})
				f.addUser("alice", memberOf("web"))
				f.kube.PrependReactor("delete", "rolebindings", func(clienttesting.Action) (bool, runtime.Object, error) {
					time.Sleep(delay)
					return false, nil, nil
				})
				f.start()
				f.wait(time.Minute)

				f.refuse.Store("delete rolebindings")
				must(f.t, f.kube.Tracker().Update(namespacesResource, namespace("shop", nil), ""))
				f.wait(9 * time.Second)
				f.refuse.Store("")
				defer f.wait(time.Minute)
				f.expectReady("alice", adminv1.ReasonRevocationPending)
				f.expectGroupReady("web", adminv1.ReasonRevocationPending)
				f.expectGroupReady("guests", adminv1.ReasonRevocationPending)
				f.wait(time.Minute)
				f.expectBoundIn("shop")
				f.expectReady("alice", adminv1.ReasonReady)
				f.expectGroupReady("guests", adminv1.ReasonReady)
			})
		})
	}
}

func TestAnAdditionWhoseReplyWasLostIsRevokedWithoutTheWatch(t *testing.T) {
	test(t, func(f *fixture) {
		f.kube.PrependWatchReactor("rolebindings", clienttesting.DefaultWatchReactor(watch.NewFake(), nil))
		f.kube.PrependReactor("create", "rolebindings", func(action clienttesting.Action) (bool, runtime.Object, error) {
			binding := action.(clienttesting.CreateAction).GetObject().(*rbacv1.RoleBinding)
			binding.ResourceVersion = f.nextVersion("rolebindings")
			if err := f.kube.Tracker().Create(bindingsResource, binding, "dev"); err != nil {
				return true, nil, err
			}
			return true, nil, errors.New("connection reset")
		})
		f.addUser("alice", viewer())
		f.start()
		f.expectBound("alice")

		f.editUser("alice", func(u *adminv1.User) { u.Spec.Grants = nil })
		f.wait(5 * time.Second)
		f.expectReady("alice", adminv1.ReasonReady)
		f.expectBound()
	})
}

func TestAGrantThatAGroupDropsWhileItIsVerifiedIsNeverBound(t *testing.T) {
	test(t, func(f *fixture) {
		drop := sync.OnceFunc(func() {
			f.editGroup("web", func(g *adminv1.Group) { g.Spec.Grants = nil })
			// No simulated time passes while a fake is in a call.
			for len(caches.List(f.loops.Caches.Groups)[0].Spec.Grants) > 0 {
				goruntime.Gosched()
			}
		})
		f.metadata.PrependReactor("get", "groups", func(action clienttesting.Action) (bool, runtime.Object, error) {
			defer drop()
			return f.getMetadata(action)
		})
		f.addGroup("web", adminv1.GroupSpec{Grants: viewer().Grants, ExternalSubjects: []adminv1.ExternalSubject{{Kind: "User", Name: "oidc:guest"}}})
		f.start()
		f.wait(2 * time.Second)
		f.expectGroupReady("web", adminv1.ReasonReady)
		if slices.ContainsFunc(f.kube.Actions(), func(action clienttesting.Action) bool { return action.Matches("create", "rolebindings") }) {
			f.t.Error("it was bound for a moment")
		}
	})
}

func TestAStaleGrantGetsNothingThatAppearsLater(t *testing.T) {
	for name, order := range map[string][]runtime.Object{
		"namespace": {clusterRole("deploy"), namespace("prod", nil)},
		"role":      {namespace("prod", nil), clusterRole("deploy")},
	} {
		t.Run(name, func(t *testing.T) {
			test(t, func(f *fixture) {
				must(f.t, f.kube.Tracker().Add(order[0]))
				for _, name := range []string{"bob", "stayer"} {
					f.addUser(name, adminv1.UserSpec{Grants: append(viewer().Grants, adminv1.Grant{Name: "later", ClusterRole: "deploy", Namespaces: []string{"dev", "prod"}})})
				}
				f.start()
				f.wait(time.Minute)

				f.usersStalled.Store(true)
				f.editUser("bob", func(u *adminv1.User) { u.Spec.Grants = nil })
				must(f.t, f.kube.Tracker().Add(order[1]))
				f.wait(time.Minute)
				f.expectBoundIn("prod", "stayer")
			})
		})
	}
}

func TestANewRoleIsNeverBoundWhereItMakesAnAdministrator(t *testing.T) {
	test(t, func(f *fixture) {
		everything := rbacv1.PolicyRule{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}
		must(f.t, f.kube.Tracker().Update(rbacv1.SchemeGroupVersion.WithResource("clusterroles"), clusterRole("cluster-admin", everything), ""))
		// So many that working out the administrators takes longer than a sync.
		operators := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "operators"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"}}
		for i := range 20000 {
			operators.Subjects = append(operators.Subjects, rbacv1.Subject{Kind: "ServiceAccount", Namespace: "dev", Name: fmt.Sprint("operator-", i)})
		}
		must(f.t, f.kube.Tracker().Add(operators))
		f.addUser("alice", adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "work", ClusterRole: "debug", Namespaces: []string{"*"}}}})
		f.start()
		f.forgetWrites()
		must(f.t, f.kube.Tracker().Add(clusterRole("debug", rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}})))
		f.expectWrites("update users")
	})
}

// In UTC this end is in the year 10000, which JSON cannot hold.
func TestAFarEndKeepsNobodyFromABinding(t *testing.T) {
	test(t, func(f *fixture) {
		spec := viewer()
		spec.ExpiresAt = &metav1.Time{Time: time.Date(9999, 12, 31, 23, 59, 59, 0, time.FixedZone("", -5*60*60))}
		f.addUser("alice", spec)
		f.addUser("bob", viewer())
		f.start()
		f.expectBound("alice", "bob")
		f.expectReady("alice", adminv1.ReasonReady)
	})
}
