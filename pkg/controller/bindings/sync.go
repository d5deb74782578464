package bindings

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unique"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// writesAtOnce bounds both a sync's parallel writes and its additions in all, so that a removal never
// waits long behind a sync of the same target.
const writesAtOnce = 8

// slowWrite is how long a removal may take before status hears of it.
const slowWrite = time.Second

// pass is one sync of one target.
type pass struct {
	*Controller
	*memory
	target  access.Target
	key     unique.Handle[access.Target]
	todo    todo
	now     time.Time
	view    *caches.View
	holders map[rbacv1.Subject]caches.Holder
	// unfinished is set if there were more additions than one sync writes.
	unfinished bool
}

// sync removes who should not be bound, then adds who should.
func (c *Controller) sync(ctx context.Context, target access.Target) error {
	p := c.begin(ctx, target)
	removalErr := p.apply(ctx, p.removals(), nil)
	additionErr := c.Queue.GiveWay(ctx, target, p.add)
	if !p.unfinished || additionErr != nil {
		removalErr = errors.Join(removalErr, p.apply(ctx, p.removalOf(p.lapsed()), nil))
	}
	removalErr = errors.Join(removalErr, p.settleSent(ctx))
	p.finish(removalErr, additionErr)
	return errors.Join(removalErr, additionErr)
}

func (c *Controller) begin(ctx context.Context, target access.Target) *pass {
	p := &pass{Controller: c, target: target, key: unique.Make(target), now: c.clock.Now()}
	c.edit(target, func(s *state) {
		p.memory, p.todo, s.todo, s.syncing = s.memory, s.todo, todo{}, true
		p.todo.everyone = p.todo.everyone || s.expired(p.now) || c.caches.Uninstalling()
	})
	p.view = c.caches.View()

	before := p.bindings
	p.bindings = c.current(target, p.written)
	var added, removed []rbacv1.Subject
	if !slices.EqualFunc(before, p.bindings, sameVersion) {
		added, removed = c.Index.replace(p.key, before, p.bindings)
		p.reportDrift(ctx, added, removed)
		p.todo.everyone = true
	}
	if !c.caches.Uninstalling() {
		p.findHolders()
	}
	for _, subject := range added {
		if p.holders[subject].Claim.Grant == nil && p.sent[subject].Grant == nil {
			e, _ := c.Index.get(p.key, subject)
			e.stray = true
			c.Index.set(subject, e)
		}
	}
	return p
}

func sameVersion(a, b *rbacv1.RoleBinding) bool {
	return a.Name == b.Name && a.ResourceVersion == b.ResourceVersion
}

func (p *pass) removals() []change {
	if p.todo.everyone {
		return planRemovals(p.bindings, func(subject rbacv1.Subject, binding string) bool {
			_, holds := p.holders[subject]
			return holds && p.Index.binding(p.key, subject) == binding
		})
	}
	leaving := sets.New[rbacv1.Subject]()
	for name := range p.todo.users {
		if _, holds := p.holders[SubjectOf(name)]; !holds {
			leaving.Insert(SubjectOf(name))
		}
	}
	return p.removalOf(leaving)
}

func (p *pass) removalOf(leaving sets.Set[rbacv1.Subject]) []change {
	from := sets.New[string]()
	for subject := range leaving {
		from.Insert(p.Index.binding(p.key, subject))
	}
	affected := slices.DeleteFunc(slices.Clone(p.bindings), func(binding *rbacv1.RoleBinding) bool { return !from.Has(binding.Name) })
	return planRemovals(affected, func(subject rbacv1.Subject, _ string) bool { return !leaving.Has(subject) })
}

// apply tries every change, whatever becomes of the others, and takes in those that succeed.
func (p *pass) apply(ctx context.Context, changes []change, moved map[rbacv1.Subject]end) error {
	writes, errs := make([]write, len(changes)), make([]error, len(changes))
	// A namespace's labels, or others' bindings, can take access away. Status hears of that only from here.
	stillBound := func(changes ...change) {
		for _, ch := range changes {
			p.notify(ch.removed...)
		}
	}
	defer time.AfterFunc(slowWrite, func() { stillBound(changes...) }).Stop()
	var group errgroup.Group
	group.SetLimit(writesAtOnce)
	for i := range changes {
		group.Go(func() error {
			if errs[i] = recordEnds(changes[i].binding, moved); errs[i] == nil {
				writes[i], errs[i] = p.client.apply(ctx, changes[i])
			}
			return nil
		})
	}
	_ = group.Wait() // errs has the outcomes.
	for i, ch := range changes {
		if apierrors.HasStatusCause(errs[i], corev1.NamespaceTerminatingCause) {
			errs[i] = queue.ErrRetry // The cache of namespaces is about to agree.
		} else if errs[i] == nil {
			errs[i] = p.accept(ctx, ch, writes[i])
		}
		if errs[i] != nil {
			stillBound(ch)
		}
	}
	return errors.Join(errs...)
}

// accept takes in a write as the server stored it.
func (p *pass) accept(ctx context.Context, ch change, w write) error {
	var before, after []*rbacv1.RoleBinding
	if i := slices.IndexFunc(p.bindings, func(binding *rbacv1.RoleBinding) bool { return binding.Name == ch.binding.Name }); i >= 0 {
		before = append(before, p.bindings[i])
		p.bindings = slices.Delete(p.bindings, i, i+1)
	}
	if !w.deleted {
		after = append(after, w.binding)
	}
	p.bindings, p.written[ch.binding.Name] = byName(append(p.bindings, after...)), w
	added, removed := p.Index.replace(p.key, before, after)
	p.report(ctx, added, removed)

	switch {
	case w.deleted:
	case !slices.Equal(w.binding.Subjects, ch.binding.Subjects), w.binding.Annotations[adminv1.AnnotationEnds] != ch.binding.Annotations[adminv1.AnnotationEnds]:
		p.todo.everyone = true
		return fmt.Errorf("a webhook changed what was written to binding %s", ch.binding.Name)
	case len(w.binding.Subjects) == 0:
		return queue.ErrRetry // Its finalizers are gone, and the delete is still to come.
	}
	return nil
}

// finish puts back what is left to do, and arms the timer for the next expiry.
func (p *pass) finish(removalErr, additionErr error) {
	var next time.Time
	var unsettled []rbacv1.Subject
	for subject, holder := range p.holders {
		e, _ := p.Index.get(p.key, subject)
		if next = access.Earlier(next, holder.Claim.Until); e.binding == "" || e.end != endOf(holder.Claim.Until) {
			if unsettled = append(unsettled, subject); p.now.Before(e.end.time()) {
				next = access.Earlier(next, e.end.time())
			}
		}
	}
	p.edit(p.target, func(s *state) {
		if !p.todo.everyone {
			next = access.Earlier(next, s.nextExpiry)
		}
		s.nextExpiry, s.syncing = next, false
		s.removal = s.removal || removalErr != nil
		s.everyone = s.everyone || removalErr != nil || (p.todo.everyone && (additionErr != nil || len(unsettled) > 0))
		for _, subject := range unsettled {
			if name, ok := userOf(subject); ok {
				s.addUser(name)
			}
		}
		if len(p.bindings)+len(p.written)+len(s.users) == 0 && !s.everyone {
			if delete(p.targets[p.target.Namespace], p.target); len(p.targets[p.target.Namespace]) == 0 {
				delete(p.targets, p.target.Namespace)
			}
		}
	})
	p.Queue.AddAt(p.target, next)
	if p.unfinished && additionErr == nil {
		p.Queue.Add(p.target)
	}
	if len(p.written) > 0 {
		p.Queue.AddAfter(p.target, caches.WatchGap)
	}
}
