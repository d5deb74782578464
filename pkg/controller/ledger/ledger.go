// Package ledger keeps a dead token from getting its successor's access.
//
// The API server trusts the token of a deleted ServiceAccount for 10 more seconds, and RBAC matches by
// name. So a name is held, and bound to nothing, for a while after a ServiceAccount of that name goes.
//
// To know who left while it was down, the controller keeps a list of the ServiceAccounts whose tokens
// may still be trusted: the live ones and those that just left. At start-up, whoever is on the list and
// not in the cluster has left, perhaps a moment ago. A revocation needs no write to the list, and no
// two machines' clocks are compared.
package ledger

import (
	"cmp"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// Window is how long a name is held: the API server's 10 seconds and a margin.
const Window = 11 * time.Second

// unknownUID stands for a ServiceAccount known only from a binding's subject.
const unknownUID = "unknown"

// Ledger knows which ServiceAccounts are live and which names are held.
type Ledger struct {
	configMaps corev1client.ConfigMapInterface
	caches     *caches.Caches
	clock      clock.WithTicker
	queue      *queue.Queue[struct{}]

	mu sync.RWMutex
	// live follows the informer's events and not its store, which runs ahead of them: a successor is
	// then never seen before its predecessor's departure.
	live map[cache.ObjectName]*corev1.ServiceAccount
	held map[cache.ObjectName]departure
	// unseen are ServiceAccounts that the controller made and the informer has yet to show.
	unseen map[cache.ObjectName]creation
	// unrecorded are Roster's live ServiceAccounts that the stored list does not have yet.
	unrecorded           sets.Set[cache.ObjectName]
	failure              error
	stillBound           func(cache.ObjectName) bool
	onBindable, onRecord []func(cache.ObjectName)
}

type departure struct {
	uid   types.UID
	until time.Time
	// rosters is false for someone else's ServiceAccount, which is stored only if a User has its name.
	rosters bool
}

type creation struct {
	uid     types.UID
	version string
}

// New reads the stored list. The caches must be full.
func New(core corev1client.CoreV1Interface, c *caches.Caches, clock clock.WithTicker) *Ledger {
	l := &Ledger{
		configMaps: core.ConfigMaps(adminv1.SystemNamespace),
		caches:     c,
		clock:      clock,
		queue:      queue.New(queue.Config[struct{}]{Name: "ledger", Clock: clock}),
		live:       map[cache.ObjectName]*corev1.ServiceAccount{},
		held:       map[cache.ObjectName]departure{},
		unseen:     map[cache.ObjectName]creation{},
		unrecorded: sets.New[cache.ObjectName](),
		stillBound: func(cache.ObjectName) bool { return false },
	}
	// The handler comes first, so that no deletion falls between it and the reading of the list.
	caches.Watch(c, c.ServiceAccounts, l.observe)
	for _, page := range caches.List(c.LedgerPages) {
		for _, e := range decode(page) {
			if sa := caches.Get(c.ServiceAccounts, e.name); sa == nil || sa.UID != e.uid {
				l.mu.Lock()
				l.depart(e.name, e.uid, true)
				l.mu.Unlock()
			}
		}
	}
	caches.WatchChanges(c, c.LedgerPages, func(_, _ *corev1.ConfigMap) { l.dirty() })
	caches.WatchChanges(c, c.Users, func(before, after *adminv1.User) {
		// A new User makes someone else's ServiceAccount of that name, live or just gone, worth storing.
		if before == nil {
			if sa, held := l.Account(cache.MetaObjectToName(after)); sa != nil || held {
				l.dirty()
			}
		}
	})
	c.WatchGuard(l.dirty)
	l.dirty()
	return l
}

// OnBindable calls changed whenever the answer of Account may have changed for a name.
func (l *Ledger) OnBindable(changed func(cache.ObjectName)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onBindable = append(l.onBindable, changed)
}

// HoldWhile prolongs a hold for as long as bound says that a binding has the name. Call it before Run.
func (l *Ledger) HoldWhile(bound func(cache.ObjectName) bool) { l.stillBound = bound }

// Tainted reports whether a new ServiceAccount of the name would inherit its predecessor's bindings.
func (l *Ledger) Tainted(name cache.ObjectName) bool {
	l.mu.RLock()
	left, live := l.held[name], l.live[name]
	l.mu.RUnlock()
	// If live is still there, its deletion has reached the cache's store and not yet its handlers.
	return live != nil || (left.rosters && l.stillBound(name))
}

// OnChange calls changed whenever the answer of Account or Recorded may have changed for a name.
func (l *Ledger) OnChange(changed func(cache.ObjectName)) {
	l.OnBindable(changed)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onRecord = append(l.onRecord, changed)
}

// Account returns the ServiceAccount of a name, whoever made it, and whether the name is held.
func (l *Ledger) Account(name cache.ObjectName) (sa *corev1.ServiceAccount, held bool) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	_, held = l.held[name]
	return l.live[name], held
}

// Bindable reports whether binding the User's name gives access to that User's tokens and no others.
func (l *Ledger) Bindable(user *adminv1.User) bool {
	sa, held := l.Account(cache.MetaObjectToName(user))
	return sa != nil && !held && account.BelongsTo(sa, user)
}

// Recorded reports whether a name's ServiceAccount is on the stored list and, if not, why the last
// write failed. Ready waits for this, so that no credential is handed out that a crash could hide.
func (l *Ledger) Recorded(name cache.ObjectName) (bool, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.unrecorded.Has(name) {
		return false, l.failure
	}
	return true, nil
}

// WasBound holds a name that a binding has at start-up and no ServiceAccount does.
func (l *Ledger) WasBound(name cache.ObjectName) {
	// Kubernetes takes any text as a subject's namespace, and the list is lines of text.
	if caches.Get(l.caches.ServiceAccounts, name) != nil || len(validation.IsDNS1123Label(name.Namespace)) > 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, held := l.held[name]; !held {
		l.depart(name, unknownUID, true)
	}
}

// Created tells the ledger of a ServiceAccount that the controller has just made, and reports whether
// the informer has already shown it.
func (l *Ledger) Created(sa *corev1.ServiceAccount) (seen bool) {
	name := cache.MetaObjectToName(sa)
	l.mu.Lock()
	defer l.mu.Unlock()
	if live := l.live[name]; (live != nil && live.UID == sa.UID) || l.held[name].uid == sa.UID {
		return true
	}
	l.unseen[name] = creation{sa.UID, sa.ResourceVersion}
	return false
}

// Awaited reports whether the cache has yet to show the ServiceAccount that Created was told of. One
// that came and went in a gap of the watch counts as a departure.
func (l *Ledger) Awaited(name cache.ObjectName) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	made, waiting := l.unseen[name]
	if !waiting {
		return false
	}
	if caches.Behind(l.caches.ServiceAccounts, made.version) {
		return true
	}
	delete(l.unseen, name)
	if sa := caches.Get(l.caches.ServiceAccounts, name); sa == nil || sa.UID != made.uid {
		l.depart(name, made.uid, true)
	}
	return false
}

func (l *Ledger) observe(before, after *corev1.ServiceAccount) {
	if !caches.SpecChanged(before, after) && account.Owner(before) == account.Owner(after) {
		return
	}
	name := cache.MetaObjectToName(cmp.Or(after, before))
	l.mu.Lock()
	if before != nil && (after == nil || after.UID != before.UID) {
		l.depart(name, before.UID, account.Owner(before) != "")
		delete(l.live, name)
		l.unrecorded.Delete(name)
	}
	if after != nil {
		l.live[name] = after
		if l.unseen[name].uid == after.UID {
			delete(l.unseen, name)
		}
		if account.Owner(after) != "" {
			l.unrecorded.Insert(name)
		}
		if l.stores(name, account.Owner(after) != "") {
			l.dirty()
		}
	}
	listeners := l.onBindable
	l.mu.Unlock()
	notify(listeners, name)
}

// depart needs l.mu.
func (l *Ledger) depart(name cache.ObjectName, uid types.UID, rosters bool) {
	l.held[name] = departure{uid: uid, until: l.clock.Now().Add(Window), rosters: rosters || l.held[name].rosters}
	l.dirty()
}

func (l *Ledger) stores(name cache.ObjectName, rosters bool) bool {
	return rosters || caches.Get(l.caches.Users, name) != nil
}

// dirty leaves a moment for the binding write that someone is waiting on to go first.
func (l *Ledger) dirty() { l.queue.AddAfter(struct{}{}, 10*time.Millisecond) }

func notify(listeners []func(cache.ObjectName), names ...cache.ObjectName) {
	for _, name := range names {
		for _, changed := range listeners {
			changed(name)
		}
	}
}
