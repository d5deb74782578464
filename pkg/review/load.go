package review

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/admission"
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
	// Requests are those that may still give access.
	Requests []access.Request
	// Members are a hub's member clusters. MembersUnread is set if the reader may not list them.
	Members       []adminv1.MemberCluster
	MembersUnread bool
	// ProtectedNamespaces is the installation's list.
	ProtectedNamespaces []string
	// PolicyUnread is set if the reader may not read that list, so that the default one stands in.
	PolicyUnread bool

	// neighbours are Users that are not under review, and whose kubeconfig Secrets a role may name.
	neighbours []adminv1.User
}

// PolicyUnreadNote tells the reader what PolicyUnread means.
const PolicyUnreadNote = "You may not read the admission policy, so this assumes the default list of protected namespaces."

// RBAC returns the roles and bindings, as pkg/access takes them.
func (o *Objects) RBAC() access.RBAC {
	return access.RBAC{
		Roles: pointers(o.Roles), ClusterRoles: pointers(o.ClusterRoles),
		RoleBindings: pointers(o.RoleBindings), ClusterRoleBindings: pointers(o.ClusterRoleBindings),
	}
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

// Load reads the whole cluster. It fails rather than return a part, which would pass for a clean review.
func Load(ctx context.Context, kube kubernetes.Interface, roster versioned.Interface) (*Objects, error) {
	o := &Objects{}
	l := newLoader(ctx)
	list(l, roster.AdminV1().Users("").List, func(list *adminv1.UserList) { o.Users = list.Items })
	list(l, roster.AdminV1().Groups("").List, func(list *adminv1.GroupList) { o.Groups = list.Items })
	list(l, kube.CoreV1().ServiceAccounts("").List, func(list *corev1.ServiceAccountList) { o.ServiceAccounts = list.Items })
	if err := l.finish(kube, o); err != nil {
		return o, err
	}
	if err := o.loadRequests(ctx, roster, metav1.NamespaceAll); err != nil {
		return o, err
	}
	return o, o.loadMembers(ctx, roster, metav1.NamespaceAll)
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
	if err := l.finish(kube, o); err != nil {
		return nil, err
	}
	if err := o.loadRequestsOf(ctx, roster, user); err != nil {
		return nil, err
	}
	if err := o.loadNeighbours(ctx, roster); err != nil {
		return nil, err
	}
	return o, o.loadMembers(ctx, roster, user.Namespace)
}

// loadNeighbours reads the Users of each namespace in which a bound role names a Secret. That Secret may be
// the kubeconfig of an administrator.
func (o *Objects) loadNeighbours(ctx context.Context, roster versioned.Interface) error {
	rules, namespaces := o.roleRules(), sets.New[string]()
	for binding := range o.RBAC().Bindings {
		if slices.ContainsFunc(rules.of(binding.Target), func(rule rbacv1.PolicyRule) bool {
			return len(rule.ResourceNames) > 0 && allowsOf([]rbacv1.PolicyRule{rule}).ReadsSecrets
		}) {
			namespaces.Insert(binding.Target.Namespace)
		}
	}
	var mutex sync.Mutex
	l := newLoader(ctx)
	for namespace := range namespaces {
		list(l, roster.AdminV1().Users(namespace).List, func(list *adminv1.UserList) {
			mutex.Lock()
			defer mutex.Unlock()
			o.neighbours = append(o.neighbours, list.Items...)
		})
	}
	return l.Wait()
}

// LoadRBAC reads only what says where a role leads: namespaces, roles, bindings and the admission policy.
func LoadRBAC(ctx context.Context, kube kubernetes.Interface) (*Objects, error) {
	o := &Objects{}
	return o, newLoader(ctx).finish(kube, o)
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

// newLoader lets the other requests finish when one fails, since client-go logs each one that is cut short.
func newLoader(ctx context.Context) loader { return loader{&errgroup.Group{}, ctx} }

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
	l.Go(func() error { return o.loadRoleBindings(l.ctx, kube) })
	list(l, rbac.ClusterRoleBindings().List, func(list *rbacv1.ClusterRoleBindingList) { o.ClusterRoleBindings = list.Items })
	l.Go(func() error {
		policy, err := kube.AdmissionregistrationV1().ValidatingAdmissionPolicies().Get(l.ctx, admission.Name, metav1.GetOptions{})
		o.ProtectedNamespaces, o.PolicyUnread = admission.ProtectedNamespaces(policy), apierrors.IsForbidden(err)
		if o.PolicyUnread {
			return nil
		}
		return ignoreNotFound(err)
	})
	err := l.Wait()
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w\nA review needs get and list, cluster-wide, on Roster's Users and Groups, ServiceAccounts, namespaces, roles and bindings", err)
	}
	return err
}

// bindingsPerPage holds at most a few megabytes of Roster's own.
const bindingsPerPage = 250

// loadRoleBindings is the exception to list. A glob repeats each person in every namespace, so it reads in
// pages, and keeps one copy of each name.
func (o *Objects) loadRoleBindings(ctx context.Context, kube kubernetes.Interface) error {
	known := map[rbacv1.Subject]rbacv1.Subject{}
	for options := (metav1.ListOptions{Limit: bindingsPerPage}); ; {
		page, err := kube.RbacV1().RoleBindings("").List(ctx, options)
		if err != nil {
			return err
		}
		for _, binding := range page.Items {
			binding.ManagedFields, binding.Annotations, binding.Subjects = nil, nil, slices.Clone(binding.Subjects)
			for i, subject := range binding.Subjects {
				if first, seen := known[subject]; seen {
					binding.Subjects[i] = first
				} else {
					known[subject] = subject
				}
			}
			o.RoleBindings = append(o.RoleBindings, binding)
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return nil
		}
	}
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
