// Package status writes the status of Users and Groups. It is a loop of its own so that it can wait
// while access is being taken away or given. Nothing reads status to decide access.
package status

import (
	"cmp"
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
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
	// memberCountDelay lets a burst of joins cost one count and one write.
	memberCountDelay = 500 * time.Millisecond
)

// Sources are the loops whose work status describes.
type Sources struct {
	Caches      *caches.Caches
	Ledger      *ledger.Ledger
	Bindings    *bindings.Controller
	Credentials *secrets.Controller
}

// Controller writes status.
type Controller struct {
	Sources
	client        adminclient.AdminV1Interface
	recorder      record.EventRecorder
	clock         clock.WithTicker
	users, groups *queue.Queue[cache.ObjectName]
	accountsIdle  func() <-chan struct{}

	mu sync.Mutex
	// accountFailures say why a User's ServiceAccount could not be written.
	accountFailures map[cache.ObjectName]error
	// superseded is the resourceVersion of a cached User whose status this loop has since replaced.
	superseded map[cache.ObjectName]string
	// unsettled are Users that may be waiting on a namespace that only a glob or selector picks.
	unsettled sets.Set[cache.ObjectName]
}

// New returns a Controller with its handlers registered. The caches must be full.
func New(client adminclient.AdminV1Interface, sources Sources, recorder record.EventRecorder, clock clock.WithTicker) *Controller {
	newQueue := func(name string) *queue.Queue[cache.ObjectName] {
		return queue.New(queue.Config[cache.ObjectName]{Name: name, Clock: clock, Namespace: queue.NamespaceOf})
	}
	c := &Controller{
		Sources: sources, client: client, recorder: recorder, clock: clock,
		users: newQueue("user-status"), groups: newQueue("group-status"),
		accountFailures: map[cache.ObjectName]error{}, superseded: map[cache.ObjectName]string{}, unsettled: sets.New[cache.ObjectName](),
	}
	c.Ledger.OnChange(c.users.Add)
	c.Bindings.OnChange(c.users.Add)
	c.Credentials.OnChange(c.users.Add)
	caches.Watch(c.Caches, c.Caches.Users, c.userChanged)
	caches.Watch(c.Caches, c.Caches.Groups, c.groupChanged)
	c.Caches.WatchRoles(func(role access.Target) { c.enqueueHolders(c.Caches.NameRole(role.Kind, role.Role)) })
	c.Caches.WatchNamespaces(c.namespaceChanged)
	return c
}

// Run writes status until ctx ends, and returns when its workers have. accountsIdle signals that the
// User loop has nothing to do.
func (c *Controller) Run(ctx context.Context, workers int, accountsIdle func() <-chan struct{}) {
	c.accountsIdle = accountsIdle
	var group sync.WaitGroup
	group.Go(func() { c.groups.Run(ctx, max(1, workers/4), c.syncGroup) })
	c.users.Run(ctx, workers, c.syncUser)
	group.Wait()
}

// AccountSynced tells the loop how the User loop's last sync of a name went.
func (c *Controller) AccountSynced(name cache.ObjectName, err error) {
	c.mu.Lock()
	_, failed := c.accountFailures[name]
	if err == nil {
		delete(c.accountFailures, name)
	} else if !queue.Stale(err) {
		c.accountFailures[name], failed = err, true
	}
	c.mu.Unlock()
	if failed {
		c.users.Add(name)
	}
}

func (c *Controller) userChanged(before, after *adminv1.User) {
	c.users.Add(cache.MetaObjectToName(cmp.Or(after, before)))
	if !caches.SpecChanged(before, after) {
		return
	}
	for _, user := range []*adminv1.User{before, after} {
		if user != nil {
			for _, membership := range user.Spec.Groups {
				c.groups.AddAfter(cache.NewObjectName(user.Namespace, membership.Name), memberCountDelay)
			}
		}
	}
}

func (c *Controller) groupChanged(before, after *adminv1.Group) {
	group := cmp.Or(after, before)
	c.groups.Add(cache.MetaObjectToName(group))
	if caches.SpecChanged(before, after) {
		c.enqueueHolders(caches.Holders{Groups: []*adminv1.Group{group}})
	}
}

func (c *Controller) namespaceChanged(namespace string) {
	c.enqueueHolders(c.Caches.NameNamespace(namespace))
	c.mu.Lock()
	unsettled := c.unsettled.UnsortedList()
	c.mu.Unlock()
	for _, name := range unsettled {
		c.users.Add(name)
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
	queue.Yield(ctx, longestYield, c.accountsIdle, c.Bindings.EditsIdle, c.Bindings.Queue.Idle)
}
