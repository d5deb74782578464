package bindings

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// writesAtOnce bounds both a sync's parallel writes and its additions in all, so that a removal never
// waits long behind a sync of the same target.
const writesAtOnce = 8

// pass is one sync of one target. It alone writes state's bound, versions, written and sent.
type pass struct {
	*Controller
	target   access.Target
	state    *state
	todo     todo
	bindings []*rbacv1.RoleBinding
	now      time.Time
	view     *caches.View
	holders  map[rbacv1.Subject]holder
}

// sync removes who should not be bound, then adds who should.
func (c *Controller) sync(ctx context.Context, target access.Target) error {
	p := c.begin(ctx, target)
	removalErr := p.apply(ctx, p.removals())
	additionErr := c.Queue.GiveWay(ctx, target, p.add)
	p.finish(removalErr, additionErr)
	if errors.Is(additionErr, ErrWithheld) {
		// No retry: the policy's return queues the target.
		return removalErr
	}
	return errors.Join(removalErr, additionErr)
}

func (c *Controller) begin(ctx context.Context, target access.Target) *pass {
	p := &pass{Controller: c, target: target, now: c.clock.Now()}
	c.edit(target, func(s *state) {
		p.state, p.todo, s.todo, s.syncing = s, s.todo, todo{}, true
		p.todo.everyone = p.todo.everyone || s.expired(p.now)
	})
	p.view, p.bindings = c.caches.View(), c.current(target, p.state.written)

	versions := make(map[string]string, len(p.bindings))
	for _, binding := range p.bindings {
		versions[binding.Name] = binding.ResourceVersion
	}
	if p.state.versions == nil || !maps.Equal(versions, p.state.versions) {
		bound := locate(p.bindings, target)
		before, first := p.state.bound, p.state.versions == nil
		c.edit(target, func(s *state) { s.bound, s.versions = bound, versions })
		p.reportDrift(ctx, before, first)
		p.todo.everyone = true
	}

	if c.caches.Uninstalling() {
		p.todo.everyone = true
	} else {
		p.findHolders()
	}
	return p
}

func (p *pass) removals() []change {
	if p.todo.everyone {
		return planRemovals(p.bindings, func(subject rbacv1.Subject, binding string) bool {
			_, holds := p.holders[subject]
			return holds && p.state.bound[subject] == binding
		})
	}
	leaving, from := sets.New[rbacv1.Subject](), sets.New[string]()
	for name := range p.todo.users {
		subject := subjectOf(name)
		_, holds := p.holders[subject]
		if binding, bound := p.state.bound[subject]; bound && !holds {
			leaving.Insert(subject)
			from.Insert(binding)
		}
	}
	affected := slices.DeleteFunc(slices.Clone(p.bindings), func(binding *rbacv1.RoleBinding) bool { return !from.Has(binding.Name) })
	return planRemovals(affected, func(subject rbacv1.Subject, _ string) bool { return !leaving.Has(subject) })
}

func (p *pass) add(ctx context.Context) error {
	missing := p.missing()
	owner, unguarded := p.view.Guard()
	switch {
	case len(missing) > 0 && unguarded != nil:
		return fmt.Errorf("%w; %w", unguarded, ErrWithheld)
	case len(missing) == 0 && (owner == nil || !p.todo.everyone):
		return nil
	}
	missing, confirmErr := p.confirmed(ctx, missing)
	changes := planAdditions(p.bindings, missing, p.target, *owner)
	now := changes[:min(len(changes), writesAtOnce)]
	p.noteSent(now)
	err := p.apply(ctx, now)
	if len(changes) > writesAtOnce && err == nil {
		p.edit(p.target, func(s *state) { s.everyone = s.everyone || p.todo.everyone })
		p.Queue.Add(p.target)
	}
	return errors.Join(confirmErr, err)
}

func (p *pass) noteSent(changes []change) {
	p.edit(p.target, func(s *state) {
		if s.sent == nil {
			s.sent = map[rbacv1.Subject]access.Claim{}
		}
		for _, ch := range changes {
			for _, subject := range ch.added {
				s.sent[subject] = p.holders[subject].claim
			}
		}
	})
}

// apply tries every change, whatever becomes of the others, and takes in those that succeed.
func (p *pass) apply(ctx context.Context, changes []change) error {
	writes, errs := make([]write, len(changes)), make([]error, len(changes))
	var group sync.WaitGroup
	slots := make(chan struct{}, writesAtOnce)
	for i := range changes {
		slots <- struct{}{}
		group.Go(func() {
			writes[i], errs[i] = p.client.apply(ctx, changes[i])
			<-slots
		})
	}
	group.Wait()
	for i, ch := range changes {
		if apierrors.HasStatusCause(errs[i], corev1.NamespaceTerminatingCause) {
			errs[i] = queue.ErrRetry // The cache of namespaces is about to agree.
		} else if errs[i] == nil {
			p.accept(ch, writes[i])
			p.report(ctx, ch)
		}
	}
	return errors.Join(errs...)
}

func (p *pass) accept(ch change, w write) {
	name := ch.binding.Name
	p.bindings = slices.DeleteFunc(p.bindings, func(binding *rbacv1.RoleBinding) bool { return binding.Name == name })
	p.edit(p.target, func(s *state) {
		if s.written == nil {
			s.written = map[string]write{}
		}
		s.written[name] = w
		delete(s.versions, name)
		if !w.deleted {
			p.bindings, s.versions[name] = append(p.bindings, w.binding), w.binding.ResourceVersion
		}
		for _, subject := range ch.removed {
			if s.bound[subject] == name {
				delete(s.bound, subject)
			}
		}
		for _, subject := range ch.added {
			s.bound[subject] = name
		}
		// A mutating webhook stored something else, or a finalizer is gone and the delete is still to
		// come: the write's own event then starts from nothing.
		if !w.deleted && (len(ch.binding.Subjects) == 0 || !slices.Equal(w.binding.Subjects, ch.binding.Subjects)) {
			delete(s.versions, name)
		}
	})
}

// finish puts back what is left to do, and arms the timer for the next expiry.
func (p *pass) finish(removalErr, additionErr error) {
	var next time.Time
	for _, holder := range p.holders {
		next = access.Earlier(next, holder.claim.Until)
	}
	missing := p.missing()
	failed := additionErr != nil && !queue.Stale(additionErr)
	p.edit(p.target, func(s *state) {
		if !p.todo.everyone {
			next = access.Earlier(next, s.nextExpiry)
		}
		s.nextExpiry, s.failure, s.syncing = next, nil, false
		if failed {
			s.failure = additionErr
		}
		if additionErr == nil {
			s.sent = nil
		}
		s.removal = s.removal || removalErr != nil
		s.everyone = s.everyone || removalErr != nil || (additionErr != nil && p.todo.everyone)
		for _, subject := range missing {
			if name, ok := userOf(subject); ok {
				s.addUser(name)
			} else {
				s.everyone = true
			}
		}
		if len(s.versions)+len(s.written)+len(s.users) == 0 && !s.everyone {
			if delete(p.targets[p.target.Namespace], p.target); len(p.targets[p.target.Namespace]) == 0 {
				delete(p.targets, p.target.Namespace)
			}
		}
	})
	p.Queue.AddAt(p.target, next)
	if len(p.state.written) > 0 {
		p.Queue.AddAfter(p.target, caches.WatchGap)
	}
	if failed {
		p.notify(missing)
	}
}
