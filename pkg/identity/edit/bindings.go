package edit

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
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
	var rbac access.RBAC
	for i := range clusterWide.Items {
		rbac.ClusterRoleBindings = append(rbac.ClusterRoleBindings, &clusterWide.Items[i])
	}
	for i := range namespaced.Items {
		rbac.RoleBindings = append(rbac.RoleBindings, &namespaced.Items[i])
	}
	found := map[string][]Binding{}
	for binding := range rbac.Bindings {
		target := binding.Target
		this := Binding{target.Namespace, binding.Name, target.Kind, target.Role}
		for _, listed := range binding.Subjects {
			subject := access.SubjectOf(listed, target.Namespace)
			if !binding.IsRosters() && subject == access.Account(namespace, subject.Name) && !slices.Contains(found[subject.Name], this) {
				found[subject.Name] = append(found[subject.Name], this)
			}
		}
	}
	return found, nil
}
