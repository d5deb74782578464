package caches

import (
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	admininformers "github.com/kuberoster/roster/pkg/generated/informers/externalversions/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/request"
)

// The keys of requests. One that is marked as over has only the first, so those that are merely kept cost no sync anything.
func uidKey(uid types.UID) string  { return "uid/" + string(uid) }
func holderKey(user string) string { return "holder/" + user }
func askedKey(group string) string { return "asked/" + group }

// namingKey finds the Groups whose spec.requests names a Group.
func namingKey(group string) string { return "naming/" + group }

func (c *Caches) addRequests(clients Clients) {
	directory, everything := c.Directory, selecting("", "")
	c.Requests = add(c, admininformers.NewTypedFilteredAccessRequestInformer(clients.Roster, directory, 0, admininformers.AccessRequestIndexers{index: requestKeys}, everything),
		func(r *adminv1.AccessRequest) {
			r.TypeMeta, r.ObjectMeta = metav1.TypeMeta{}, recordMeta(&r.ObjectMeta, adminv1.LabelVerified, adminv1.LabelEnded)
			share(&r.Spec.Author, &r.Spec.Group, (*string)(&r.Spec.GroupUID))
		})
	c.Decisions = add(c, admininformers.NewTypedFilteredAccessDecisionInformer(clients.Roster, directory, 0, admininformers.AccessDecisionIndexers{index: decisionKeys}, everything),
		func(d *adminv1.AccessDecision) {
			d.TypeMeta, d.ObjectMeta = metav1.TypeMeta{}, recordMeta(&d.ObjectMeta)
			share(&d.Spec.Author, &d.Spec.Group)
		})
}

func recordMeta(meta *metav1.ObjectMeta, labels ...string) metav1.ObjectMeta {
	trimmed := identity(meta)
	trimmed.CreationTimestamp = meta.CreationTimestamp
	if maps.DeleteFunc(meta.Labels, func(key, _ string) bool { return !slices.Contains(labels, key) }); len(meta.Labels) > 0 {
		trimmed.Labels = meta.Labels
	}
	return trimmed
}

func requestKeys(r *adminv1.AccessRequest) ([]string, error) {
	if _, over := r.Labels[adminv1.LabelEnded]; over {
		return []string{uidKey(r.UID)}, nil
	}
	return []string{uidKey(r.UID), holderKey(r.Spec.User), askedKey(r.Spec.Group)}, nil
}

func decisionKeys(d *adminv1.AccessDecision) ([]string, error) {
	return []string{uidKey(d.Spec.RequestUID)}, nil
}

func (c *Caches) namingKeys(group *adminv1.Group) (keys []string) {
	if group.Namespace == c.Directory {
		for _, name := range access.NamedGroups(group) {
			keys = append(keys, namingKey(name))
		}
	}
	return keys
}

// Request returns a request with its decisions. There may be decisions even if its AccessRequest is nil.
func (c *Caches) Request(uid types.UID) access.Request {
	r := access.Request{Decisions: byKey(c.Decisions, uidKey(uid))}
	if found := byKey(c.Requests, uidKey(uid)); len(found) > 0 {
		r.AccessRequest = found[0]
	}
	return r
}

// RequestsOf returns the requests for a User that are not marked as over.
func (c *Caches) RequestsOf(user string) []access.Request { return c.open(holderKey(user)) }

// RequestsFor returns the requests for a Group that are not marked as over.
func (c *Caches) RequestsFor(group string) []access.Request { return c.open(askedKey(group)) }

func (c *Caches) open(key string) (requests []access.Request) {
	for _, r := range byKey(c.Requests, key) {
		requests = append(requests, access.Request{AccessRequest: r, Decisions: byKey(c.Decisions, uidKey(r.UID))})
	}
	return requests
}

// Naming returns the Groups whose spec.requests names this one.
func (c *Caches) Naming(group *adminv1.Group) []*adminv1.Group {
	if group.Namespace != c.Directory {
		return nil
	}
	return requests{c}.Naming(group.Name)
}

// requesters returns the Users who have asked for a Group, and do not name it as well.
func (c *Caches) requesters(group *adminv1.Group) (users []*adminv1.User) {
	if group.Namespace != c.Directory {
		return nil
	}
	seen := map[string]bool{}
	for _, r := range byKey(c.Requests, askedKey(group.Name)) {
		user := Get(c.Users, cache.NewObjectName(r.Namespace, r.Spec.User))
		if user != nil && !seen[user.Name] && !slices.ContainsFunc(user.Spec.Groups, func(m adminv1.Membership) bool { return m.Name == group.Name }) {
			seen[user.Name], users = true, append(users, user)
		}
	}
	return users
}

// mayHaveRight returns the Users who could hold a target because it is the right to ask for or approve a Group.
func (c *Caches) mayHaveRight(target access.Target) (users []*adminv1.User) {
	if _, name := c.Policy().RightOf(target); name != "" {
		if group := Get(c.Groups, cache.NewObjectName(target.Namespace, name)); group != nil {
			for _, named := range access.NamedGroups(group) {
				users = append(users, byKey(c.Users, memberKey(target.Namespace, named))...)
			}
		}
	}
	return users
}

// trimRole leaves whole the Roles that the controller keeps, so that they can be written back.
func (c *Caches) trimRole(role *rbacv1.Role) {
	target := access.Target{Namespace: role.Namespace, Kind: access.KindRole, Role: role.Name}
	if verb, _ := (access.Policy{Directory: c.Directory}).RightOf(target); verb == "" {
		trimRole(role)
	}
	role.ManagedFields = nil
}

// requests implements access.Requests.
type requests struct{ c *Caches }

func (v requests) HeldBy(user string) []access.Request {
	return slices.DeleteFunc(v.c.RequestsOf(user), func(r access.Request) bool { return v.c.Ending(r.UID) != "" })
}

func (v requests) AccountUID(user *adminv1.User) types.UID {
	return request.AccountUID(user, v.c.ServiceAccount(cache.MetaObjectToName(user)))
}

func (v requests) Naming(group string) []*adminv1.Group { return byKey(v.c.Groups, namingKey(group)) }

// SetEnding notes why a request must end, until that is written down. From then on it gives nothing, even if the
// cause is undone. The first reason stays, and an empty one forgets the request.
func (c *Caches) SetEnding(request types.UID, reason string) {
	if reason == "" {
		c.ending.Delete(request)
	} else {
		c.ending.LoadOrStore(request, reason)
	}
}

// Ending returns the reason that SetEnding has noted, or "".
func (c *Caches) Ending(request types.UID) string {
	stored, _ := c.ending.Load(request)
	reason, _ := stored.(string)
	return reason
}
