package service

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// An account's wait doubles with each failure past the free ones. The count is in its Secret, so
// replicas share it.
const (
	freeFailures = 5
	firstWait    = 30 * time.Second
	longestWait  = time.Hour
)

func throttled(state *credential.State, now time.Time) bool {
	if state.Failures < freeFailures {
		return false
	}
	wait := firstWait << min(state.Failures-freeFailures, 16)
	return now.Before(state.LastFailure.Add(min(wait, longestWait)))
}

func countFailure(state *credential.State, now time.Time) {
	state.Failures++
	state.LastFailure = now
}

// An address may fail addressBurst times at once, and then once every addressInterval, at each replica.
const (
	addressBurst    = 30
	addressInterval = 6 * time.Second
	addressesKept   = 1 << 16
)

// addressLimiter is a token bucket that only wrong guesses drain. No more attempts run at once than could
// still fail, so parallel guesses cannot overdraw it. The others wait their turn, so an office behind one
// address can all sign in.
type addressLimiter struct {
	mu      sync.Mutex
	buckets *lru.Cache
}

type bucket struct {
	fullAt  time.Time
	running int
	// finished is closed, and replaced, whenever an attempt ends.
	finished chan struct{}
}

func newAddressLimiter() *addressLimiter { return &addressLimiter{buckets: lru.New(addressesKept)} }

// attempt runs try once the address may make another attempt. A denial counts as a failure.
func (l *addressLimiter) attempt(ctx context.Context, address netip.Addr, try func() error) (err error) {
	b, err := l.await(ctx, address)
	if err != nil {
		return err
	}
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		// The service can fail after a right guess, and then answers with a denial. That counts too.
		// Otherwise an attacker could tell a right guess by the attempts that are left.
		if err != nil && Public(err).Kind == protocol.Denied {
			b.fullAt = time.Now().Add(max(time.Until(b.fullAt), 0) + addressInterval)
		}
		b.running--
		close(b.finished)
		b.finished = make(chan struct{})
	}()
	return try()
}

func (l *addressLimiter) await(ctx context.Context, address netip.Addr) (*bucket, error) {
	// One subscriber has a whole /64.
	if address.Is6() {
		address = netip.PrefixFrom(address, 64).Masked().Addr()
	}
	for {
		l.mu.Lock()
		found, ok := l.buckets.Get(address)
		if !ok {
			found = &bucket{finished: make(chan struct{})}
			l.buckets.Add(address, found)
		}
		b := found.(*bucket)
		left := int((addressBurst*addressInterval - max(time.Until(b.fullAt), 0)) / addressInterval)
		admitted, finished := b.running < left, b.finished
		if admitted {
			b.running++
		}
		l.mu.Unlock()

		if admitted {
			return b, nil
		}
		if left <= 0 {
			return nil, Refuse(protocol.TooMany, "AddressThrottled", "too many sign-ins have failed from your address; try again in a minute")
		}
		select {
		case <-finished:
		case <-ctx.Done():
			return nil, errBusy
		}
	}
}
