// Package queue is client-go's rate-limited workqueue with the order and the retries that revocation
// needs: removals go first, namespaces take turns, and a failed removal is tried again within seconds.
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
	// patience is how long an addition may keep a removal waiting.
	patience = time.Second
	// longestSleep bounds how long a deleted object's timer lingers, and how far a step of the wall
	// clock can put off an expiry. Waking early costs no request.
	longestSleep = 10 * time.Minute
)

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

// Queue is a workqueue and the workers that drain it.
type Queue[T comparable] struct {
	workqueue.TypedRateLimitingInterface[T]
	name    string
	clock   clock.WithTicker
	limiter workqueue.TypedRateLimiter[T]
	order   *order[T]
}

// New returns an empty Queue.
func New[T comparable](config Config[T]) *Queue[T] {
	q := &Queue[T]{
		name:    config.Name,
		clock:   config.Clock,
		limiter: workqueue.NewTypedItemExponentialFailureRateLimiter[T](firstRetry, slowestRetry),
		order:   newOrder(config),
	}
	ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[T]{Name: q.name, Clock: q.clock, Queue: q.order})
	delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[T]{Name: q.name, Clock: q.clock, Queue: ordered})
	q.TypedRateLimitingInterface = workqueue.NewTypedRateLimitingQueueWithConfig(q.limiter, workqueue.TypedRateLimitingQueueConfig[T]{DelayingQueue: delaying})
	return q
}

// AddAt queues the key no later than at. The zero time means never. The queue keeps only a key's
// earliest timer, so every sync must ask again.
func (q *Queue[T]) AddAt(key T, at time.Time) {
	if !at.IsZero() {
		q.AddAfter(key, min(at.Sub(q.clock.Now()), longestSleep))
	}
}

// Run syncs keys until ctx ends, and returns when its workers have.
func (q *Queue[T]) Run(ctx context.Context, workers int, syncHandler func(context.Context, T) error) {
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for q.processNextWorkItem(ctx, syncHandler) {
			}
		})
	}
	<-ctx.Done()
	q.ShutDown()
	group.Wait()
}

func (q *Queue[T]) processNextWorkItem(ctx context.Context, syncHandler func(context.Context, T) error) bool {
	key, shutdown := q.Get()
	if shutdown {
		return false
	}
	defer q.order.finished()
	defer q.Done(key)
	if ctx.Err() != nil {
		return false
	}

	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	err := syncHandler(syncCtx, key)
	cancel()
	removalWaits := q.order.synced(key, err == nil)
	switch {
	case err == nil:
		metrics.Synced(q.name, "success")
		q.Forget(key)
		return true
	case ctx.Err() != nil:
		return false
	case Stale(err):
		metrics.Synced(q.name, "retry")
		klog.FromContext(ctx).V(4).Info("Retrying", "loop", q.name, "key", key, "cause", err)
	default:
		metrics.Synced(q.name, "error")
		klog.FromContext(ctx).Error(err, "Sync failed and will be retried", "loop", q.name, "key", key)
	}
	delay := q.limiter.When(key)
	if removalWaits {
		delay = min(delay, slowestRemoval)
	}
	q.AddAfter(key, delay)
	return true
}

// GiveWay runs a part of a sync that adds access. If that hangs, on a webhook say, while a removal waits
// for a worker or for this key, it is cancelled and tried again later.
func (q *Queue[T]) GiveWay(ctx context.Context, key T, add func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(patience, func() {
		for ctx.Err() == nil && !q.order.removalQueued() && !q.order.Removal(key) {
			time.Sleep(patience / 4)
		}
		cancel(ErrRetry)
	}).Stop()
	err := add(ctx)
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

// Idle returns a channel that is closed once no key is queued or being synced.
func (q *Queue[T]) Idle() <-chan struct{} { return q.order.idleSignal() }

// OldestRemoval returns how long the oldest unfinished removal has waited, retries included.
func (q *Queue[T]) OldestRemoval() time.Duration { return q.order.oldestRemoval() }

// Yield lets more pressing work go first: it waits for each signal in turn, but for no longer than
// limit in all, so that steady load elsewhere starves nobody.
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
