// Package status writes the status of Users and Groups. It is a loop of its own so that it can wait
// while access is being taken away or given. Nothing reads status to decide access.
package status

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/controller/secrets"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
)

const (
	// longestYield bounds how long one write waits for the other loops.
	longestYield = time.Second
	// recheck is how soon a User who waits on another loop is looked at again, should that loop fail or hang.
	recheck = time.Second
	// longestRemoval is how long a removal may be under way before status says so.
	longestRemoval = 2 * time.Second
	// memberCountDelay lets a burst of joins cost one count and one write.
	memberCountDelay = 500 * time.Millisecond
)

// Sources are the loops whose work status describes.
type Sources struct {
	Caches *caches.Caches
	// Accounts is the User loop's queue.
	Accounts *queue.Queue[cache.ObjectName]
	Ledger   *ledger.Ledger
	Bindings *bindings.Controller
	Secrets  *secrets.Controller
}

// Controller writes status.
type Controller struct {
	Sources
	client        adminclient.AdminV1Interface
	recorder      record.EventRecorder
	clock         clock.WithTicker
	users, groups *queue.Queue[cache.ObjectName]

	// superseded is the resourceVersion of a cached User whose status this loop has since replaced.
	superseded sync.Map
	// leftSince says, by UID, since when a User or Group has been seen with access that should be gone.
	leftSince *utilcache.Expiring
	ended     endedSessions
}

// New returns a Controller with nothing queued.
func New(client adminclient.AdminV1Interface, sources Sources, recorder record.EventRecorder, clock clock.WithTicker) *Controller {
	newQueue := func(name string) *queue.Queue[cache.ObjectName] {
		return queue.New(queue.Config[cache.ObjectName]{Name: name, Clock: clock, Namespace: queue.NamespaceOf})
	}
	return &Controller{
		Sources: sources, client: client, recorder: recorder, clock: clock,
		users: newQueue("user-status"), groups: newQueue("group-status"), leftSince: utilcache.NewExpiringWithClock(clock),
	}
}

// Run writes status until ctx ends, and returns when its workers have.
func (c *Controller) Run(ctx context.Context, workers int) {
	var group sync.WaitGroup
	group.Go(func() { c.groups.Run(ctx, max(queue.Shares, workers/4), c.syncGroup) })
	c.users.Run(ctx, workers, c.syncUser)
	group.Wait()
}

// EnqueueUser has a User's status looked at again.
func (c *Controller) EnqueueUser(name cache.ObjectName) { c.users.Add(name) }

// EnqueueGroup has a Group's members counted again.
func (c *Controller) EnqueueGroup(name cache.ObjectName) { c.groups.AddAfter(name, memberCountDelay) }

// RoleChanged handles a role that appears or goes.
func (c *Controller) RoleChanged(role access.Target) {
	c.enqueueHolders(c.Caches.NameRole(role.Kind, role.Role))
}

// UserChanged handles a User's event.
func (c *Controller) UserChanged(before, after *adminv1.User) {
	c.users.Add(cache.MetaObjectToName(cmp.Or(after, before)))
	// To look at a Group is to look at all its members, so an edit that leaves the memberships alone spares it.
	if !caches.SpecChanged(before, after) || maps.EqualFunc(memberships(before), memberships(after), time.Time.Equal) {
		return
	}
	for _, user := range []*adminv1.User{before, after} {
		if user != nil {
			c.enqueueGroupsOf(user)
		}
	}
}

// memberships includes those that have run out, which a count may still have.
func memberships(user *adminv1.User) map[string]time.Time {
	if user == nil {
		return nil
	}
	return maps.Collect(access.Memberships(user, time.Time{}))
}

func (c *Controller) enqueueGroupsOf(user *adminv1.User) {
	for _, membership := range user.Spec.Groups {
		c.EnqueueGroup(cache.NewObjectName(user.Namespace, membership.Name))
	}
}

// GroupChanged handles a Group's event.
func (c *Controller) GroupChanged(before, after *adminv1.Group) {
	group := cmp.Or(after, before)
	c.groups.Add(cache.MetaObjectToName(group))
	if caches.SpecChanged(before, after) {
		c.enqueueHolders(caches.Holders{Groups: []*adminv1.Group{group}})
		for _, naming := range c.Caches.Naming(group) {
			c.EnqueueGroup(cache.MetaObjectToName(naming))
		}
	}
}

// NamespaceChanged handles a namespace that appears, goes or changes its labels.
func (c *Controller) NamespaceChanged(namespace string) {
	c.enqueueHolders(c.Caches.NameNamespace(namespace))
	// The bindings loop reports on Users, and so on their Groups. External subjects have nobody to do that.
	for _, group := range c.Caches.MayReach(namespace).Groups {
		if len(group.Spec.ExternalSubjects) > 0 {
			c.EnqueueGroup(cache.MetaObjectToName(group))
		}
	}
}

func (c *Controller) enqueueHolders(holders caches.Holders) {
	for _, group := range holders.Groups {
		c.groups.Add(cache.MetaObjectToName(group))
		holders.Users = append(holders.Users, c.Caches.Members(group)...)
	}
	for _, user := range holders.Users {
		c.users.Add(cache.MetaObjectToName(user))
	}
}

func (c *Controller) yield(ctx context.Context) {
	queue.Yield(ctx, longestYield, c.Accounts.Idle, c.Bindings.Users.Idle, c.Bindings.Queue.Idle)
}
