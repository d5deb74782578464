package queue

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/controller/metrics"
)

const (
	syncTimeout = 30 * time.Second
	// patience is how long a sync may take before it counts as hanging.
	patience = time.Second
)

// ErrRetry asks for another try without a log line: a cache has yet to catch up.
var ErrRetry = errors.New("waiting for a cache")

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
