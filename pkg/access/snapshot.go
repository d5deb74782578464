package access

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Snapshot is a Cluster made from lists, for programs that read once instead of watching.
type Snapshot struct {
	groups       map[types.NamespacedName]*adminv1.Group
	namespaces   map[string]*corev1.Namespace
	ordered      []*corev1.Namespace
	roles        sets.Set[types.NamespacedName]
	clusterRoles sets.Set[string]
}

// NewSnapshot indexes the lists. It keeps pointers into them.
func NewSnapshot(groups []adminv1.Group, namespaces []corev1.Namespace, roles []rbacv1.Role, clusterRoles []rbacv1.ClusterRole) *Snapshot {
	s := &Snapshot{
		groups:       map[types.NamespacedName]*adminv1.Group{},
		namespaces:   map[string]*corev1.Namespace{},
		roles:        sets.New[types.NamespacedName](),
		clusterRoles: sets.New[string](),
	}
	for i := range groups {
		s.groups[types.NamespacedName{Namespace: groups[i].Namespace, Name: groups[i].Name}] = &groups[i]
	}
	for i := range namespaces {
		s.namespaces[namespaces[i].Name] = &namespaces[i]
		s.ordered = append(s.ordered, &namespaces[i])
	}
	for i := range roles {
		s.roles.Insert(types.NamespacedName{Namespace: roles[i].Namespace, Name: roles[i].Name}, types.NamespacedName{Name: roles[i].Name})
	}
	for i := range clusterRoles {
		s.clusterRoles.Insert(clusterRoles[i].Name)
	}
	return s
}

// Group implements Cluster.
func (s *Snapshot) Group(namespace, name string) *adminv1.Group {
	return s.groups[types.NamespacedName{Namespace: namespace, Name: name}]
}

// Namespace implements Cluster.
func (s *Snapshot) Namespace(name string) *corev1.Namespace { return s.namespaces[name] }

// Namespaces implements Cluster.
func (s *Snapshot) Namespaces() []*corev1.Namespace { return s.ordered }

// HasClusterRole implements Cluster.
func (s *Snapshot) HasClusterRole(name string) bool { return s.clusterRoles.Has(name) }

// HasRole implements Cluster.
func (s *Snapshot) HasRole(namespace, name string) bool {
	return s.roles.Has(types.NamespacedName{Namespace: namespace, Name: name})
}
