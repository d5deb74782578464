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

// How long a name is held.
const (
	// MinHold is the API server's 10 seconds and a margin.
	MinHold = 11 * time.Second
	// DefaultHold also covers vcluster, which puts a cache of 5 seconds in front of that.
	DefaultHold = 16 * time.Second
)

// unknownUID stands for a ServiceAccount known only from a binding's subject.
const unknownUID = "unknown"

// Ledger knows which ServiceAccounts are live and which names are held.
type Ledger struct {
	Hold time.Duration
	// AccountChanged is told when the answer of Account may have changed, RecordChanged that of Recorded.
	AccountChanged, RecordChanged func(cache.ObjectName)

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
	unseen map[cache.ObjectName]types.UID
	// unrecorded are Roster's live ServiceAccounts that the stored list does not have yet.
	unrecorded sets.Set[cache.ObjectName]
}

type departure struct {
	uid   types.UID
	until time.Time
	// rosters is false for someone else's ServiceAccount, which is stored only if a User has its name.
	rosters bool
}

// New returns a Ledger that knows nothing until Load.
func New(core corev1client.CoreV1Interface, c *caches.Caches, hold time.Duration, clock clock.WithTicker) *Ledger {
	return &Ledger{
		Hold:       hold,
		configMaps: core.ConfigMaps(adminv1.SystemNamespace),
		caches:     c,
		clock:      clock,
		queue:      queue.New(queue.Config[struct{}]{Name: "ledger", Clock: clock}),
		live:       map[cache.ObjectName]*corev1.ServiceAccount{},
		held:       map[cache.ObjectName]departure{},
		unseen:     map[cache.ObjectName]types.UID{},
		unrecorded: sets.New[cache.ObjectName](),
	}
}

// Load holds the names of those who left while no controller ran: whoever is on the stored list, or
// among the names that are bound, and not in the cluster.
func (l *Ledger) Load(bound []cache.ObjectName) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, name := range bound {
		// Kubernetes takes any text as a subject's namespace, and the list is lines of text.
		if l.caches.ServiceAccount(name) == nil && len(validation.IsDNS1123Label(name.Namespace)) == 0 {
			l.depart(name, unknownUID, true)
		}
	}
	for _, page := range caches.List(l.caches.LedgerPages) {
		for _, e := range decode(page) {
			if sa := l.caches.ServiceAccount(e.name); sa == nil || sa.UID != e.uid {
				l.depart(e.name, e.uid, true)
			}
		}
	}
	l.Enqueue()
}

// Enqueue asks for a sync. It leaves a moment for the binding write that someone is waiting on to go first.
func (l *Ledger) Enqueue() { l.queue.AddAfter(struct{}{}, 10*time.Millisecond) }

// UserChanged handles a User's event: someone else's ServiceAccount of that name, live or just gone,
// is worth storing.
func (l *Ledger) UserChanged(user *adminv1.User) {
	if sa, held := l.Account(cache.MetaObjectToName(user)); held || (sa != nil && account.Owner(sa) == "") {
		l.Enqueue()
	}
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
		return false, l.queue.Failure(struct{}{})
	}
	return true, nil
}

// Created notes a ServiceAccount that the controller has just made, in case no event ever shows it.
func (l *Ledger) Created(sa *corev1.ServiceAccount) {
	name := cache.MetaObjectToName(sa)
	l.mu.Lock()
	defer l.mu.Unlock()
	if live := l.live[name]; (live == nil || live.UID != sa.UID) && l.held[name].uid != sa.UID {
		l.checkUnseen(name, sa.UID)
		l.unseen[name] = sa.UID
	}
}

// ServiceAccountChanged handles a ServiceAccount's event.
func (l *Ledger) ServiceAccountChanged(before, after *corev1.ServiceAccount) {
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
		l.checkUnseen(name, after.UID)
		if account.Owner(after) != "" {
			l.unrecorded.Insert(name)
		}
		if l.stores(name, account.Owner(after) != "") {
			l.Enqueue()
		}
	}
	l.mu.Unlock()
	l.AccountChanged(name)
}

// checkUnseen holds the name if this ServiceAccount follows one that came and went while the watch was
// down. It needs l.mu.
func (l *Ledger) checkUnseen(name cache.ObjectName, uid types.UID) {
	if made, waiting := l.unseen[name]; waiting && made != uid {
		l.depart(name, made, true)
	}
	delete(l.unseen, name)
}

// depart needs l.mu.
func (l *Ledger) depart(name cache.ObjectName, uid types.UID, rosters bool) {
	l.held[name] = departure{uid: uid, until: l.clock.Now().Add(l.Hold), rosters: rosters || l.held[name].rosters}
	l.Enqueue()
}

func (l *Ledger) stores(name cache.ObjectName, rosters bool) bool {
	return rosters || caches.Get(l.caches.Users, name) != nil
}
