// Package queue is client-go's rate-limited workqueue with the order and the retries that revocation
// needs: removals go first, trouble in one namespace delays no other, and a failed removal is tried
// again within seconds.
package queue

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
)

const (
	firstRetry     = 5 * time.Millisecond
	slowestRetry   = 30 * time.Second
	slowestRemoval = 2 * time.Second
	// longestSleep bounds how long a deleted object's timer lingers, and how far a step of the wall
	// clock can put off an expiry. Waking early costs no request.
	longestSleep = 10 * time.Minute
)

// Shares is into how many parts a Queue divides its workers. One namespace's additions get one part.
const Shares = 4

// Config describes a Queue. Its functions run under the queue's lock and must not add to it.
type Config[T comparable] struct {
	Name  string
	Clock clock.WithTicker
	// Removal, if set, reports whether syncing the key now would take access away.
	Removal func(T) bool
	// Namespace, if set, says whose turn the key takes.
	Namespace func(T) string
}

// Queue is a workqueue that also remembers why each key's last sync failed.
type Queue[T comparable] struct {
	workqueue.TypedRateLimitingInterface[T]
	order   *order[T]
	limiter workqueue.TypedRateLimiter[T]

	// getting is held by the one worker who waits for a key. closed is closed by ShutDown.
	getting, closed chan struct{}
	closeOnce       sync.Once

	failures sync.Map
}

// New returns an empty Queue.
func New[T comparable](config Config[T]) *Queue[T] {
	q := &Queue[T]{order: newOrder(config), limiter: workqueue.NewTypedItemExponentialFailureRateLimiter[T](firstRetry, slowestRetry)}
	q.getting, q.closed = make(chan struct{}, 1), make(chan struct{})
	ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[T]{Name: config.Name, Clock: config.Clock, Queue: q.order})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[T]{Name: config.Name, Clock: config.Clock, Queue: ordered})
	q.TypedRateLimitingInterface = workqueue.NewTypedRateLimitingQueueWithConfig(q.limiter, workqueue.TypedRateLimitingQueueConfig[T]{DelayingQueue: delaying})
	return q
}

// AddAt queues the key no later than at. The zero time means never. The queue keeps only a key's
// earliest timer, so every sync must ask again.
func (q *Queue[T]) AddAt(key T, at time.Time) {
	if !at.IsZero() {
		q.AddAfter(key, min(at.Sub(q.order.Clock.Now()), longestSleep))
	}
}

// AddRateLimited queues a key whose sync failed. A removal never waits long.
func (q *Queue[T]) AddRateLimited(key T) {
	delay := q.limiter.When(key)
	if q.order.Removal(key) {
		delay = min(delay, slowestRemoval)
	}
	q.AddAfter(key, delay)
}

// Get waits for a key that may start. The workqueue cannot do that waiting: it wakes one worker for each
// new key, and none when a waiting key becomes free to start.
func (q *Queue[T]) Get() (key T, shutdown bool) {
	q.getting <- struct{}{}
	defer func() { <-q.getting }()
	for !q.order.startable() {
		select {
		case <-q.order.changed:
		case <-q.closed:
			return q.TypedRateLimitingInterface.Get()
		}
	}
	return q.TypedRateLimitingInterface.Get()
}

// ShutDown makes Get return the keys that are left, and then report the shutdown.
func (q *Queue[T]) ShutDown() {
	q.TypedRateLimitingInterface.ShutDown()
	q.closeOnce.Do(func() { close(q.closed) })
}

// Done marks the end of a key's sync.
func (q *Queue[T]) Done(key T) {
	q.TypedRateLimitingInterface.Done(key)
	q.order.finished(key)
}

// SetWorkers says how many workers will call Get.
func (q *Queue[T]) SetWorkers(workers int) {
	q.order.mu.Lock()
	defer q.order.mu.Unlock()
	q.order.workers = workers
}

// Run is the worker loop of controller.go, for the other loops.
func (q *Queue[T]) Run(ctx context.Context, workers int, syncHandler func(context.Context, T) error) {
	q.SetWorkers(workers)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for key, shutdown := q.Get(); !shutdown; key, shutdown = q.Get() {
				if q.Attempt(ctx, key, syncHandler) != nil {
					q.AddRateLimited(key)
				} else {
					q.Forget(key)
				}
				q.Done(key)
			}
		})
	}
	<-ctx.Done()
	q.ShutDown()
	running.Wait()
}

// Idle returns a channel that is closed once no key is queued or being synced, but for namespaces that hang.
func (q *Queue[T]) Idle() <-chan struct{} {
	q.order.mu.Lock()
	defer q.order.mu.Unlock()
	return q.order.idle
}

// OldestRemoval returns how long the oldest unfinished removal has waited, retries included.
func (q *Queue[T]) OldestRemoval() (oldest time.Duration) {
	q.order.mu.Lock()
	defer q.order.mu.Unlock()
	for _, since := range q.order.removalSince {
		oldest = max(oldest, q.order.Clock.Since(since))
	}
	return oldest
}

// Yield waits until other, more urgent queues are idle. It gives up after limit, so that a queue which is
// always busy cannot starve the caller.
func Yield(ctx context.Context, limit time.Duration, idle ...func() <-chan struct{}) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for _, signal := range idle {
		select {
		case <-signal():
		case <-timer.C:
			return
		case <-ctx.Done():
			return
		}
	}
}

// NamespaceOf is Config.Namespace for queues of object names.
func NamespaceOf(name cache.ObjectName) string { return name.Namespace }
