// Package history is the controller's loop for the record of who held what. pkg/review/history has the
// format.
//
// It hears of each change as it is made, so that access which lasts for a moment is recorded too, and
// writes them in batches. Nothing waits for it. Whenever it may have missed something, as after a crash,
// it reads the record and enters how that differs from the bindings.
package history

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"sync"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/review/history"
)

const (
	// gather lets a burst of changes cost one write.
	gather = 250 * time.Millisecond
	// longestYield bounds how long a batch waits for the other loops.
	longestYield = 2 * time.Second
	// longestLoad is for reading a full record on little CPU, which can take longer than a sync may.
	longestLoad = 5 * time.Minute
	// lastWrite is how long a controller that is stopping may take over what is left.
	lastWrite = 2 * time.Second
	// These bound the memory for what cannot be written. Past them, a later comparison makes up for it.
	mostChanges = 1_000_000
	backlog     = 100_000
)

// Controller has one key, and one worker.
type Controller struct {
	caches *caches.Caches
	index  *bindings.Index
	clock  clock.WithTicker
	queue  *queue.Queue[struct{}]
	store  *store
	// recorder is nil until the record has been read.
	recorder *recorder
	// unwritten are the lines that the last recorder left.
	unwritten lines

	mu   sync.Mutex
	news news
	// snapshot is what to compare the record with, if it has to be read.
	snapshot *snapshot
}

// news is what the handlers have heard since the last sync.
type news struct {
	changes []packedChange
	edits   []*edit
	pages   []pageEvent
	// users, or everyone, may hold the same on other terms.
	users    []rbacv1.Subject
	everyone bool
	queued   bool
}

// New returns a Controller that needs Reconcile before it runs.
func New(core corev1client.CoreV1Interface, c *caches.Caches, index *bindings.Index, clock clock.WithTicker) *Controller {
	return &Controller{
		caches: c, index: index, clock: clock, store: &store{core: core},
		queue: queue.New(queue.Config[struct{}]{Name: "history", Clock: clock}),
	}
}

// Reconcile notes what is bound now, and has the stored record compared with that.
func (c *Controller) Reconcile() { c.hear(func(*news) { c.snapshot = c.takeSnapshot() }) }

func (c *Controller) hear(note func(*news)) {
	c.mu.Lock()
	if len(c.news.changes) > mostChanges || len(c.news.edits)+len(c.news.users) > backlog {
		c.news, c.snapshot = news{}, c.takeSnapshot()
	}
	note(&c.news)
	queued := c.news.queued
	c.news.queued = true
	c.mu.Unlock()
	if !queued {
		c.queue.AddAfter(struct{}{}, gather)
	}
}

// BindingChanged handles a subject that gained or lost a target.
func (c *Controller) BindingChanged(ch bindings.Change) {
	heard := packedChange{unique.Make(ch.Subject), unique.Make(ch.Target), unique.Make(ch.Cause), userOf(c.caches, ch.Subject), c.now().UnixMilli(), ch.Bound}
	c.hear(func(n *news) { n.changes = append(n.changes, heard) })
}

// UserChanged handles a User's event.
func (c *Controller) UserChanged(before, after *adminv1.User) {
	if caches.SpecChanged(before, after) {
		e := &edit{of: edited{name: cache.MetaObjectToName(cmp.Or(after, before))}, at: c.now(), by: editor(before, after), users: [2]*adminv1.User{before, after}}
		c.hear(func(n *news) { n.edits = append(n.edits, e) })
	}
}

// GroupChanged handles a Group's event.
func (c *Controller) GroupChanged(before, after *adminv1.Group) {
	if caches.SpecChanged(before, after) {
		e := &edit{of: edited{cache.MetaObjectToName(cmp.Or(after, before)), true}, at: c.now(), by: editor(before, after), groups: [2]*adminv1.Group{before, after}}
		c.hear(func(n *news) { n.edits = append(n.edits, e) })
	}
}

// NamespaceChanged handles a namespace's event. New labels can change which grant a binding rests on.
func (c *Controller) NamespaceChanged(before, after *corev1.Namespace) {
	if before != nil && after != nil && !maps.Equal(before.Labels, after.Labels) {
		c.hear(func(n *news) { n.everyone = true })
	}
}

// EnqueueUser has the terms of a User's access looked at again.
func (c *Controller) EnqueueUser(name cache.ObjectName) {
	c.hear(func(n *news) { n.users = append(n.users, bindings.SubjectOf(name)) })
}

// PageChanged handles the event of a page of the record, which may be the loop's own doing.
func (c *Controller) PageChanged(before, after *metav1.PartialObjectMetadata) {
	page := cmp.Or(after, before)
	if name, ok := history.ParsePageName(page.Name); ok {
		c.hear(func(n *news) { n.pages = append(n.pages, pageEvent{name, page.ResourceVersion, after == nil}) })
	}
}

// Run keeps the record until ctx ends. Each batch first waits for the idle signals.
func (c *Controller) Run(ctx context.Context, idle ...func() <-chan struct{}) {
	c.queue.Run(ctx, 1, func(syncCtx context.Context, _ struct{}) error {
		queue.Yield(syncCtx, longestYield, idle...)
		ctx, cancel := context.WithTimeout(ctx, longestLoad)
		defer cancel()
		if err := c.load(ctx); err != nil {
			return err
		}
		return c.sync(syncCtx)
	})
	if c.recorder != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWrite)
		defer cancel()
		if err := c.sync(ctx); err != nil {
			klog.FromContext(ctx).Info("The next start will enter the last changes in the history", "cause", err)
		}
	}
}

// load reads the record and compares it with the snapshot, if there is one.
func (c *Controller) load(ctx context.Context) error {
	c.mu.Lock()
	taken := c.snapshot
	c.mu.Unlock()
	if taken == nil {
		return nil
	}
	if c.recorder != nil {
		c.unwritten, c.recorder = c.recorder.unwritten, nil
	}
	var system corev1.Namespace
	if cached := caches.Get(c.caches.Namespaces, cache.ObjectName{Name: adminv1.SystemNamespace}); cached != nil {
		system = *cached
	}
	r := newRecorder(c.caches, c.index, klog.FromContext(ctx))
	if err := c.store.load(ctx, history.SourceOf(system.UID), taken.at, r.replay); err != nil {
		return err
	}
	r.resume(c.unwritten)
	r.compare(taken, c.store.checked)
	c.recorder, c.unwritten = r, nil

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot == taken {
		c.snapshot = nil
	}
	return nil
}

func (c *Controller) sync(ctx context.Context) error {
	c.mu.Lock()
	if c.snapshot != nil {
		c.mu.Unlock()
		return queue.ErrRetry
	}
	heard, now := c.news, c.now()
	c.news = news{}
	c.mu.Unlock()

	r := c.recorder
	checked, next := r.take(heard, now)
	c.queue.AddAt(struct{}{}, access.Earlier(next, r.takeRemote(heard, now)))
	err := c.store.check(heard.pages)
	if err == nil {
		err = c.write(ctx, now, checked)
	}
	overflow := r.unwritten.count() > backlog
	if overflow {
		clear(r.unwritten)
	}
	if overflow || queue.Stale(err) {
		c.Reconcile()
	}
	return err
}

// write stores what is unwritten, and then lets one old page go if it must.
func (c *Controller) write(ctx context.Context, now, checked time.Time) error {
	r := c.recorder
	if err := c.store.append(ctx, r.unwritten, now, checked); err != nil {
		return err
	}
	old := c.store.surplus(now)
	if old == nil {
		return nil
	}
	if old.name.Source == c.store.source && !old.damaged {
		if err := errors.Join(c.store.read(ctx, old, r.carry), c.store.append(ctx, r.unwritten, now, checked)); err != nil {
			return err
		}
	}
	if err := c.store.delete(ctx, old); err != nil {
		return err
	}
	c.queue.Add(struct{}{})
	return nil
}

// now is as exact as the record is.
func (c *Controller) now() time.Time { return c.clock.Now().UTC().Truncate(time.Millisecond) }
