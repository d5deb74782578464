package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
)

const (
	workers = 32
	// maxFailures ends a run against a server that is down, and lets one go on past a few bad objects.
	maxFailures = 20
	// objectTimeout bounds the work on one object, which an interrupt does not cut short.
	objectTimeout = 2 * time.Minute
)

// ApplyOptions say how to write a plan.
type ApplyOptions struct {
	// DryRun has the API server check every write and store none.
	DryRun bool
	// Done is called with each User or Group as the server has it, from many goroutines at once.
	Done func(ctx context.Context, object metav1.Object, action Action) error
}

// Apply writes the plan. When ctx ends it finishes the objects in hand and starts no more.
func (p *Plan) Apply(ctx context.Context, client adminclient.AdminV1Interface, options ApplyOptions) error {
	if err := p.Err(); err != nil {
		return err
	}
	groups := writer[*adminv1.Group]{"Group", client.Groups(p.rules.Namespace), options}
	users := writer[*adminv1.User]{"User", client.Users(p.rules.Namespace), options}
	if !options.DryRun {
		if err := errors.Join(rehearse(ctx, groups, p.groups, groupNeeds), rehearse(ctx, users, p.users, userNeeds)); err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
	}
	// Leavers go first, so that a run which is cut short has taken access away before it gives any.
	var leavers, others []change[*adminv1.User]
	for _, c := range p.users {
		if c.before != nil && access.Inactive(c.after, p.rules.Now) != "" {
			leavers = append(leavers, c)
		} else {
			others = append(others, c)
		}
	}
	// Users wait for the Groups: if someone else has just taken a Group's name, nobody may join it.
	leaversErr := users.writeAll(ctx, leavers)
	if err := groups.writeAll(ctx, p.groups); err != nil {
		return errors.Join(leaversErr, err)
	}
	return errors.Join(leaversErr, users.writeAll(ctx, others), context.Cause(ctx))
}

// needs tells apart the writes that may take different permissions.
type needs struct {
	action                                            Action
	admin, groups, grants, subjects, active, extended bool
}

func userNeeds(c change[*adminv1.User]) needs {
	before, after := ptr.Deref(c.before, adminv1.User{}).Spec, c.after.Spec
	return needs{
		action:   c.action(),
		admin:    after.IsAdmin && !before.IsAdmin,
		groups:   len(after.Groups) > len(before.Groups),
		grants:   adds(before.Grants, after.Grants),
		active:   ptr.Deref(after.IsActive, true) && !ptr.Deref(before.IsActive, true),
		extended: before.ExpiresAt != nil && (after.ExpiresAt == nil || before.ExpiresAt.Before(after.ExpiresAt)),
	}
}

func groupNeeds(c change[*adminv1.Group]) needs {
	before, after := ptr.Deref(c.before, adminv1.Group{}).Spec, c.after.Spec
	return needs{action: c.action(), grants: adds(before.Grants, after.Grants), subjects: adds(before.ExternalSubjects, after.ExternalSubjects)}
}

func adds[T any](before, after []T) bool {
	return slices.ContainsFunc(after, func(entry T) bool {
		return !slices.ContainsFunc(before, func(was T) bool { return equality.Semantic.DeepEqual(was, entry) })
	})
}

// rehearse dry-runs one write of each sort, so that a caller who may make only some of them makes none.
func rehearse[T object](ctx context.Context, w writer[T], changes []change[T], sort func(change[T]) needs) error {
	w.options = ApplyOptions{DryRun: true}
	tried := map[needs]bool{}
	for _, c := range changes {
		if n := sort(c); !tried[n] {
			tried[n] = true
			if err := w.write(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

type resource[T object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	Create(ctx context.Context, object T, options metav1.CreateOptions) (T, error)
	Update(ctx context.Context, object T, options metav1.UpdateOptions) (T, error)
}

type writer[T object] struct {
	kind     string
	resource resource[T]
	options  ApplyOptions
}

func (w writer[T]) writeAll(ctx context.Context, changes []change[T]) error {
	var (
		next, failed atomic.Int64
		running      sync.WaitGroup
	)
	errs := make([]error, len(changes))
	for range workers {
		running.Go(func() {
			for ctx.Err() == nil && failed.Load() < maxFailures {
				i := next.Add(1) - 1
				if i >= int64(len(changes)) {
					return
				}
				inHand, cancel := context.WithTimeout(context.WithoutCancel(ctx), objectTimeout)
				if errs[i] = w.write(inHand, changes[i]); errs[i] != nil {
					failed.Add(1)
				}
				cancel()
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

// write makes one change. If the object is no longer as the plan saw it, the same rules apply to what
// it is now: someone who was suspended a moment ago stays suspended.
func (w writer[T]) write(ctx context.Context, c change[T]) error {
	var dryRun []string
	if w.options.DryRun {
		dryRun = []string{metav1.DryRunAll}
	}
	name, stale := c.after.GetName(), false
	var stored T
	var action Action
	err := retry.OnError(retry.DefaultRetry, func(err error) bool {
		stale = apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
		return stale
	}, func() (err error) {
		if stale {
			if stored, err = w.resource.Get(ctx, name, metav1.GetOptions{}); err != nil {
				return err
			}
			var report batch.Report
			if c = newChange(stored, &report, c.merge); report.Err() != nil {
				return errors.New("it changed during the import, and is left as it is")
			}
		}
		switch action = c.action(); action {
		case Created:
			stored, err = w.resource.Create(ctx, c.after, metav1.CreateOptions{DryRun: dryRun})
		case Updated:
			stored, err = w.resource.Update(ctx, c.after, metav1.UpdateOptions{DryRun: dryRun})
		case Unchanged:
			stored = c.before
		}
		return err
	})
	if err == nil && w.options.Done != nil {
		err = w.options.Done(ctx, stored, action)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", w.kind, name, err)
	}
	return nil
}
