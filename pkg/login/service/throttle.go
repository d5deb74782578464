package service

import (
	"net/netip"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/kuberoster/roster/pkg/identity/credential"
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

// addressLimiter is a token bucket with refunds, which x/time/rate lacks. An attempt pays before it is
// checked, so that parallel guesses cannot overdraw, and a success is paid back, so that an office behind
// one address can all sign in.
type addressLimiter struct {
	mu sync.Mutex
	// fullAt holds, for each network, when its bucket will be full again.
	fullAt *lru.Cache
}

func newAddressLimiter() *addressLimiter { return &addressLimiter{fullAt: lru.New(addressesKept)} }

func (l *addressLimiter) take(address netip.Addr) bool { return l.add(address, addressInterval) }

func (l *addressLimiter) refund(address netip.Addr) { l.add(address, -addressInterval) }

func (l *addressLimiter) add(address netip.Addr, cost time.Duration) bool {
	// One subscriber has a whole /64.
	if address.Is6() {
		address = netip.PrefixFrom(address, 64).Masked().Addr()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now, debt := time.Now(), cost
	if fullAt, ok := l.fullAt.Get(address); ok {
		debt += max(fullAt.(time.Time).Sub(now), 0)
	}
	if debt > addressBurst*addressInterval {
		return false
	}
	l.fullAt.Add(address, now.Add(debt))
	return true
}
