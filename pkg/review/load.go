package review

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
)

// Objects are what a review is made from.
type Objects struct {
	Users               []adminv1.User
	Groups              []adminv1.Group
	ServiceAccounts     []corev1.ServiceAccount
	Namespaces          []corev1.Namespace
	Roles               []rbacv1.Role
	ClusterRoles        []rbacv1.ClusterRole
	RoleBindings        []rbacv1.RoleBinding
	ClusterRoleBindings []rbacv1.ClusterRoleBinding
}

// Load reads the whole cluster. It fails rather than return a part, which would pass for a clean review.
func Load(ctx context.Context, kube kubernetes.Interface, roster versioned.Interface) (*Objects, error) {
	o := &Objects{}
	l := newLoader(ctx)
	list(l, roster.AdminV1().Users("").List, func(list *adminv1.UserList) { o.Users = list.Items })
	list(l, roster.AdminV1().Groups("").List, func(list *adminv1.GroupList) { o.Groups = list.Items })
	list(l, kube.CoreV1().ServiceAccounts("").List, func(list *corev1.ServiceAccountList) { o.ServiceAccounts = list.Items })
	return o, l.finish(kube, o)
}

// LoadUser reads only what bears on one User.
func LoadUser(ctx context.Context, kube kubernetes.Interface, roster versioned.Interface, user *adminv1.User) (*Objects, error) {
	o := &Objects{Users: []adminv1.User{*user}}
	l := newLoader(ctx)
	l.Go(func() (err error) {
		o.Groups, err = GroupsOf(l.ctx, roster, user)
		return err
	})
	l.Go(func() error {
		sa, err := kube.CoreV1().ServiceAccounts(user.Namespace).Get(l.ctx, user.Name, metav1.GetOptions{})
		if err == nil {
			o.ServiceAccounts = []corev1.ServiceAccount{*sa}
		}
		return ignoreNotFound(err)
	})
	return o, l.finish(kube, o)
}

// GroupsOf reads those of a User's Groups that exist.
func GroupsOf(ctx context.Context, roster versioned.Interface, user *adminv1.User) ([]adminv1.Group, error) {
	groups := make([]adminv1.Group, len(user.Spec.Groups))
	l := newLoader(ctx)
	for i, membership := range user.Spec.Groups {
		l.Go(func() error {
			group, err := roster.AdminV1().Groups(user.Namespace).Get(l.ctx, membership.Name, metav1.GetOptions{})
			if err == nil {
				groups[i] = *group
			}
			return ignoreNotFound(err)
		})
	}
	if err := l.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(groups, func(group adminv1.Group) bool { return group.Name == "" }), nil
}

type loader struct {
	*errgroup.Group
	ctx context.Context
}

func newLoader(ctx context.Context) loader {
	group, ctx := errgroup.WithContext(ctx)
	return loader{group, ctx}
}

// list asks for no pages: the API server answers a whole list from its cache, and a page from etcd.
func list[List any](l loader, request func(context.Context, metav1.ListOptions) (List, error), store func(List)) {
	l.Go(func() error {
		result, err := request(l.ctx, metav1.ListOptions{})
		if err == nil {
			store(result)
		}
		return err
	})
}

// finish reads what every review needs, and waits for the rest.
func (l loader) finish(kube kubernetes.Interface, o *Objects) error {
	rbac := kube.RbacV1()
	list(l, kube.CoreV1().Namespaces().List, func(list *corev1.NamespaceList) { o.Namespaces = list.Items })
	list(l, rbac.Roles("").List, func(list *rbacv1.RoleList) { o.Roles = list.Items })
	list(l, rbac.ClusterRoles().List, func(list *rbacv1.ClusterRoleList) { o.ClusterRoles = list.Items })
	list(l, rbac.RoleBindings("").List, func(list *rbacv1.RoleBindingList) { o.RoleBindings = list.Items })
	list(l, rbac.ClusterRoleBindings().List, func(list *rbacv1.ClusterRoleBindingList) { o.ClusterRoleBindings = list.Items })
	err := l.Wait()
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w\nA review needs get and list, cluster-wide, on Roster's Users and Groups, ServiceAccounts, namespaces, roles and bindings", err)
	}
	return err
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
