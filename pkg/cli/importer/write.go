package importer

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/identity/member"
)

const (
	// fieldManager must not start with "kubectl": Flux undoes what such managers write.
	fieldManager = "roster-import"

	workers = 32
	// maxFailures ends a run against a server that is down, and lets one go on past a few bad objects.
	maxFailures = 20
	// objectTimeout bounds the requests for one object, which an interrupt does not cut short.
	objectTimeout = 2 * time.Minute
)

// Outcome is what an import did with one object.
type Outcome struct {
	// Object is the User or Group as the server has it.
	Object metav1.Object
	Kind   string
	Action Action
	// Fields says what changed, for people.
	Fields []string
	// Applied lists the changed fields that a manifest will put back.
	Applied []edit.Applied
}

// Done is called with each outcome, from many goroutines at once.
type Done func(context.Context, Outcome) error

// Apply writes the plan, and then waits until the access that it takes away has gone. When ctx ends it
// finishes the objects in hand and starts no more.
func (p *Plan) Apply(ctx context.Context, editor edit.Client, done Done) error {
	if err := p.Err(); err != nil {
		return err
	}
	editor.Manager = fieldManager
	if editor.Mode == edit.Store {
		trial := &writer{plan: p, editor: editor}
		trial.editor.Mode = edit.ServerDryRun
		if err := errors.Join(rehearse(ctx, p.groups, groupNeeds, trial.group), rehearse(ctx, p.users, userNeeds, trial.user)); err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
	}
	// Leavers go first, so that a run which is cut short has taken access away before it gives any.
	var leavers, others []change[*adminv1.User]
	for _, c := range p.users {
		if c.before != nil && p.inactive(c.after) {
			leavers = append(leavers, c)
		} else {
			others = append(others, c)
		}
	}
	w := &writer{plan: p, editor: editor, done: done}
	leaversErr := each(ctx, leavers, editor.Timeout, w.user)
	// Users wait for the Groups: if someone else has just taken a Group's name, nobody may join it.
	if err := each(ctx, p.groups, editor.Timeout, w.group); err != nil {
		return errors.Join(leaversErr, err)
	}
	if err := errors.Join(leaversErr, each(ctx, others, editor.Timeout, w.user), context.Cause(ctx)); err != nil {
		return err
	}
	return w.awaitRevocations(ctx)
}

// needs tells apart the writes that may take different permissions.
type needs struct {
	action                                                                Action
	admin, groups, grants, subjects, identities, active, extended, record bool
}

func userNeeds(c change[*adminv1.User]) needs {
	was := ptr.Deref(c.before, adminv1.User{})
	before, after := &was.Spec, &c.after.Spec
	return needs{
		action:     c.action,
		admin:      after.IsAdmin && !before.IsAdmin,
		groups:     len(missing(after.Groups, before.Groups)) > 0,
		grants:     len(missing(after.Grants, before.Grants)) > 0,
		identities: len(missing(after.Identities, before.Identities)) > 0,
		active:     ptr.Deref(after.IsActive, true) && !ptr.Deref(before.IsActive, true),
		extended:   later(after.ExpiresAt, before.ExpiresAt),
		record: idOf(&was) != idOf(c.after) || was.Annotations[AnnotationAddress] != c.after.Annotations[AnnotationAddress] ||
			listOf(&was) != "" && listOf(&was) != listOf(c.after),
	}
}

func groupNeeds(c change[*adminv1.Group]) needs {
	before, after := ptr.Deref(c.before, adminv1.Group{}).Spec, c.after.Spec
	return needs{
		action:   c.action,
		grants:   len(missing(after.Grants, before.Grants)) > 0,
		subjects: len(missing(after.ExternalSubjects, before.ExternalSubjects)) > 0,
	}
}

// rehearse dry-runs one write of each sort, so that a caller who may make only some of them makes none.
func rehearse[T object[T]](ctx context.Context, changes []change[T], sort func(change[T]) needs, write func(context.Context, change[T]) error) error {
	tried := map[needs]bool{}
	for _, c := range changes {
		if c.action == Unchanged {
			continue
		}
		if n := sort(c); !tried[n] {
			tried[n] = true
			if err := write(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// each does the work for many items at once. The work on one may include a wait of that length.
func each[T any](ctx context.Context, items []T, wait time.Duration, work func(context.Context, T) error) error {
	var (
		next, failed atomic.Int64
		running      sync.WaitGroup
	)
	errs := make([]error, len(items))
	for range workers {
		running.Go(func() {
			for ctx.Err() == nil && failed.Load() < maxFailures {
				i := next.Add(1) - 1
				if i >= int64(len(items)) {
					return
				}
				inHand, cancel := context.WithTimeout(context.WithoutCancel(ctx), objectTimeout+wait)
				if errs[i] = work(inHand, items[i]); errs[i] != nil {
					failed.Add(1)
				}
				cancel()
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

type writer struct {
	plan   *Plan
	editor edit.Client
	done   Done

	mu sync.Mutex
	// revoking holds the Users and Groups whose lost access may still be in force.
	revoking []metav1.Object
	// changes are what the member clusters must confirm. They were made in namespace.
	changes   []member.Change
	namespace string
}

func (w *writer) user(ctx context.Context, c change[*adminv1.User]) error {
	editor, store := w.editor, w.editor.ChangeUser
	if w.plan.inactive(c.after) {
		editor.Timeout = 0 // The waiting comes after every write, so that it holds up no other leaver.
		store = editor.Deactivate
	}
	// An earlier run may have stored a change and then failed to see it take effect.
	unfinished := c.before != nil && w.plan.inactive(c.before) == w.plan.inactive(c.after) && w.plan.unfinished(c.before)
	result, err := write(ctx, c, unfinished, editor.CreateUser, editor.Roster.AdminV1().Users(c.after.Namespace).Get, store)
	if err != nil {
		return about("User", c.after, err)
	}
	outcome := Outcome{Object: result.After, Kind: "User", Action: actionOf(result), Applied: result.Applied}
	if result.Changed {
		d := userDifference(result.Before, result.After)
		left := result.Before != nil && !w.plan.inactive(result.Before) && w.plan.inactive(result.After)
		outcome.Fields, unfinished = d.fields, unfinished || d.takesAway || left
		if left {
			outcome.Action = Suspended
		}
	}
	if c.absent && result.Changed {
		outcome.Fields = append(outcome.Fields, "not in the file")
	}
	return w.finish(ctx, outcome, unfinished, c.absent && !result.Changed)
}

func (w *writer) group(ctx context.Context, c change[*adminv1.Group]) error {
	result, err := write(ctx, c, false, w.editor.CreateGroup, w.editor.Roster.AdminV1().Groups(c.after.Namespace).Get, w.editor.ChangeGroup)
	if err != nil {
		return about("Group", c.after, err)
	}
	d := groupDifference(result.Before, result.After)
	if c.absent && result.Changed {
		d.fields = append(d.fields, "not in the file")
	}
	unfinished := c.before != nil && revocationInDoubt(c.before, c.before.Status.Conditions)
	return w.finish(ctx, Outcome{result.After, "Group", actionOf(result), d.fields, result.Applied}, unfinished || d.takesAway, c.absent && !result.Changed)
}

func (w *writer) finish(ctx context.Context, outcome Outcome, revoking, quiet bool) error {
	if revoking {
		w.mu.Lock()
		w.revoking = append(w.revoking, outcome.Object)
		w.mu.Unlock()
	}
	// What is unchanged may have lost access in an earlier run, which a member has yet to confirm.
	if revoking || outcome.Action == Unchanged {
		w.follow(outcome.Object)
	}
	if w.done == nil || quiet {
		return nil
	}
	return about(outcome.Kind, outcome.Object, w.done(ctx, outcome))
}

func (w *writer) follow(object metav1.Object) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch w.namespace = object.GetNamespace(); object := object.(type) {
	case *adminv1.User:
		w.changes = append(w.changes, member.UserChanged(object))
	case *adminv1.Group:
		w.changes = append(w.changes, member.GroupChanged(object))
	}
}

// about names the object in an error, which may be nil.
func about(kind string, object metav1.Object, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", kind, object.GetName(), err)
}

func actionOf[T object[T]](result edit.Result[T]) Action {
	switch {
	case result.Before == nil:
		return Created
	case result.Changed:
		return Updated
	}
	return Unchanged
}

// write makes one change. If the object is no longer as the plan saw it, the same rules apply to what
// it is now: someone who was suspended a moment ago stays suspended.
func write[T object[T]](
	ctx context.Context, c change[T], evenUnchanged bool,
	create func(context.Context, T) (T, error),
	get func(context.Context, string, metav1.GetOptions) (T, error),
	store func(context.Context, T, func(T) error) (edit.Result[T], error),
) (edit.Result[T], error) {
	current := c.before
	switch {
	case c.action == Unchanged && !evenUnchanged:
		return edit.Result[T]{Before: current, After: current}, nil
	case c.action == Created:
		created, err := create(ctx, c.after)
		if !apierrors.IsAlreadyExists(err) {
			return edit.Result[T]{After: created, Changed: true}, err
		}
		if current, err = get(ctx, c.after.GetName(), metav1.GetOptions{}); err != nil {
			return edit.Result[T]{}, err
		}
	}
	return store(ctx, current, func(latest T) error {
		var report batch.Report
		merged := c.merge(latest, &report)
		if report.Err() != nil {
			return errors.New("it changed during the import, and is left as it is")
		}
		merged.DeepCopyInto(latest)
		return nil
	})
}
