package bindings

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/controller/queue"
)

// arrivals gathers Users whose ServiceAccount has just appeared. Alone, one is bound at once. Many
// trickle in too slowly for the workqueue to batch, and would cost a write each for every target.
type arrivals struct {
	mu      sync.Mutex
	waiting []cache.ObjectName
	wake    chan struct{}
}

const (
	// longestGathering bounds the wait for the User loop to finish a backlog.
	longestGathering = time.Second
	// After a batch, the next gathers for pausePerArrival times its size. That covers a burst that
	// the User loop keeps up with, such as an import.
	pausePerArrival = 3 * time.Millisecond
	longestPause    = 250 * time.Millisecond
)

func (a *arrivals) add(name cache.ObjectName) {
	a.mu.Lock()
	a.waiting = append(a.waiting, name)
	a.mu.Unlock()
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

func (a *arrivals) run(ctx context.Context, accountsIdle func() <-chan struct{}, enqueue func(...cache.ObjectName)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-a.wake:
		}
		start := time.Now()
		queue.Yield(ctx, longestGathering, accountsIdle)
		a.mu.Lock()
		batch := a.waiting
		a.waiting = nil
		a.mu.Unlock()
		enqueue(batch...)
		if len(batch) > 1 {
			time.Sleep(min(time.Duration(len(batch))*pausePerArrival, longestPause) - time.Since(start))
		}
	}
}
