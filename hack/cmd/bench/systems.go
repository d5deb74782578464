package main

import (
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/pkg/apiclient"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// system is one way to give each person a ServiceAccount, edit in a team's namespace and view everywhere.
type system struct {
	name string
	// load writes down the people and returns how to start on them.
	load func(s *stage, people int) (start func())
	// setEdit takes away one of the first people's edit, or gives it back.
	setEdit func(s *stage, i int, on bool)
	// writesStatus says that there is a Ready condition to wait for.
	writesStatus bool
}

var roster = system{
	name: "Roster", writesStatus: true,
	load: func(s *stage, people int) func() {
		s.users(directory, 0, people, usual)
		return s.prepareRoster()
	},
	setEdit: setEditGrant,
}

func setEditGrant(s *stage, i int, on bool) {
	patch := `[{"op":"remove","path":"/spec/grants/1"}]`
	if on {
		patch = fmt.Sprintf(`[{"op":"add","path":"/spec/grants/-","value":{"name":"team","clusterRole":"edit","namespaces":[%q]}}]`, team(i))
	}
	must(s.Roster.AdminV1().Users(directory).Patch(s.ctx, person(i), types.JSONPatchType, []byte(patch), metav1.PatchOptions{}))
}

func usual(i int) adminv1.UserSpec {
	return adminv1.UserSpec{Email: person(i) + "@example.com", Grants: []adminv1.Grant{
		{Name: "look", ClusterRole: "view", ClusterWide: true}, {Name: "team", ClusterRole: "edit", Namespaces: []string{team(i)}},
	}}
}

func (s *stage) users(namespace string, from, to int, spec func(i int) adminv1.UserSpec) []*adminv1.User {
	users := make([]*adminv1.User, to-from)
	parallel(len(users), func(i int) (err error) {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: person(from + i)}, Spec: spec(from + i)}
		users[i], err = s.Roster.AdminV1().Users(namespace).Create(s.ctx, user, metav1.CreateOptions{})
		return err
	})
	return users
}

// prepareRoster does all that is not the controller's own start-up.
func (s *stage) prepareRoster() (start func()) {
	return s.prepare(must(controlplane.Build("roster")), adminv1.SystemNamespace, controlplane.ControllerAccount)
}

// floor is a direct writer with no start-up: ServiceAccounts and 21 bindings, then one status each.
var floor = system{
	name: "floor", writesStatus: true,
	// The client's own write, then the cheapest that could follow: one binding deleted, or one made for
	// that person alone.
	setEdit: func(s *stage, i int, on bool) {
		setEditGrant(s, i, on)
		bindings := s.Kube.RbacV1().RoleBindings(team(i))
		if !on {
			check(bindings.Delete(s.ctx, fmt.Sprint("floor-", i), metav1.DeleteOptions{}))
			return
		}
		must(bindings.Create(s.ctx, &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: person(i)}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"},
			Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: directory, Name: person(i)}},
		}, metav1.CreateOptions{}))
	},
	load: func(s *stage, people int) func() {
		users := s.users(directory, 0, people, usual)
		config := s.configFor(adminv1.SystemNamespace, controlplane.ControllerAccount)
		kube, client := kubernetes.NewForConfigOrDie(config), must(apiclient.New(config))
		must(kube.Discovery().ServerVersion())
		var everyone []rbacv1.Subject
		members := make([][]rbacv1.Subject, teams)
		for i := range people {
			subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: directory, Name: person(i)}
			everyone, members[i%teams] = append(everyone, subject), append(members[i%teams], subject)
		}
		// One binding for all would pass etcd's size limit somewhere above 20,000.
		members = slices.AppendSeq(members, slices.Chunk(everyone, 10000))

		return func() {
			parallel(people, func(i int) error {
				_, err := kube.CoreV1().ServiceAccounts(directory).Create(s.ctx, account.New(users[i]), metav1.CreateOptions{})
				return err
			})
			parallel(len(members), func(i int) (err error) {
				binding := &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("floor-", i)}, Subjects: members[i], RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edit"}}
				if i < teams {
					_, err = kube.RbacV1().RoleBindings(team(i)).Create(s.ctx, binding, metav1.CreateOptions{})
				} else {
					binding.RoleRef.Name = "view"
					_, err = kube.RbacV1().ClusterRoleBindings().Create(s.ctx, (*rbacv1.ClusterRoleBinding)(binding), metav1.CreateOptions{})
				}
				return err
			})
			parallel(people, func(i int) error {
				user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: users[i].Name, ResourceVersion: users[i].ResourceVersion}}
				user.Status = adminv1.UserStatus{ObservedGeneration: 1, ServiceAccount: user.Name, Conditions: []metav1.Condition{
					{Type: adminv1.ConditionReady, Status: metav1.ConditionTrue, Reason: adminv1.ReasonReady, ObservedGeneration: 1, LastTransitionTime: metav1.Now()},
					{Type: adminv1.ConditionGrantsResolved, Status: metav1.ConditionTrue, Reason: adminv1.ReasonResolved, ObservedGeneration: 1, LastTransitionTime: metav1.Now()},
				}}
				_, err := client.AdminV1().Users(directory).UpdateStatus(s.ctx, user, metav1.UpdateOptions{})
				return err
			})
		}
	},
}
