package queue

import (
	"sync"
	"time"
)

// order is the storage behind a workqueue: a lane for removals, and one for the rest.
type order[T comparable] struct {
	Config[T]

	mu             sync.Mutex
	removals, rest lane[T]
	// queued says which lane a key is in. A promoted key leaves an entry behind that Pop skips.
	queued       map[T]*lane[T]
	removalSince map[T]time.Time
	// busy counts keys that are queued or being synced; idle is closed while there are none.
	busy int
	idle chan struct{}
}

func newOrder[T comparable](config Config[T]) *order[T] {
	if config.Removal == nil {
		config.Removal = func(T) bool { return false }
	}
	if config.Namespace == nil {
		config.Namespace = func(T) string { return "" }
	}
	o := &order[T]{Config: config, queued: map[T]*lane[T]{}, removalSince: map[T]time.Time{}, idle: make(chan struct{})}
	close(o.idle)
	return o
}

// Push implements workqueue.Queue.
func (o *order[T]) Push(key T) {
	removal := o.Removal(key)
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.busy++; o.busy == 1 {
		o.idle = make(chan struct{})
	}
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
}

// Len implements workqueue.Queue.
func (o *order[T]) Len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queued)
}

// Pop implements workqueue.Queue. It is called only when Len is not zero.
func (o *order[T]) Pop() T {
	o.mu.Lock()
	defer o.mu.Unlock()
	for {
		lane := &o.removals
		if len(lane.turns) == 0 {
			lane = &o.rest
		}
		if key := lane.pop(); o.queued[key] == lane {
			if delete(o.queued, key); len(o.queued) == 0 {
				o.rest.clear()
			}
			return key
		}
	}
}

// synced notes the end of a sync. A removal that is still to be done keeps its age.
func (o *order[T]) synced(key T, succeeded bool) {
	if succeeded || !o.Removal(key) {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.removalSince, key)
	}
}

func (o *order[T]) removalQueued() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.removals.turns) > 0
}

func (o *order[T]) finished() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.busy--; o.busy == 0 {
		close(o.idle)
	}
}

func (o *order[T]) idleSignal() <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.idle
}

func (o *order[T]) oldestRemoval() time.Duration {
	o.mu.Lock()
	defer o.mu.Unlock()
	var oldest time.Duration
	for _, since := range o.removalSince {
		oldest = max(oldest, o.Clock.Since(since))
	}
	return oldest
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

func (l *lane[T]) pop() T {
	namespace := l.turns[0]
	l.turns = l.turns[1:]
	keys := l.keys[namespace]
	if len(keys) == 1 {
		delete(l.keys, namespace)
	} else {
		l.keys[namespace], l.turns = keys[1:], append(l.turns, namespace)
	}
	return keys[0]
}

func (l *lane[T]) clear() {
	l.turns = nil
	clear(l.keys)
}
