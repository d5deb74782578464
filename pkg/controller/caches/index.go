package caches

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// index is the name of each cache's one index. Its keys are made below; no part of one has a slash.
const index = "roster"

// anyPlace stands for the namespaces of a glob or selector.
const anyPlace = "*"

func targetKey(kind, role, place string) string { return "target/" + kind + "/" + role + "/" + place }
func roleKey(kind, role string) string          { return "role/" + kind + "/" + role }
func placeKey(place string) string              { return "place/" + place }
func accountsKey(namespace string) string       { return "accounts/" + namespace }
func memberKey(namespace, group string) string  { return "member/" + namespace + "/" + group }

// Holders are Users and Groups, found by the grants written on them. Members are not included.
type Holders struct {
	Users  []*adminv1.User
	Groups []*adminv1.Group
}

// MayGive returns the holders of every grant that could give the target.
func (c *Caches) MayGive(target access.Target) Holders {
	if target.Namespace == "" {
		return c.holders(targetKey(target.Kind, target.Role, ""))
	}
	h := c.holders(targetKey(target.Kind, target.Role, target.Namespace), targetKey(target.Kind, target.Role, anyPlace))
	h.Users = append(h.Users, c.mayHaveRight(target)...)
	return h
}

// MayReach returns the holders of every grant that could apply in the namespace.
func (c *Caches) MayReach(namespace string) Holders {
	return c.holders(placeKey(namespace), placeKey(anyPlace))
}

// NameNamespace returns the holders of every grant that names the namespace exactly.
func (c *Caches) NameNamespace(namespace string) Holders { return c.holders(placeKey(namespace)) }

// NameRole returns the holders of every grant of a role.
func (c *Caches) NameRole(kind, role string) Holders { return c.holders(roleKey(kind, role)) }

func (c *Caches) holders(keys ...string) Holders {
	var h Holders
	for _, key := range keys {
		h.Users, h.Groups = append(h.Users, byKey(c.Users, key)...), append(h.Groups, byKey(c.Groups, key)...)
	}
	return h
}

// Members returns the Users that name a Group or have asked for it, whether or not the membership is in force.
func (c *Caches) Members(group *adminv1.Group) []*adminv1.User {
	return append(byKey(c.Users, memberKey(group.Namespace, group.Name)), c.requesters(group)...)
}

// Bindings returns Roster's bindings of a target, in the form that WatchBindings describes.
func (c *Caches) Bindings(target access.Target) []*rbacv1.RoleBinding {
	key := targetKey(target.Kind, target.Role, target.Namespace)
	if target.Namespace != "" {
		return byKey(c.RoleBindings, key)
	}
	return asRoleBindings(byKey(c.ClusterRoleBindings, key))
}

// OthersBindings returns the bindings that others made for the ServiceAccount of a name.
func (c *Caches) OthersBindings(name cache.ObjectName) []*rbacv1.RoleBinding {
	key := accountsKey(name.Namespace)
	return slices.DeleteFunc(append(asRoleBindings(byKey(c.ClusterRoleBindings, key)), byKey(c.RoleBindings, key)...), func(binding *rbacv1.RoleBinding) bool {
		return !slices.ContainsFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
			return access.SubjectOf(subject, binding.Namespace) == access.Account(name.Namespace, name.Name)
		})
	})
}

func asRoleBindings(clusterWide []*rbacv1.ClusterRoleBinding) (bindings []*rbacv1.RoleBinding) {
	for _, binding := range clusterWide {
		bindings = append(bindings, (*rbacv1.RoleBinding)(binding))
	}
	return bindings
}

// SecretsOf returns the Secrets that Roster made for any User of a name.
func (c *Caches) SecretsOf(user cache.ObjectName) []*corev1.Secret {
	return byKey(c.Secrets, user.String())
}

// UserOfSecret returns the User that one of Roster's Secrets is for. Its Name is empty if none.
func UserOfSecret(secret *corev1.Secret) cache.ObjectName {
	if s := session.FromSecret(secret); s != nil {
		return cache.NewObjectName(s.Namespace, s.User)
	}
	name, _ := account.OwnerOf(secret)
	return cache.NewObjectName(secret.Namespace, name)
}

func byKey[T object](informer cache.TypedSharedIndexInformer[T], key string) []T {
	items, err := informer.GetTypedIndexer().ByTypedIndex(index, key)
	if err != nil {
		panic(err) // Only a missing index fails. Going on would read as "nobody holds this".
	}
	return items
}

func (c *Caches) userKeys(user *adminv1.User) ([]string, error) {
	keys := c.grantKeys(user.Namespace, user.Spec.Grants...)
	if user.Spec.IsAdmin {
		keys = append(keys, c.grantKeys(user.Namespace, access.AdminGrant())...)
	}
	for _, membership := range user.Spec.Groups {
		keys = append(keys, memberKey(user.Namespace, membership.Name))
	}
	return keys, nil
}

func (c *Caches) groupKeys(group *adminv1.Group) ([]string, error) {
	return append(c.grantKeys(group.Namespace, group.Spec.Grants...), c.namingKeys(group)...), nil
}

func (c *Caches) grantKeys(home string, grants ...adminv1.Grant) []string {
	keys := make([]string, 0, 3*len(grants))
	for i := range grants {
		grant := &grants[i]
		kind, role := access.Claim{Grant: grant}.Role()
		keys = append(keys, roleKey(kind, role))
		at := func(place string) { keys = append(keys, targetKey(kind, role, place), placeKey(place)) }
		switch {
		case home != c.Directory:
			// A tenant's grants, however many and wide, never weigh on another namespace's syncs.
			at(home)
		case grant.ClusterWide:
			keys = append(keys, targetKey(kind, role, ""))
		default:
			if access.HasPattern(grant) {
				at(anyPlace)
			}
			for _, entry := range grant.Namespaces {
				if !access.IsGlob(entry) {
					at(entry)
				}
			}
		}
	}
	return keys
}

func roleKeys(role *rbacv1.Role) ([]string, error) { return []string{role.Name}, nil }

func bindingKeys(binding *rbacv1.RoleBinding) ([]string, error) {
	if isRosters(binding) {
		return []string{targetKey(binding.RoleRef.Kind, binding.RoleRef.Name, binding.Namespace)}, nil
	}
	var keys []string
	for _, subject := range binding.Subjects {
		if home := access.SubjectOf(subject, binding.Namespace).Namespace; home != "" {
			keys = append(keys, accountsKey(home))
		}
	}
	return keys, nil
}

func clusterBindingKeys(binding *rbacv1.ClusterRoleBinding) ([]string, error) {
	return bindingKeys((*rbacv1.RoleBinding)(binding))
}

func secretKeys(secret *corev1.Secret) ([]string, error) {
	return []string{UserOfSecret(secret).String()}, nil
}
