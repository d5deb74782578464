// Package requests is the loop for AccessRequests. It checks what the admission policy cannot, writes down the ends
// that nobody decided, reports, and keeps the Roles that let people ask and approve. It binds nobody: to the bindings
// loop, a verified request is one more membership.
package requests

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/notify"
	"github.com/kuberoster/roster/pkg/controller/queue"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/request"
)

// key is a request. Authors take turns, so one's flood delays nobody else.
type key struct {
	author string
	uid    types.UID
}

func (k key) String() string { return string(k.uid) }

func keyOf(r *adminv1.AccessRequest) key { return key{r.Spec.Author, r.UID} }

// Controller syncs requests.
type Controller struct {
	// Changed is called when what a User holds by request for a Group may have changed.
	Changed func(user, group cache.ObjectName)
	// Post, if set, is given the messages for the chat. It must not block.
	Post func(notify.Message)
	// TokenLag is how long a token may go on working after its session has gone.
	TokenLag time.Duration

	kube     kubernetes.Interface
	client   adminclient.AdminV1Interface
	caches   *caches.Caches
	bindings *bindings.Controller
	clock    clock.WithTicker
	queue    *queue.Queue[key]
	roles    *queue.Queue[string]

	username atomic.Pointer[string]
	// unfinished are the requests that were not final when the loop started, so their access may have lasted until then.
	started    time.Time
	unfinished map[types.UID]bool

	mu sync.Mutex

	policy policyVersion
	// open is what the loop remembers of each request, until its final status is stored.
	open map[types.UID]*memory
	// deleted are the requests that it saw go, until their decisions have gone too.
	deleted map[types.UID]bool
	bots    map[string]botSessions
}

// memory is guarded by Controller.mu, as far as handlers read it: that is holder and admitted.
type memory struct {
	key    key
	holder string
	// admitted is set once the caches are known to be no older than the request. From then on, an obstacle in
	// any version of its User or Group is real, and ends it.
	admitted bool
	// accepted are the authors whose approval has been judged, and counts.
	accepted []string
	// superseded is the resourceVersion of a cached request that the loop has since written to.
	superseded string
	// recorded is set once the loop's own decision is stored.
	recorded bool
	// announced is the status that the log and the chat last heard of.
	announced adminv1.AccessRequestStatus
	// unsettled is since when the bindings have differed from the request, or zero.
	unsettled time.Time
}

// New returns a Controller with nothing queued. The caches must be full.
func New(clients caches.Clients, c *caches.Caches, b *bindings.Controller, clock clock.WithTicker) *Controller {
	controller := &Controller{
		kube: clients.Kube, client: clients.Roster.AdminV1(), caches: c, bindings: b, clock: clock,
		open: map[types.UID]*memory{}, deleted: map[types.UID]bool{}, bots: map[string]botSessions{},
	}
	controller.started, controller.unfinished = clock.Now(), map[types.UID]bool{}
	for _, r := range caches.List(c.Requests) {
		if !r.Status.Phase.Final() {
			controller.unfinished[r.UID] = true
		}
	}
	controller.policy = policyAtStart(c, controller.started)
	controller.queue = queue.New(queue.Config[key]{Name: "requests", Clock: clock, Namespace: func(k key) string { return k.author }, Removal: controller.endWaits})
	controller.roles = queue.New(queue.Config[string]{Name: "request-roles", Clock: clock})
	return controller
}

// endWaits reports whether a request that gave access has an end that is not yet written down. Until it is, a
// restart would forget it.
func (c *Controller) endWaits(k key) bool {
	if c.caches.Ending(k.uid) == "" {
		return false
	}
	r := c.caches.Request(k.uid)
	return r.AccessRequest != nil && r.Verified()
}

// Run works until ctx ends, and returns when its workers have.
func (c *Controller) Run(ctx context.Context, workers int) {
	var running sync.WaitGroup
	running.Go(func() { c.roles.Run(ctx, queue.Shares, c.syncRoles) })
	c.queue.Run(ctx, workers, c.sync)
	running.Wait()
}

// RequestChanged handles a request's event.
func (c *Controller) RequestChanged(before, after *adminv1.AccessRequest) {
	switch {
	case before == nil:
	case after == nil || after.UID != before.UID:
		c.mu.Lock()
		c.deleted[before.UID] = true
		c.mu.Unlock()
	case access.Request{AccessRequest: before}.Marked() && !access.Request{AccessRequest: after}.Marked():
		c.caches.SetEnding(after.UID, "it was over, and then its label was removed")
	}
	for _, r := range []*adminv1.AccessRequest{before, after} {
		if r != nil {
			c.touch(r)
		}
	}
}

// DecisionChanged handles a decision's event.
func (c *Controller) DecisionChanged(before, after *adminv1.AccessDecision) {
	for _, d := range []*adminv1.AccessDecision{before, after} {
		if d == nil {
			continue
		}
		if r := c.caches.Request(d.Spec.RequestUID); r.AccessRequest != nil {
			// An end counts from when it is seen, whatever becomes of the decision before the request is labelled.
			if r.Decisions = append(r.Decisions, d); d.Spec.Verdict != adminv1.Approve && !r.Marked() && r.State(c.clock.Now()).EndedBy != nil {
				c.caches.SetEnding(r.UID, "it was over, and then that decision was deleted")
			}
			c.touch(r.AccessRequest)
		} else {
			c.queue.Add(key{d.Spec.Author, d.Spec.RequestUID})
		}
	}
}

func (c *Controller) touch(r *adminv1.AccessRequest) {
	// Most requests are only kept, or give nothing yet. The status alone cannot say so: no policy guards it.
	if r := (access.Request{AccessRequest: r}); r.Verified() && (!r.Marked() || !r.Status.Phase.Final()) {
		c.Changed(cache.NewObjectName(r.Namespace, r.Spec.User), cache.NewObjectName(r.Namespace, r.Spec.Group))
	}
	c.queue.Add(keyOf(r))
}

// The handlers below judge the very version that their event carries. A sync would see only the latest, and so miss
// that the holder left the Group and came back.

// UserChanged handles a User's event.
func (c *Controller) UserChanged(before, after *adminv1.User) {
	user := cmp.Or(after, before)
	if user.Namespace != c.caches.Directory || !caches.SpecChanged(before, after) {
		return
	}
	for _, r := range c.caches.RequestsOf(user.Name) {
		// In the earlier version, a membership may have run out just now.
		if before != nil {
			c.judge(c.caches.Policy(), r, before)
		}
		c.judge(c.caches.Policy(), r, after)
	}
}

// GroupChanged handles a Group's event.
func (c *Controller) GroupChanged(before, after *adminv1.Group) {
	group := cmp.Or(after, before)
	if group.Namespace != c.caches.Directory || !caches.SpecChanged(before, after) {
		return
	}
	if c.caches.Policy().Requestable(before) != nil || c.caches.Policy().Requestable(after) != nil {
		c.roles.Add(group.Name)
	}
	if before != nil && after != nil && before.UID != after.UID {
		after = nil // It was gone in between.
	}
	policy := c.caches.Policy()
	policy.Cluster = withGroup{policy.Cluster, group.Name, after}
	for _, affected := range append(c.caches.Naming(group), group) {
		for _, r := range c.caches.RequestsFor(affected.Name) {
			c.judge(policy, r, c.holderOf(r))
		}
	}
}

// withGroup is a Cluster with another version of one of the directory's Groups.
type withGroup struct {
	access.Cluster
	name  string
	group *adminv1.Group
}

func (w withGroup) Group(namespace, name string) *adminv1.Group {
	if name == w.name {
		return w.group
	}
	return w.Cluster.Group(namespace, name)
}

func (c *Controller) holderOf(r access.Request) *adminv1.User {
	return c.caches.User(cache.NewObjectName(r.Namespace, r.Spec.User))
}

func (c *Controller) judge(policy access.Policy, r access.Request, user *adminv1.User) {
	c.mu.Lock()
	m := c.open[r.UID]
	admitted := r.Verified() || m != nil && m.admitted // After a restart, an event may come before the first sync.
	c.mu.Unlock()
	if now := c.clock.Now(); admitted && r.State(now).Phase.Open() {
		sa := c.caches.ServiceAccount(cache.NewObjectName(r.Namespace, r.Spec.User))
		if obstacle, _ := policy.Obstacle(r, user, request.AccountUID(user, sa), now); obstacle != "" {
			c.caches.SetEnding(r.UID, obstacle)
		}
	}
	c.touch(r.AccessRequest)
}

// ServiceAccountChanged handles a ServiceAccount's event. One that has gone never returns, so the sync can judge.
func (c *Controller) ServiceAccountChanged(before, after *corev1.ServiceAccount) {
	if before != nil && caches.SpecChanged(before, after) {
		c.EnqueueHolder(cache.MetaObjectToName(before))
	}
}

// EnqueueHolder has a User's requests looked at again.
func (c *Controller) EnqueueHolder(user cache.ObjectName) {
	if user.Namespace == c.caches.Directory {
		c.enqueueOpen(func(m *memory) bool { return m.holder == user.Name })
	}
}

// EnqueueAll has every open request looked at again.
func (c *Controller) EnqueueAll() { c.enqueueOpen(func(*memory) bool { return true }) }

func (c *Controller) enqueueOpen(wanted func(*memory) bool) {
	var keys []key
	c.mu.Lock()
	for _, m := range c.open {
		if wanted(m) {
			keys = append(keys, m.key)
		}
	}
	c.mu.Unlock()
	for _, k := range keys {
		c.queue.Add(k)
	}
}

// InstallationChanged handles a change to the admission policy.
func (c *Controller) InstallationChanged() {
	c.currentPolicy(c.caches.View())
	for _, group := range caches.List(c.caches.Groups) {
		if c.caches.Policy().Requestable(group) != nil {
			c.roles.Add(group.Name)
		}
	}
	c.EnqueueAll()
}

// RoleChanged handles any event of a Role.
func (c *Controller) RoleChanged(role *rbacv1.Role) {
	if _, group := c.caches.Policy().RightOf(access.Target{Namespace: role.Namespace, Kind: access.KindRole, Role: role.Name}); group != "" {
		c.roles.Add(group)
	}
}
