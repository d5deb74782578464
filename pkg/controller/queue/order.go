package queue

import (
	"slices"
	"sync"
	"time"
)

// order is the storage behind a workqueue. It decides which key is synced next:
//   - Removals have a lane of their own, which goes first.
//   - Namespaces take turns, and each has only a share of the workers.
//   - Slow namespaces, where a webhook hangs say, together have only half of the workers. Their
//     additions get every fourth turn, or removals that hang would shut them out for good.
type order[T comparable] struct {
	Config[T]

	mu             sync.Mutex
	workers        int
	removals, rest lane[T]
	// queued says which lane a key is in. A promoted key leaves an entry behind that is skipped.
	queued       map[T]*lane[T]
	removalSince map[T]time.Time
	namespaces   map[string]load
	// slowSyncs counts the syncs under way in slow namespaces, and busy the keys in all others.
	slowSyncs, busy int
	// idle is closed while busy is zero.
	idle chan struct{}
	// slowTurns counts the times that a slow namespace's removal was next.
	slowTurns int
	// changed is signalled when a key that had to wait may be able to start.
	changed chan struct{}
}

// load is one namespace's keys, queued or being synced.
type load struct {
	keys, syncing int
	slow          bool
}

func newOrder[T comparable](config Config[T]) *order[T] {
	if config.Removal == nil {
		config.Removal = func(T) bool { return false }
	}
	if config.Namespace == nil {
		config.Namespace = func(T) string { return "" }
	}
	o := &order[T]{Config: config, queued: map[T]*lane[T]{}, removalSince: map[T]time.Time{}, namespaces: map[string]load{}, idle: make(chan struct{})}
	o.changed = make(chan struct{}, 1)
	close(o.idle)
	return o
}

// Push implements workqueue.Queue.
func (o *order[T]) Push(key T) {
	removal := o.Removal(key)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.count(key, func(l *load) { l.keys++ })
	o.place(key, removal)
}

// Touch implements workqueue.Queue: a waiting key that has become a removal moves up.
func (o *order[T]) Touch(key T) {
	if !o.Removal(key) {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.queued[key] == &o.rest {
		o.place(key, true)
	}
}

func (o *order[T]) place(key T, removal bool) {
	lane := &o.rest
	if removal {
		lane = &o.removals
		if _, known := o.removalSince[key]; !known {
			o.removalSince[key] = o.Clock.Now()
		}
	}
	o.queued[key] = lane
	lane.push(o.Namespace(key), key)
	o.signal()
}

func (o *order[T]) signal() {
	select {
	case o.changed <- struct{}{}:
	default:
	}
}

// startable reports whether some key may start now.
func (o *order[T]) startable() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	lane, _ := o.next(o.mayStart)
	return lane != nil
}

// Len implements workqueue.Queue.
func (o *order[T]) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queued)
}

// Pop implements workqueue.Queue. It is called only after Len was not zero.
func (o *order[T]) Pop() T {
	o.mu.Lock()
	defer o.mu.Unlock()
	from, turn := o.next(o.mayStart)
	if from == nil { // A namespace has turned slow since Get looked, or the queue is shutting down.
		from, turn = o.next(func(*lane[T], string) bool { return true })
	} else if from == &o.removals && o.namespaces[from.turns[turn]].slow {
		o.slowTurns++
		if rest, next := o.next(o.slowAdditionMayStart); rest != nil && o.slowTurns%Shares == 0 {
			from, turn = rest, next
		}
	}
	key := from.pop(turn)
	delete(o.queued, key)
	o.count(key, func(l *load) { l.syncing++ })
	return key
}

// next returns the lane and the turn of the first key that is allowed, or nil.
func (o *order[T]) next(allowed func(*lane[T], string) bool) (*lane[T], int) {
	for _, lane := range []*lane[T]{&o.removals, &o.rest} {
		for turn := 0; turn < len(lane.turns); {
			switch namespace := lane.turns[turn]; {
			case o.queued[lane.keys[namespace][0]] != lane:
				lane.pop(turn)
			case allowed(lane, namespace):
				return lane, turn
			default:
				turn++
			}
		}
	}
	return nil, 0
}

func (o *order[T]) mayStart(lane *lane[T], namespace string) bool {
	l, share := o.namespaces[namespace], max(1, o.workers/Shares)
	if lane == &o.removals {
		share *= 2 // Additions that hang have taken at most one.
	}
	return l.syncing < share && (!l.slow || o.slowSyncs < o.slowLimit())
}

func (o *order[T]) slowAdditionMayStart(lane *lane[T], namespace string) bool {
	return lane == &o.rest && o.namespaces[namespace].slow && o.mayStart(lane, namespace)
}

func (o *order[T]) slowLimit() int { return max(1, o.workers/2) }

// count changes the load of a key's namespace, and keeps the totals. It needs o.mu.
func (o *order[T]) count(key T, change func(*load)) {
	namespace, busy := o.Namespace(key), 0
	total := func(l load, sign int) {
		if l.slow {
			o.slowSyncs += sign * l.syncing
		} else {
			busy += sign * l.keys
		}
	}
	l := o.namespaces[namespace]
	total(l, -1)
	change(&l)
	total(l, 1)
	if o.namespaces[namespace] = l; l == (load{}) {
		delete(o.namespaces, namespace)
	}
	o.addBusy(busy)
	o.signal()
}

// addBusy needs o.mu.
func (o *order[T]) addBusy(n int) {
	wasIdle := o.busy == 0
	if o.busy += n; wasIdle && o.busy > 0 {
		o.idle = make(chan struct{})
	} else if !wasIdle && o.busy == 0 {
		close(o.idle)
	}
}

// stayBusy keeps the queue from counting as idle for a moment. It needs o.mu.
func (o *order[T]) stayBusy() {
	o.addBusy(1)
	time.AfterFunc(patience, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.addBusy(-1)
	})
}

// overdue marks the namespace of a long sync as slow, and reports whether such syncs now have too many workers.
func (o *order[T]) overdue(key T) (tooMany bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.count(key, func(l *load) { l.slow = true })
	return o.slowSyncs > o.slowLimit()
}

// holdsUpRemoval reports whether a removal waits for the key, or in its namespace.
func (o *order[T]) holdsUpRemoval(key T) bool {
	removal := o.Removal(key)
	o.mu.Lock()
	defer o.mu.Unlock()
	return removal || len(o.removals.keys[o.Namespace(key)]) > 0
}

// synced notes how a sync went. A namespace that has got all its work done is no longer slow.
// A removal that is still to be done keeps its age.
func (o *order[T]) synced(key T, succeeded, quick bool) {
	waits := !succeeded && o.Removal(key)
	o.mu.Lock()
	defer o.mu.Unlock()
	// One edit to a large Group can make every namespace slow. Slow syncs that get done are short of CPU, and do not
	// hang, so the loops that yield to this one must go on doing so. One slow namespace holds nobody up.
	if succeeded && !quick && o.slowSyncs > o.namespaces[o.Namespace(key)].syncing {
		o.stayBusy()
	}
	if o.count(key, func(l *load) { l.slow = !quick && (!succeeded || l.keys > 1) }); !waits {
		delete(o.removalSince, key)
	}
}

func (o *order[T]) finished(key T) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.count(key, func(l *load) { l.keys--; l.syncing-- })
}

// lane is first in, first out within a namespace, and round robin between namespaces.
type lane[T comparable] struct {
	turns []string
	keys  map[string][]T
}

func (l *lane[T]) push(namespace string, key T) {
	if l.keys == nil {
		l.keys = map[string][]T{}
	}
	if len(l.keys[namespace]) == 0 {
		l.turns = append(l.turns, namespace)
	}
	l.keys[namespace] = append(l.keys[namespace], key)
}

func (l *lane[T]) pop(turn int) T {
	namespace := l.turns[turn]
	l.turns = slices.Delete(l.turns, turn, turn+1)
	keys := l.keys[namespace]
	if len(keys) == 1 {
		delete(l.keys, namespace)
	} else {
		l.keys[namespace], l.turns = keys[1:], append(l.turns, namespace)
	}
	return keys[0]
}
