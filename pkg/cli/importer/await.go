package importer

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

// ErrAccessRemains starts the error of an import that stored everything, but did not see access end.
var ErrAccessRemains = errors.New("the file is imported, but some access that it ends may still work")

// unfinished reports whether a User may hold access that its spec no longer gives.
func (p *Plan) unfinished(user *adminv1.User) bool {
	if !p.inactive(user) {
		return revocationInDoubt(user, user.Status.Conditions)
	}
	ready := edit.Condition(user, user.Status.Conditions, adminv1.ConditionReady)
	return ready == nil || ready.Reason != adminv1.ReasonInactive && ready.Reason != adminv1.ReasonExpired
}

// revocationInDoubt is false for an object that the controller has never seen, which has no access.
func revocationInDoubt(object metav1.Object, conditions []metav1.Condition) bool {
	if len(conditions) == 0 {
		return false
	}
	ready := edit.Condition(object, conditions, adminv1.ConditionReady)
	return conditions[0].ObservedGeneration != object.GetGeneration() || ready != nil && ready.Reason == adminv1.ReasonRevocationPending
}

// awaitRevocations gives all the objects one timeout between them.
func (w *writer) awaitRevocations(ctx context.Context) error {
	if !w.editor.Waits() {
		return nil
	}
	deadline := time.Now().Add(w.editor.Timeout)
	// Unlike a write, a wait ends with an interrupt.
	err := each(ctx, w.revoking, 0, func(_ context.Context, object metav1.Object) (err error) {
		editor := w.editor
		editor.Directory = nil // The member clusters are asked once, for everyone.
		editor.Timeout = max(time.Until(deadline), time.Second)
		switch object := object.(type) {
		case *adminv1.Group:
			_, err = editor.AwaitGroupRevoked(ctx, object)
		case *adminv1.User:
			if w.plan.inactive(object) {
				_, err = editor.Deactivate(ctx, object, func(*adminv1.User) error { return nil })
			} else {
				_, err = editor.AwaitRevoked(ctx, object)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", object.GetName(), err)
		}
		return nil
	})
	editor := w.editor
	editor.Timeout = max(time.Until(deadline), time.Second)
	if err = errors.Join(err, editor.AwaitMembers(ctx, w.namespace, w.changes...), context.Cause(ctx)); err != nil {
		return fmt.Errorf("%w; run it again to check:\n%w", ErrAccessRemains, err)
	}
	return nil
}
