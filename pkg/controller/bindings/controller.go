// Package bindings turns grants into RBAC.
//
// Bindings are packed, as EndpointSlices are: the loop is keyed by target (a role in a place) and keeps
// all who hold it in a few shared bindings. A subject never moves from one to another, so one person's
// change never interrupts another's access.
package bindings

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// ErrWithheld means that the admission policy is not there to vouch for the grants.
var ErrWithheld = errors.New("no access is added until make install is run again")

// Controller keeps Roster's RoleBindings and ClusterRoleBindings.
type Controller struct {
	// Queue is keyed by target.
	Queue *queue.Queue[access.Target]

	client   client
	caches   *caches.Caches
	ledger   *ledger.Ledger
	recorder record.EventRecorder
	clock    clock.WithTicker
	arrivals arrivals
	edits    edits

	// mu is taken inside the queue's lock, so nothing is queued while it is held.
	mu sync.RWMutex
	// targets is by namespace first.
	targets  map[string]map[access.Target]*state
	onChange func(cache.ObjectName)
}

// state is what the loop remembers of a target between syncs. It only saves work: a sync that finds
// the bindings other than it left them starts from nothing.
type state struct {
	todo
	// bound says which binding has each subject, and versions which bindings that was read from.
	bound    map[rbacv1.Subject]string
	versions map[string]string
	// written are this loop's own writes, until the cache has caught up with them.
	written map[string]write
	// sent are the additions that have had no answer, and may have been stored all the same.
	sent map[rbacv1.Subject]access.Claim
	// nextExpiry is the earliest end of any holder's claim.
	nextExpiry time.Time
	// failure is why the last additions failed or were withheld.
	failure error
	syncing bool
}

// todo says where the next sync has to look, so that one grant costs the same among any number of Users.
type todo struct {
	users    sets.Set[cache.ObjectName]
	everyone bool
	removal  bool
}

// New returns a Controller with its handlers registered. The caches must be full.
func New(rbac rbacclient.RbacV1Interface, c *caches.Caches, l *ledger.Ledger, recorder record.EventRecorder, clock clock.WithTicker) *Controller {
	controller := &Controller{
		client: client{rbac}, caches: c, ledger: l, recorder: recorder, clock: clock,
		arrivals: arrivals{wake: make(chan struct{}, 1)}, targets: map[string]map[access.Target]*state{}, onChange: func(cache.ObjectName) {},
	}
	controller.Queue = queue.New(queue.Config[access.Target]{
		Name: "bindings", Clock: clock, Removal: controller.removalWaits,
		Namespace: func(target access.Target) string { return target.Namespace },
	})
	controller.edits.queue = queue.New(queue.Config[cache.ObjectName]{Name: "user-targets", Clock: clock, Namespace: queue.NamespaceOf})
	controller.edits.waiting = map[cache.ObjectName]*adminv1.User{}
	controller.watch()
	l.HoldWhile(controller.Lists)
	return controller
}

// OnChange calls changed whenever the answer of Bound may have changed for a User. Call it before Run.
func (c *Controller) OnChange(changed func(cache.ObjectName)) { c.onChange = changed }

// Run syncs targets until ctx ends, and returns when its workers have. accountsIdle signals that no
// more ServiceAccounts are about to be made.
func (c *Controller) Run(ctx context.Context, workers int, accountsIdle func() <-chan struct{}) {
	var group sync.WaitGroup
	group.Go(func() { c.arrivals.run(ctx, accountsIdle, c.enqueueUsers) })
	group.Go(func() { c.edits.queue.Run(ctx, max(2, workers/4), c.syncEdits) })
	c.Queue.Run(ctx, workers, c.sync)
	group.Wait()
}

// EditsIdle signals that every change to a User has reached Queue.
func (c *Controller) EditsIdle() <-chan struct{} { return c.edits.queue.Idle() }

// Bound reports whether a User is a subject of the target's bindings and, if not, why the last attempt
// to add to them failed.
func (c *Controller) Bound(user cache.ObjectName, target access.Target) (bool, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s := c.targets[target.Namespace][target]
	if s == nil {
		return false, nil
	}
	if _, bound := s.bound[subjectOf(user)]; bound {
		return true, nil
	}
	return false, s.failure
}

// Lists reports whether any of Roster's bindings has a ServiceAccount of the name as a subject.
func (c *Controller) Lists(name cache.ObjectName) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	subject := subjectOf(name)
	has := func(binding *rbacv1.RoleBinding) bool { return slices.Contains(binding.Subjects, subject) }
	for _, targets := range c.targets {
		for target, s := range targets {
			neverSynced := s.versions == nil
			if _, bound := s.bound[subject]; bound || (neverSynced && slices.ContainsFunc(c.caches.Bindings(target), has)) {
				return true
			}
		}
	}
	return false
}

func (c *Controller) removalWaits(target access.Target) bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s := c.targets[target.Namespace][target]
	return s != nil && (s.removal || s.expired(c.clock.Now()))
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
		s = &state{}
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

func subjectOf(user cache.ObjectName) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: user.Namespace, Name: user.Name}
}

func userOf(subject rbacv1.Subject) (cache.ObjectName, bool) {
	return cache.NewObjectName(subject.Namespace, subject.Name), subject.Kind == rbacv1.ServiceAccountKind
}
