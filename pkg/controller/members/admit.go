package members

import (
	"context"
	"slices"
	"time"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// Bob leaves a Group, then the Group gains cluster-admin. Bob must not hold that for a moment, although the hub's
// caches may show the second change first, and the member may store it first. So before a copy gains anything:
//   - the hub's server must confirm what the gain rests on, as it does for a binding;
//   - the copies that it combines with in the member must have lost all that they should.

const (
	// batchSize is how many pending Users one set of reads verifies.
	batchSize = 500
	// admitTimeout bounds how long the removal in a mixed change waits for its addition.
	admitTimeout = 2 * time.Second
)

// admit returns nil if want may be written now. From then on, other additions count on it being there.
func (l *link) admit(ctx context.Context, k key, want *access.Copy) error {
	if l.isRemoval(k) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, admitTimeout)
		defer cancel()
	}
	if err := l.admitting.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.admitting.Release(1)
	view := l.hub.caches.View()
	if _, err := view.Guard(); err != nil {
		return waiting("no access is added while on the hub " + err.Error())
	}
	if l.isDown() {
		return waiting("") // The mirror may be stale. Its next list queues everything.
	}
	admit := l.admitUser
	if k.kind == kindGroup {
		admit = l.admitGroup
	}
	if err := admit(ctx, view, k, want); err != nil {
		return err
	}
	l.mirror.writing(k, want)
	return nil
}

func (l *link) admitUser(ctx context.Context, view *caches.View, k key, want *access.Copy) error {
	for _, m := range want.Groups {
		group := key{kindGroup, m.Name}
		limit, _ := l.wanted(view.Policy, group)
		if slices.ContainsFunc(l.mirror.possible(kindGroup, m.Name)[group], func(c *access.Copy) bool { return c.Exceeds(limit) }) {
			return queue.ErrRetry
		}
	}
	var err error
	if !want.Equal(l.verified[k]) {
		err = l.verifyUsers(ctx, view, k)
	}
	defer delete(l.verified, k)
	switch {
	case want.Equal(l.verified[k]):
		return nil
	case err != nil:
		return err
	}
	return queue.ErrRetry
}

// verifyUsers verifies other pending Users along with this one, so that a new member costs the hub a few reads in all.
func (l *link) verifyUsers(ctx context.Context, view *caches.View, first key) error {
	wants, unverified := map[key]*access.Copy{}, map[key]int{}
	var holders []caches.Holder
	for _, k := range append([]key{first}, l.pendingKeys(kindUser)...) {
		if len(wants) == batchSize {
			break
		}
		if wants[k] != nil || k != first && l.mirror.get(k) != nil {
			continue
		}
		if want, theirs := l.wanted(view.Policy, k); want != nil {
			wants[k], unverified[k], holders = want, len(theirs), append(holders, theirs...)
		}
	}
	sure, err := view.Verify(ctx, access.Target{}, holders)
	l.verified = map[key]*access.Copy{}
	for _, holder := range sure {
		k := key{kindUser, holder.User.Name}
		if unverified[k]--; unverified[k] == 0 {
			l.verified[k] = wants[k]
		}
	}
	return err
}

func (l *link) admitGroup(ctx context.Context, view *caches.View, k key, want *access.Copy) error {
	// What was verified for Users was so against the Group as it was.
	l.verified = nil
	current, holders := l.wanted(view.Policy, k)
	if !want.Equal(current) {
		return queue.ErrRetry
	}
	for user, copies := range l.mirror.possible(kindUser, "") {
		for _, c := range copies {
			membership := c.In(k.name)
			if membership == nil {
				continue
			}
			limit, theirs := l.wanted(view.Policy, user)
			if membership.Exceeds(limit.In(k.name)) {
				return queue.ErrRetry
			}
			holders = append(holders, slices.DeleteFunc(theirs, func(holder caches.Holder) bool { return holder.Claim.Group != k.name })...)
		}
	}
	_, err := view.Verify(ctx, access.Target{}, holders)
	return err
}

func (l *link) isDown() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.down != nil
}

func (l *link) pendingKeys(kind string) (keys []key) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for k := range l.pending {
		if k.kind == kind {
			keys = append(keys, k)
		}
	}
	return keys
}
