package bindings

import (
	"context"
	"errors"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// add binds the holders who are missing, and records the ends that have moved.
func (p *pass) add(ctx context.Context) error {
	owner, unguarded := p.view.Guard()
	gaining, moved := p.differences()
	var verifyErr error
	if unguarded != nil {
		gaining = nil // No retry: the policy's return queues the target.
	} else if len(gaining) > 0 {
		gaining, verifyErr = p.view.Verify(ctx, p.target, gaining)
	}
	if owner == nil || (len(gaining)+len(moved) == 0 && !p.todo.everyone) {
		return verifyErr
	}

	var missing []rbacv1.Subject
	for _, holder := range gaining {
		if moved[holder.Subject] = endOf(holder.Claim.Until); p.Index.binding(p.key, holder.Subject) == "" {
			missing = append(missing, holder.Subject)
		}
	}
	changes := p.withMovedEnds(planAdditions(p.bindings, missing, p.target, *owner), moved)
	if p.unfinished = len(changes) > writesAtOnce; p.unfinished {
		changes = changes[:writesAtOnce]
	}
	if !p.noteSent(changes) {
		return queue.ErrRetry
	}
	defer p.notify(slices.Collect(maps.Keys(moved))...)
	return errors.Join(verifyErr, p.apply(ctx, changes, moved))
}

// differences returns the holders who would gain access or time, and the ends that have come forward.
func (p *pass) differences() (gaining []caches.Holder, sooner map[rbacv1.Subject]end) {
	sooner = map[rbacv1.Subject]end{}
	for subject, holder := range p.holders {
		e, _ := p.Index.get(p.key, subject)
		if wanted := endOf(holder.Claim.Until); e.binding == "" || e.end.before(wanted) {
			gaining = append(gaining, holder)
		} else if e.end != wanted {
			sooner[subject] = wanted
		}
	}
	return gaining, sooner
}

// withMovedEnds adds a change for each other binding that has a subject whose end has moved.
func (p *pass) withMovedEnds(changes []change, moved map[rbacv1.Subject]end) []change {
	affected := sets.New[string]()
	for subject := range moved {
		affected.Insert(p.Index.binding(p.key, subject))
	}
	for _, binding := range p.bindings {
		if affected.Has(binding.Name) && !slices.ContainsFunc(changes, func(ch change) bool { return ch.binding.Name == binding.Name }) {
			changes = append(changes, change{binding: new(*binding), verb: update})
		}
	}
	return changes
}

// noteSent shows additions in the index before they are written, so that a later change to their Users
// finds this target. It reports whether those Users, and their Groups, are still as they were read.
func (p *pass) noteSent(changes []change) (unchanged bool) {
	unchanged = true
	for _, ch := range changes {
		for _, subject := range ch.added {
			if p.sent == nil {
				p.sent = map[rbacv1.Subject]access.Claim{}
			}
			holder := p.holders[subject]
			p.sent[subject] = holder.Claim
			p.Index.set(subject, entry{target: p.key})
			unchanged = unchanged && p.asRead(holder)
		}
	}
	return unchanged
}

func (p *pass) asRead(holder caches.Holder) bool {
	if group := cache.NewObjectName(holder.Claim.Home, holder.Claim.Group); group.Name != "" &&
		caches.SpecChanged(p.view.Group(group.Namespace, group.Name), caches.Get(p.caches.Groups, group)) {
		return false
	}
	name, isUser := userOf(holder.Subject)
	return !isUser || (!caches.SpecChanged(holder.User, p.caches.User(name)) && p.ledger.Bindable(holder.User))
}

// settleSent forgets the additions that are known to be stored, and those that are no longer wanted and
// were not stored. Only the server can tell the latter: the reply may have been lost, and the watch may lag.
func (p *pass) settleSent(ctx context.Context) error {
	unwanted := sets.New[rbacv1.Subject]()
	for subject := range p.sent {
		if _, holds := p.holders[subject]; p.Index.binding(p.key, subject) != "" {
			delete(p.sent, subject)
		} else if !holds {
			unwanted.Insert(subject)
		}
	}
	if len(unwanted) > 0 {
		stored, err := p.client.list(ctx, p.target)
		if err != nil {
			return err
		}
		for _, binding := range stored {
			if unwanted.HasAny(binding.Subjects...) {
				p.written[binding.Name], err = write{binding: binding}, queue.ErrRetry // The next sync removes them.
			}
		}
		if err != nil {
			return err
		}
	}
	for subject := range unwanted {
		delete(p.sent, subject)
		p.Index.delete(p.key, subject)
		p.notify(subject)
	}
	if len(p.sent) == 0 {
		p.sent = nil
	}
	return nil
}

// lapsed returns the holders whose recorded end has come, and could not be put off.
func (p *pass) lapsed() sets.Set[rbacv1.Subject] {
	lapsed := sets.New[rbacv1.Subject]()
	for subject, holder := range p.holders {
		if e, _ := p.Index.get(p.key, subject); e.end.lapsed(endOf(holder.Claim.Until), p.now) {
			lapsed.Insert(subject)
		}
	}
	return lapsed
}
