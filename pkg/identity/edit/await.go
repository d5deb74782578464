package edit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/poll"
	"github.com/kuberoster/roster/pkg/when"
)

// Condition returns a condition of the object's present generation, or nil.
func Condition(object metav1.Object, conditions []metav1.Condition, conditionType string) *metav1.Condition {
	condition := meta.FindStatusCondition(conditions, conditionType)
	if condition == nil || condition.ObservedGeneration != object.GetGeneration() {
		return nil
	}
	return condition
}

func ready(object metav1.Object, conditions []metav1.Condition) *metav1.Condition {
	return Condition(object, conditions, adminv1.ConditionReady)
}

// Await reads the User again and again until done or out of patience, and returns the last reading
// either way.
func (c *Client) Await(ctx context.Context, user *adminv1.User, patience time.Duration, done func(*adminv1.User) (bool, error)) (*adminv1.User, error) {
	return await(ctx, c.users(user), user, patience, done)
}

// AwaitGroup is Await for a Group.
func (c *Client) AwaitGroup(ctx context.Context, group *adminv1.Group, patience time.Duration, done func(*adminv1.Group) (bool, error)) (*adminv1.Group, error) {
	return await(ctx, c.groups(group), group, patience, done)
}

// AwaitRevoked fails unless the controller reports, in time, that the User holds nothing that it should
// not. It goes by status because a help desk cannot read bindings.
func (c *Client) AwaitRevoked(ctx context.Context, user *adminv1.User) (*adminv1.User, error) {
	return awaitRevoked(ctx, c, c.users(user), user, func(user *adminv1.User) []metav1.Condition { return user.Status.Conditions })
}

// AwaitGroupRevoked is AwaitRevoked for a Group's members and external subjects.
func (c *Client) AwaitGroupRevoked(ctx context.Context, group *adminv1.Group) (*adminv1.Group, error) {
	return awaitRevoked(ctx, c, c.groups(group), group, func(group *adminv1.Group) []metav1.Condition { return group.Status.Conditions })
}

func awaitRevoked[T object[T]](ctx context.Context, c *Client, api resource[T], changed T, conditions func(T) []metav1.Condition) (T, error) {
	if !c.Waits() {
		return changed, nil
	}
	latest, err := await(ctx, api, changed, c.Timeout, func(latest T) (bool, error) { return revoked(ready(latest, conditions(latest))), nil })
	if condition := ready(latest, conditions(latest)); err == nil && !revoked(condition) {
		err = errors.New(unsettled(condition))
	}
	return latest, err
}

// revoked relies on the controller, which writes no other reason while a removal is under way.
func revoked(ready *metav1.Condition) bool {
	return ready != nil && ready.Reason != adminv1.ReasonRevocationPending
}

func unsettled(ready *metav1.Condition) string {
	if ready == nil {
		return "the controller has not acted on the latest change. Is it running?"
	}
	return ready.Reason + ": " + ready.Message
}

// AwaitSessionEnded follows the delete of a session.
func (c *Client) AwaitSessionEnded(ctx context.Context, s *session.Session) error {
	return c.awaitDeleted(ctx, "session "+s.ID, func() (metav1.Object, error) {
		return c.Kube.CoreV1().Secrets(s.Namespace).Get(ctx, s.SecretName(), metav1.GetOptions{})
	})
}

// AwaitSessionsEnded follows the delete of all a User's sessions.
func (c *Client) AwaitSessionsEnded(ctx context.Context, user *adminv1.User) error {
	left, err := c.Sessions(ctx, user)
	for _, s := range left {
		if err == nil {
			err = c.AwaitSessionEnded(ctx, s)
		}
	}
	return err
}

// awaitDeleted follows the delete of a ServiceAccount or a session. It fails while a finalizer keeps
// that object's tokens alive.
func (c *Client) awaitDeleted(ctx context.Context, what string, read func() (metav1.Object, error)) error {
	if !c.Waits() {
		return nil
	}
	var held error
	err := poll.Until(ctx, c.Timeout, func() (bool, error) {
		held = nil
		object, err := read()
		if apierrors.IsNotFound(err) {
			return true, nil
		}
		if err != nil {
			return false, err
		}
		// One that is not being deleted is a successor.
		if deleted := object.GetDeletionTimestamp(); deleted != nil && c.Now().Before(deleted.Add(session.FinalizerLeeway)) {
			held = fmt.Errorf("a finalizer (%s) holds %s, so the API server honours its tokens until %s",
				strings.Join(object.GetFinalizers(), ", "), what, when.Format(deleted.Add(session.FinalizerLeeway).In(c.Now().Location())))
		}
		return held == nil, nil
	})
	return errors.Join(err, held)
}

// Waits reports whether the client stores changes and waits for their effect.
func (c *Client) Waits() bool { return c.Mode == Store && c.Timeout > 0 }

func await[T object[T]](ctx context.Context, api resource[T], latest T, patience time.Duration, done func(T) (bool, error)) (T, error) {
	stale := false
	err := poll.Until(ctx, patience, func() (_ bool, err error) {
		if stale {
			if latest, err = reread(ctx, api, latest); err != nil {
				return false, err
			}
		}
		stale = true
		return done(latest)
	})
	return latest, err
}
