package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

const viewBinding = "roster:clusterrole:view:0"

func memberOf(group string) adminv1.UserSpec {
	return adminv1.UserSpec{Groups: []adminv1.Membership{{Name: group}}}
}

func (f *fixture) expectGroup(name string, members int64, resolved string) {
	f.t.Helper()
	group := f.group(name)
	condition := meta.FindStatusCondition(group.Status.Conditions, adminv1.ConditionGrantsResolved)
	if group.Status.Members != members || group.Status.ObservedGeneration != group.Generation || condition == nil || condition.Reason != resolved {
		f.t.Fatalf("the status of %s is %+v, want %d members and %s", name, group.Status, members, resolved)
	}
}

func TestAGroupBindsItsMembersAndExternalSubjects(t *testing.T) {
	test(t, func(f *fixture) {
		f.addGroup("web", adminv1.GroupSpec{Grants: viewer().Grants, ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "oidc:web"}}})
		f.addUser("alice", memberOf("web"))
		both := viewer()
		both.Groups = memberOf("web").Groups
		f.addUser("bob", both)
		f.start()
		f.expectBound("alice", "bob", "oidc:web")

		f.editGroup("web", func(g *adminv1.Group) { g.Spec.ExternalSubjects = nil })
		f.wait(time.Millisecond)
		f.expectBound("alice", "bob")
		must(f.t, f.roster.Tracker().Delete(groupsResource, dir, "web"))
		f.wait(time.Second)
		f.expectBound("bob")
		f.expectEvents("Normal Unbound Lost ClusterRole view in dev", "Warning GroupMissing", "Warning GroupMissing")
	})
}

func TestAGroupsStatus(t *testing.T) {
	test(t, func(f *fixture) {
		f.addGroup("web", adminv1.GroupSpec{Grants: []adminv1.Grant{{Name: "work", ClusterRole: "edit", Namespaces: []string{"dev"}}}})
		f.start()
		f.expectGroup("web", 0, adminv1.ReasonRoleMissing)
		f.expectEvents("Warning RoleMissing")
		must(f.t, f.kube.Tracker().Add(clusterRole("edit")))
		f.wait(time.Second)
		f.expectGroup("web", 0, adminv1.ReasonResolved)

		visitor, suspended := memberOf("web"), memberOf("web")
		visitor.Groups[0].ExpiresAt, suspended.IsActive = &metav1.Time{Time: time.Now().Add(time.Hour)}, ptr.To(false)
		f.addUser("alice", memberOf("web"))
		f.addUser("visitor", visitor)
		f.addUser("suspended", suspended)
		f.wait(time.Second)
		f.expectGroup("web", 2, adminv1.ReasonResolved)
		f.forgetWrites()
		f.expectWrites()

		f.wait(time.Hour)
		f.expectGroup("web", 1, adminv1.ReasonResolved)
		f.expectBound("alice")
	})
}

func TestASelectorFollowsLabels(t *testing.T) {
	test(t, func(f *fixture) {
		web := map[string]string{"team": "web"}
		selector := &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{"team": "web"}}
		f.addUser("alice", adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "web", ClusterRole: "view", NamespaceSelector: selector}}})
		f.start()
		f.forgetWrites()

		must(f.t, f.kube.Tracker().Add(namespace("shop", web)))
		must(f.t, f.kube.Tracker().Add(namespace("kube-web", web)))
		f.expectWrites("create rolebindings")
		f.expectBoundIn("shop", "alice")
		must(f.t, f.kube.Tracker().Update(namespacesResource, namespace("shop", nil), ""))
		f.expectWrites("delete rolebindings")
	})
}

func TestARoleIsBoundWhileItExists(t *testing.T) {
	test(t, func(f *fixture) {
		f.addUser("alice", adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "own", Role: "deploy", Namespaces: []string{"dev"}}}})
		f.start()
		f.expectBound()
		must(f.t, f.kube.Tracker().Add(&rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: "dev", Name: "deploy"}}))
		f.wait(time.Second)
		f.expectBound("alice")
		must(f.t, f.kube.Tracker().Delete(rbacv1.SchemeGroupVersion.WithResource("roles"), "dev", "deploy"))
		f.wait(time.Second)
		f.expectBound()
	})
}

func TestIsAdmin(t *testing.T) {
	test(t, func(f *fixture) {
		f.addUser("root", adminv1.UserSpec{IsAdmin: true})
		f.start()
		f.expectWrites("create serviceaccounts", "create clusterrolebindings", "update users")
		binding, err := f.kube.RbacV1().ClusterRoleBindings().Get(f.t.Context(), "roster:clusterrole:cluster-admin:0", metav1.GetOptions{})
		must(f.t, err)
		if binding.RoleRef.Name != "cluster-admin" || !slices.Equal(binding.Subjects, []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: dir, Name: "root"}}) {
			f.t.Errorf("the binding is %+v", binding)
		}
		f.forgetWrites()
		f.editUser("root", func(u *adminv1.User) { u.Spec.IsAdmin = false })
		f.expectWrites("delete clusterrolebindings", "update users")
	})
}

func TestAHandEditIsUndone(t *testing.T) {
	test(t, func(f *fixture) {
		f.withAlice()
		object, err := f.kube.Tracker().Get(bindingsResource, "dev", viewBinding)
		must(f.t, err)
		binding := object.(*rbacv1.RoleBinding)
		binding.Subjects, binding.ResourceVersion = []rbacv1.Subject{{Kind: "User", Name: "intruder"}}, f.nextVersion("rolebindings")
		must(f.t, f.kube.Tracker().Update(bindingsResource, binding, "dev"))
		f.wait(time.Second)
		f.expectBound("alice")
	})
}

// The admission policy's counter is ahead of the Users', so no comparison of the two can tell what is stale.
func TestAStaleMembershipGetsNothingNew(t *testing.T) {
	// The larger Group's members are verified by one list.
	for _, members := range []int{1, 120} {
		t.Run(fmt.Sprint(members), func(t *testing.T) {
			test(t, func(f *fixture) {
				must(f.t, f.kube.Tracker().Add(namespace("prod", nil)))
				f.addGroup("web", adminv1.GroupSpec{Grants: viewer().Grants})
				f.addUser("bob", memberOf("web"))
				var stayers []string
				for i := range members {
					stayers = append(stayers, f.addUser(fmt.Sprintf("stayer-%03d", i), memberOf("web")).Name)
				}
				f.start()
				f.wait(time.Minute)

				f.usersStalled.Store(true)
				f.editUser("bob", func(u *adminv1.User) { u.Spec.Groups = nil })
				f.editGroup("web", func(g *adminv1.Group) { g.Spec.Grants[0].Namespaces = []string{"dev", "prod"} })
				f.wait(time.Minute)
				f.expectBoundIn("prod", stayers...)
			})
		})
	}
}

func TestAPatternPassesOverAnAdministratorsNamespace(t *testing.T) {
	test(t, func(f *fixture) {
		everything := rbacv1.PolicyRule{Verbs: []string{"*"}, APIGroups: []string{"*"}, Resources: []string{"*"}}
		must(f.t, f.kube.Tracker().Update(rbacv1.SchemeGroupVersion.WithResource("clusterroles"), clusterRole("cluster-admin", everything), ""))
		must(f.t, f.kube.Tracker().Add(clusterRole("edit", rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{""}, Resources: []string{"secrets"}})))
		for name, grant := range map[string]adminv1.Grant{
			"anywhere": {ClusterRole: "edit", Namespaces: []string{"*"}}, "by-name": {ClusterRole: "edit", Namespaces: []string{"dev"}},
			"viewer": {ClusterRole: "view", Namespaces: []string{"*"}},
		} {
			grant.Name = "work"
			f.addUser(name, adminv1.UserSpec{Grants: []adminv1.Grant{grant}})
		}
		f.start()
		f.expectBound("anywhere", "by-name", "viewer")

		must(f.t, f.kube.Tracker().Add(&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "flux"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "dev", Name: "flux"}},
		}))
		f.wait(time.Millisecond)
		f.expectBound("by-name", "viewer")
		f.expectEvents("Normal Unbound Lost ClusterRole edit in dev: grant work passes over this namespace: it would make an administrator")
		f.stop()
		f.start()
		f.expectBound("by-name", "viewer")
		f.expectReady("anywhere", adminv1.ReasonReady)

		must(f.t, f.kube.Tracker().Delete(rbacv1.SchemeGroupVersion.WithResource("clusterrolebindings"), "", "flux"))
		f.wait(time.Millisecond)
		f.expectBound("anywhere", "by-name", "viewer")
	})
}

func TestANewUserIsWarnedOfWhatItInherits(t *testing.T) {
	test(t, func(f *fixture) {
		must(f.t, f.kube.Tracker().Add(&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: "for-the-old-alice"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "admin"},
			Subjects: []rbacv1.Subject{{Kind: "User", Name: "system:serviceaccount:" + dir + ":alice"}},
		}))
		f.addUser("alice", viewer())
		f.addUser("bob", viewer())
		f.start()
		f.expectEvents("Warning InheritedBindings Bindings that Roster did not make already name this account, and give it: ClusterRole admin in prod (binding for-the-old-alice)")
	})
}

func TestUninstallingRemovesEverything(t *testing.T) {
	test(t, func(f *fixture) {
		f.withAlice()
		must(f.t, f.metadata.Tracker().Delete(caches.CRDs, "", adminv1.UserCRD))
		f.wait(time.Second)
		if f.expectBound(); f.account("alice") != nil {
			f.t.Error("the ServiceAccount is still there")
		}
	})
}
