package edit

import (
	"cmp"
	"context"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Binding is a RoleBinding, or with no namespace a ClusterRoleBinding.
type Binding struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	RoleKind  string `json:"roleKind"`
	Role      string `json:"role"`
}

func (b Binding) String() string {
	role := " (" + b.RoleKind + " " + b.Role + ")"
	if b.Namespace == "" {
		return "ClusterRoleBinding " + b.Name + role
	}
	return "RoleBinding " + b.Namespace + "/" + b.Name + role
}

// HandMadeBindings returns the bindings that Roster does not manage, by the name of each ServiceAccount
// of the namespace that they name. RBAC goes by name, so they pass to whoever has that name next.
func (c *Client) HandMadeBindings(ctx context.Context, namespace string) (map[string][]Binding, error) {
	clusterWide, err := c.Kube.RbacV1().ClusterRoleBindings().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	namespaced, err := c.Kube.RbacV1().RoleBindings("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	found := map[string][]Binding{}
	add := func(binding *metav1.ObjectMeta, role rbacv1.RoleRef, subjects []rbacv1.Subject) {
		if strings.HasPrefix(binding.Name, adminv1.BindingPrefix) {
			return
		}
		names := sets.New[string]()
		for _, subject := range subjects {
			if subject.Kind == rbacv1.ServiceAccountKind && cmp.Or(subject.Namespace, binding.Namespace) == namespace {
				names.Insert(subject.Name)
			} else if name, ok := strings.CutPrefix(subject.Name, "system:serviceaccount:"+namespace+":"); ok && subject.Kind == rbacv1.UserKind {
				names.Insert(name)
			}
		}
		for name := range names {
			found[name] = append(found[name], Binding{binding.Namespace, binding.Name, role.Kind, role.Name})
		}
	}
	for i := range clusterWide.Items {
		binding := &clusterWide.Items[i]
		add(&binding.ObjectMeta, binding.RoleRef, binding.Subjects)
	}
	for i := range namespaced.Items {
		binding := &namespaced.Items[i]
		add(&binding.ObjectMeta, binding.RoleRef, binding.Subjects)
	}
	return found, nil
}
