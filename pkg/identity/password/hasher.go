package password

import (
	"context"
	"errors"

	"github.com/alexedwards/argon2id"
	"golang.org/x/sync/semaphore"
)

// current are OWASP's parameters for Argon2id. A hash names its own, so these may be raised.
var current = argon2id.Params{Memory: 19 * 1024, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// A stored hash past these limits matches no password, so that a damaged one cannot exhaust the service.
const (
	maxMemoryKiB = 128 * 1024
	maxPasses    = 16
	minKeyLength = 16
)

// ErrBusy means that too many passwords are waiting to be hashed.
var ErrBusy = errors.New("too many passwords are waiting to be hashed")

// Hasher bounds the memory and the cores that hashing can take.
type Hasher struct {
	admitted chan struct{}
	// running has a place for each hash of the current size. A larger one takes more places, up to all.
	running *semaphore.Weighted
	places  int64
}

// NewHasher returns a Hasher that runs so many hashes at once, with so many more waiting.
func NewHasher(running, waiting int) *Hasher {
	return &Hasher{admitted: make(chan struct{}, running+waiting), running: semaphore.NewWeighted(int64(running)), places: int64(running)}
}

// Hash returns the hash of a password under a new salt, in the PHC string format.
func (h *Hasher) Hash(ctx context.Context, password string) (string, error) {
	leave, err := h.enter(ctx, &current)
	if err != nil {
		return "", err
	}
	defer leave()
	return argon2id.CreateHash(Normalize(password), &current)
}

// Verify reports whether the password is the hash's. It does a hash's work even if the hash is empty or
// unreadable, so its duration does not tell whether an account exists.
func (h *Hasher) Verify(ctx context.Context, password, hash string) (bool, error) {
	stored, _, _, err := argon2id.DecodeHash(hash)
	if err != nil || !usable(stored) {
		_, err := h.Hash(ctx, password)
		return false, err
	}
	leave, err := h.enter(ctx, stored)
	if err != nil {
		return false, err
	}
	defer leave()
	return argon2id.ComparePasswordAndHash(Normalize(password), hash)
}

func usable(p *argon2id.Params) bool {
	return p.Memory <= maxMemoryKiB && p.Iterations >= 1 && p.Iterations <= maxPasses && p.Parallelism >= 1 && p.KeyLength >= minKeyLength
}

func (h *Hasher) enter(ctx context.Context, p *argon2id.Params) (leave func(), err error) {
	select {
	case h.admitted <- struct{}{}:
	default:
		return nil, ErrBusy
	}
	places := min(max(int64((p.Memory+current.Memory-1)/current.Memory), int64(p.Parallelism)), h.places)
	if h.running.Acquire(ctx, places) != nil {
		<-h.admitted
		return nil, ErrBusy
	}
	return func() { h.running.Release(places); <-h.admitted }, nil
}
