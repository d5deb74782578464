// Package queue is client-go's rate-limited workqueue with the order and the retries that revocation
// needs: removals go first, trouble in one namespace delays no other, and a failed removal is tried
// again within seconds.
package queue

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/controller/metrics"
)

const (
	firstRetry     = 5 * time.Millisecond
	slowestRetry   = 30 * time.Second
	slowestRemoval = 2 * time.Second
	syncTimeout    = 30 * time.Second
	// patience is how long a sync may take before it counts as hanging.
	patience = time.Second
	// longestSleep bounds how long a deleted object's timer lingers, and how far a step of the wall
	// clock can put off an expiry. Waking early costs no request.
	longestSleep = 10 * time.Minute
)

// Shares is into how many parts a Queue divides its workers. One namespace's additions get one part.
const Shares = 4

// ErrRetry asks for another try without a log line: a cache has yet to catch up.
var ErrRetry = errors.New("waiting for a cache")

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

// Attempt runs one sync within a time limit. It counts the outcome, and logs and remembers a failure.
func (q *Queue[T]) Attempt(ctx context.Context, key T, syncHandler func(context.Context, T) error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	start, isRemoval := time.Now(), q.order.Removal(key)
	err := cancelIfHanging(syncCtx, func(ctx context.Context) error { return syncHandler(ctx, key) }, func() bool {
		return q.order.overdue(key) || (!isRemoval && q.order.holdsUpRemoval(key))
	})
	q.order.synced(key, err == nil, time.Since(start) < patience)

	switch loop := q.order.Name; {
	case ctx.Err() != nil:
	case err == nil:
		metrics.Synced(loop, "success")
		q.failures.Delete(key)
	case Stale(err):
		metrics.Synced(loop, "retry")
		klog.FromContext(ctx).V(4).Info("Retrying", "loop", loop, "key", key, "cause", err)
	default:
		metrics.Synced(loop, "error")
		klog.FromContext(ctx).Error(err, "Sync failed and will be retried", "loop", loop, "key", key)
		q.failures.Store(key, err)
	}
	return err
}

// Failure returns why a key's syncs are failing, or nil.
func (q *Queue[T]) Failure(key T) error {
	stored, _ := q.failures.Load(key)
	err, _ := stored.(error)
	return err
}

// GiveWay runs add, which adds access. If add hangs, on a webhook say, and a removal is waiting for this
// worker or this key, add is cancelled and tried again later.
func (q *Queue[T]) GiveWay(ctx context.Context, key T, add func(context.Context) error) error {
	return cancelIfHanging(ctx, add, func() bool { return q.order.holdsUpRemoval(key) })
}

// cancelIfHanging asks inTheWay again and again once work has outlasted patience.
func cancelIfHanging(ctx context.Context, work func(context.Context) error, inTheWay func() bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(patience, func() {
		for ctx.Err() == nil && !inTheWay() {
			time.Sleep(patience / 4)
		}
		cancel(ErrRetry)
	}).Stop()
	err := work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), ErrRetry) {
		return ErrRetry
	}
	return err
}

// Stale reports whether an error, or every one of several joined, only means that a cache was behind.
func Stale(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			if !Stale(err) {
				return false
			}
		}
		return true
	}
	return errors.Is(err, ErrRetry) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}

// Idle returns a channel that is closed once no key is queued or being synced, slow namespaces aside.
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
