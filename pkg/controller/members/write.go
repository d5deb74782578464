package members

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

// A member whose CRDs are older must refuse a copy. If it dropped spec.copyOf, the copy would be its own for good.
const strict = metav1.FieldValidationStrict

// write creates a copy if have is nil, and otherwise replaces its spec.
func (l *link) write(ctx context.Context, k key, have *held, next *access.Copy) (*held, error) {
	c := l.client()
	users, groups := c.Roster.AdminV1().Users(c.Directory), c.Roster.AdminV1().Groups(c.Directory)
	name := metav1.ObjectMeta{Namespace: c.Directory, Name: k.name}
	l.mirror.writing(k, next)

	var stored runtime.Object
	var err error
	switch {
	case have == nil && k.kind == kindUser:
		stored, err = users.Create(ctx, &adminv1.User{ObjectMeta: name, Spec: next.UserSpec(true)}, metav1.CreateOptions{FieldValidation: strict})
	case have == nil:
		stored, err = groups.Create(ctx, &adminv1.Group{ObjectMeta: name, Spec: next.GroupSpec()}, metav1.CreateOptions{FieldValidation: strict})
	case k.kind == kindUser:
		stored, err = replaceSpec(ctx, users.Patch, k, have, next.UserSpec(!have.suspended))
	default:
		stored, err = replaceSpec(ctx, groups.Patch, k, have, next.GroupSpec())
	}
	if err != nil {
		return nil, fmt.Errorf("writing the copy: %w", err)
	}
	klog.FromContext(ctx).V(2).Info("Copy written", "kind", k.kind, "name", k.name)
	written, err := l.takeIn(k, have, stored)
	if err == nil && (!written.isCopy() || written.altered || !written.copy.Equal(next)) {
		err = errors.New("the member stored something other than the copy; does a webhook change it?")
	}
	return written, err
}

type patcher[T any] func(context.Context, string, types.PatchType, []byte, metav1.PatchOptions, ...string) (T, error)

// replaceSpec fails if the spec has changed since it was read, so that it lifts no suspension that it has not seen.
// A resourceVersion would make it fail after each write of status too.
func replaceSpec[T any, Spec adminv1.UserSpec | adminv1.GroupSpec](ctx context.Context, patch patcher[T], k key, have *held, spec Spec) (stored T, _ error) {
	uid, uidErr := json.Marshal(have.uid)
	value, valueErr := json.Marshal(spec)
	if err := errors.Join(uidErr, valueErr); err != nil {
		return stored, err
	}
	stored, err := patch(ctx, k.name, types.JSONPatchType, fmt.Appendf(nil,
		`[{"op":"test","path":"/metadata/uid","value":%s},{"op":"test","path":"/metadata/generation","value":%d},{"op":"add","path":"/spec","value":%s}]`,
		uid, have.generation, value), metav1.PatchOptions{FieldValidation: strict})
	// A failed test is the one Invalid that names no cause.
	var status *apierrors.StatusError
	if apierrors.IsInvalid(err) && errors.As(err, &status) && (status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0) {
		err = queue.ErrRetry
	}
	return stored, err
}

// delete names the resourceVersion, so that it cannot take a suspension along.
func (l *link) delete(ctx context.Context, k key, have *held) error {
	c := l.client()
	remove := c.Roster.AdminV1().Users(c.Directory).Delete
	if k.kind == kindGroup {
		remove = c.Roster.AdminV1().Groups(c.Directory).Delete
	}
	l.mirror.writing(k, nil)
	err := remove(ctx, k.name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &have.uid, ResourceVersion: &have.version}})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the copy: %w", err)
	}
	klog.FromContext(ctx).Info("Copy deleted", "kind", k.kind, "name", k.name)
	return l.mirror.answered(k, have, nil)
}

// release hands an emptied copy that the member has suspended over to the member, when that leaves. The suspension
// then stays, and nothing of the hub's does. have may be nil.
func (l *link) release(ctx context.Context, k key, have *held) error {
	if have == nil || !have.suspended || have.deleting || !l.leaving.Load() {
		return nil
	}
	if !have.confirmed { // Until then the member's policy keeps the end date in place.
		return unconfirmed
	}
	c := l.client()
	l.mirror.writing(k, nil)
	stored, err := replaceSpec(ctx, c.Roster.AdminV1().Users(c.Directory).Patch, k, have, adminv1.UserSpec{IsActive: ptr.To(false)})
	if err != nil {
		return fmt.Errorf("handing the suspended copy over: %w", err)
	}
	_, err = l.takeIn(k, have, stored)
	return err
}

// refresh reads a copy again after a write whose outcome is not known.
func (l *link) refresh(ctx context.Context, k key) (err error) {
	c, was := l.client(), l.mirror.get(k)
	var stored runtime.Object
	if k.kind == kindUser {
		stored, err = c.Roster.AdminV1().Users(c.Directory).Get(ctx, k.name, metav1.GetOptions{})
	} else {
		stored, err = c.Roster.AdminV1().Groups(c.Directory).Get(ctx, k.name, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return l.mirror.answered(k, was, nil)
	}
	if err != nil {
		return fmt.Errorf("reading the copy: %w", err)
	}
	_, err = l.takeIn(k, was, stored)
	return err
}

func (l *link) takeIn(k key, was *held, stored runtime.Object) (*held, error) {
	_, h, err := read(k.kind, stored)
	if err != nil {
		return nil, err
	}
	return h, l.mirror.answered(k, was, h)
}
