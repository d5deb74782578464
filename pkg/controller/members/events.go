package members

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// deletionsKept is how many deletions a status lists. A command waits only for one that it has just made.
const deletionsKept = 128

// Each handler first tells the links, which list the name as pending, and only then notes the event as seen.
// So a status never shows a change as seen, and nothing pending, before the change is carried out.

// UserChanged handles a User's event.
func (c *Controller) UserChanged(before, after *adminv1.User) {
	user := cmp.Or(after, before)
	if user.Namespace != c.caches.Directory {
		return
	}
	if caches.SpecChanged(before, after) {
		c.EnqueueUser(cache.MetaObjectToName(user))
	}
	c.seen.users.handled(user, after == nil)
	c.saw(gone(before, after))
}

// EnqueueUser has a User's copies looked at again.
func (c *Controller) EnqueueUser(name cache.ObjectName) {
	for _, l := range c.allLinks() {
		l.enqueue(key{kindUser, name.Name})
	}
}

// GroupChanged handles a Group's event.
func (c *Controller) GroupChanged(before, after *adminv1.Group) {
	group := cmp.Or(after, before)
	if group.Namespace != c.caches.Directory {
		return
	}
	if links := c.allLinks(); len(links) > 0 && caches.SpecChanged(before, after) {
		keys := append(c.concerned(before), c.concerned(after)...)
		for _, l := range links {
			l.enqueue(keys...)
		}
	}
	c.seen.groups.handled(group, after == nil)
	c.saw(gone(before, after))
}

// concerned returns the copies that may rest on a Group: its own, its members', and those of all who may ask for it.
func (c *Controller) concerned(group *adminv1.Group) []key {
	if group == nil || len(group.Spec.RemoteGrants) == 0 && len(c.caches.Naming(group)) == 0 {
		return nil
	}
	users := c.caches.Members(group)
	for _, name := range access.NamedGroups(group) {
		if named := caches.Get(c.caches.Groups, cache.NewObjectName(group.Namespace, name)); named != nil {
			users = append(users, c.caches.Members(named)...)
		}
	}
	keys := []key{{kindGroup, group.Name}}
	for _, user := range users {
		keys = append(keys, key{kindUser, user.Name})
	}
	return keys
}

// DecisionChanged handles a decision's event.
func (c *Controller) DecisionChanged(before, after *adminv1.AccessDecision) {
	decision := cmp.Or(after, before)
	if r := c.caches.Request(decision.Spec.RequestUID); r.AccessRequest != nil {
		c.EnqueueUser(cache.NewObjectName(r.Namespace, r.Spec.User))
	}
	c.seen.decisions.handled(decision, after == nil)
	c.saw("")
}

// ServiceAccountChanged handles a ServiceAccount's event.
func (c *Controller) ServiceAccountChanged(before, after *corev1.ServiceAccount) {
	if sa := cmp.Or(after, before); sa.Namespace == c.caches.Directory && (account.Owner(sa) != "" || before != nil && account.Owner(before) != "") {
		c.EnqueueUser(cache.MetaObjectToName(sa))
		c.sawDeleted(cache.MetaObjectToName(sa), gone(before, after))
	}
}

func (c *Controller) sessionChanged(before, after *corev1.Secret) {
	s := session.FromSecret(before)
	if s == nil || s.Namespace != c.caches.Directory || gone(before, after) == "" {
		return
	}
	for _, l := range c.allLinks() {
		// The login service makes the copies, so there may be one that the link has not seen.
		if l.mirror.get(key{kindUser, s.User}).isCopy() || l.mirror.get(key{kindSession, s.ID}).isCopy() {
			l.enqueueFor(s.User, key{kindSession, s.ID})
		}
	}
	c.sawDeleted(cache.NewObjectName(s.Namespace, s.User), before.UID)
}

// sawDeleted passes over what goes with a suspension, which is confirmed by the User's version. A mass of those
// would push other deletions off the list.
func (c *Controller) sawDeleted(name cache.ObjectName, uid types.UID) {
	if user := c.caches.User(name); uid != "" && user != nil && access.Inactive(user, c.clock.Now()) == "" {
		c.saw(uid)
	}
}

// saw has each member's status written, and notes a deletion unless that is "".
func (c *Controller) saw(deleted types.UID) {
	c.mu.Lock()
	if deleted != "" && len(c.links) > 0 {
		c.deleted = append(c.deleted[max(0, len(c.deleted)+1-deletionsKept):], deleted)
	}
	c.mu.Unlock()
	for _, l := range c.allLinks() {
		l.changed()
	}
}

func (c *Controller) seenChanges() (seen adminv1.SeenChanges) {
	seen.Users, seen.UserCount = c.seen.users.reached(inDirectory(c.caches.Users, c.caches.Directory))
	seen.Groups, seen.GroupCount = c.seen.groups.reached(inDirectory(c.caches.Groups, c.caches.Directory))
	seen.Decisions, _ = c.seen.decisions.reached(inDirectory(c.caches.Decisions, c.caches.Directory))
	c.mu.Lock()
	defer c.mu.Unlock()
	seen.Deleted = slices.Clone(c.deleted)
	return seen
}

// InstallationChanged handles a change to the admission policy or the User CRD.
func (c *Controller) InstallationChanged() {
	for _, l := range c.allLinks() {
		l.enqueueAll()
		l.changed()
	}
}
