// Package bindings turns grants into RBAC.
//
// Bindings are packed, as EndpointSlices are: the loop is keyed by target (a role in a place) and keeps
// all who hold it in a few shared bindings. A subject never moves from one to another, so one person's
// change never interrupts another's access.
package bindings

import (
	"context"
	"sync"
	"time"
	"unique"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// Controller keeps Roster's RoleBindings and ClusterRoleBindings.
type Controller struct {
	Index *Index
	// Changed is told of each User whose part of the Index changes.
	Changed func(cache.ObjectName)
	// Audited is told of each line of the audit log. It must not block.
	Audited func(Change)
	Queue   *queue.Queue[access.Target]
	// Users holds changed Users until a worker finds their targets. One User can reach thousands, and in
	// the event handler, which all namespaces share, a tenant's edits would hold up everyone's revocations.
	Users *queue.Queue[cache.ObjectName]

	client   client
	caches   *caches.Caches
	ledger   *ledger.Ledger
	recorder record.EventRecorder
	clock    clock.WithTicker
	arrivals arrivals

	// mu is taken inside the queue's lock, so nothing is queued while it is held.
	mu sync.RWMutex
	// targets is by namespace first.
	targets map[string]map[access.Target]*state
}

// state is what the handlers and a target's syncs tell each other. It needs Controller.mu.
type state struct {
	todo
	syncing bool
	// nextExpiry is the earliest end of any holder's access.
	nextExpiry time.Time
	memory     *memory
}

// todo says where the next sync has to look, so that one grant costs the same among any number of Users.
type todo struct {
	users    sets.Set[cache.ObjectName]
	everyone bool
	removal  bool
}

// memory is what one sync of a target leaves for the next. The queue runs one at a time, so it needs no lock.
type memory struct {
	// bindings are those that the Index shows.
	bindings []*rbacv1.RoleBinding
	// written are the loop's own writes, until the cache has caught up with them.
	written map[string]write
	// sent are the additions that have had no answer, and may have been stored all the same.
	sent map[rbacv1.Subject]access.Claim
}

// New returns a Controller with every bound target queued. The caches must be full.
func New(rbac rbacclient.RbacV1Interface, c *caches.Caches, l *ledger.Ledger, recorder record.EventRecorder, clock clock.WithTicker) *Controller {
	controller := &Controller{
		client: client{rbac}, caches: c, ledger: l, Index: &Index{bySubject: map[rbacv1.Subject][]entry{}}, recorder: recorder, clock: clock,
		arrivals: arrivals{wake: make(chan struct{}, 1)}, targets: map[string]map[access.Target]*state{},
	}
	controller.Queue = queue.New(queue.Config[access.Target]{
		Name: "bindings", Clock: clock, Removal: controller.removalWaits,
		Namespace: func(target access.Target) string { return target.Namespace },
	})
	controller.Users = queue.New(queue.Config[cache.ObjectName]{Name: "user-targets", Clock: clock, Namespace: queue.NamespaceOf})
	for _, binding := range c.AllBindings() {
		target := caches.TargetOf(binding)
		controller.edit(target, func(s *state) { s.memory.bindings = append(s.memory.bindings, binding) })
	}
	for _, target := range controller.known() {
		controller.Index.replace(unique.Make(target), nil, byName(controller.targets[target.Namespace][target].memory.bindings))
		controller.enqueue(target, false)
	}
	return controller
}

// Run syncs targets until ctx ends, and returns when its workers have. accountsIdle signals that no
// more ServiceAccounts are about to be made.
func (c *Controller) Run(ctx context.Context, workers int, accountsIdle func() <-chan struct{}) {
	var running sync.WaitGroup
	running.Go(func() { c.arrivals.run(ctx, accountsIdle, c.enqueueUsers) })
	running.Go(func() {
		c.Users.Run(ctx, max(queue.Shares, workers/16), func(_ context.Context, name cache.ObjectName) error { c.enqueueUsers(name); return nil })
	})
	c.Queue.Run(ctx, workers, c.sync)
	running.Wait()
}

func (c *Controller) removalWaits(target access.Target) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s := c.targets[target.Namespace][target]
	return s != nil && (s.removal || s.expired(c.clock.Now()))
}

func (c *Controller) isSyncing(target access.Target) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s := c.targets[target.Namespace][target]
	return s != nil && s.syncing
}

func (s *state) expired(now time.Time) bool {
	return !s.nextExpiry.IsZero() && !now.Before(s.nextExpiry)
}

// edit changes a target's state under the lock.
func (c *Controller) edit(target access.Target, change func(*state)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.targets[target.Namespace][target]
	if s == nil {
		s = &state{memory: &memory{written: map[string]write{}}}
		if c.targets[target.Namespace] == nil {
			c.targets[target.Namespace] = map[access.Target]*state{}
		}
		c.targets[target.Namespace][target] = s
	}
	change(s)
}

func (t *todo) addUser(name cache.ObjectName) {
	if t.users == nil {
		t.users = sets.New[cache.ObjectName]()
	}
	t.users.Insert(name)
}
