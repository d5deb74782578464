package members

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// unconfirmed waits for the member's own controller.
const unconfirmed waiting = ""

// syncCopy makes one User or Group in the member what the hub calls for. It returns no error once the member has
// confirmed that. A problem is something to report that no retry would mend.
func (l *link) syncCopy(ctx context.Context, k key) (problem string, err error) {
	if l.mirror.isUnsure(k) {
		if err := l.refresh(ctx, k); err != nil {
			return "", err
		}
	}
	have := l.mirror.get(k)
	want, holders := l.wanted(l.hub.caches.Policy(), k)
	for _, holder := range holders {
		l.queue.AddAt(k, holder.Claim.Until)
	}

	switch {
	case have.isOwn() && want != nil:
		return "the member has its own of that name, so this one is not copied", nil
	case have.isOwn(), have == nil && want == nil:
		return "", nil
	case have != nil && (want == nil || have.deleting || have.copy.Of != want.Of):
		if have, err = l.retire(ctx, k, have); err != nil || want == nil {
			return "", errors.Join(err, l.release(ctx, k, have))
		}
		if have != nil && have.deleting {
			return "", waiting("a finalizer holds the previous copy")
		}
	}
	if have == nil || have.altered || !have.copy.Equal(want) {
		return "", l.update(ctx, k, have, want)
	}
	if !have.confirmed {
		return have.problem, unconfirmed
	}
	if have.suspended {
		return "it is suspended on the member, and stays so until that is lifted there", nil
	}
	return have.problem, nil
}

// update writes the whole change if it may. Otherwise it writes the part that takes access away, which nothing holds back.
func (l *link) update(ctx context.Context, k key, have *held, want *access.Copy) (err error) {
	var narrowed *access.Copy
	if have != nil {
		narrowed = have.copy.Within(want)
	}
	if !want.Equal(narrowed) {
		err = l.admit(ctx, k, want)
	}
	if err == nil {
		_, err = l.write(ctx, k, have, want)
	}
	if err == nil {
		return unconfirmed
	}
	if have != nil && !want.Equal(narrowed) && (have.altered || !narrowed.Equal(have.copy)) {
		// The first write may have been stored after all, so the next sync must still look.
		unsure := l.mirror.isUnsure(k)
		if _, narrowErr := l.write(ctx, k, have, narrowed); narrowErr != nil && unsure {
			l.mirror.writing(k, want)
		}
	}
	return err
}

// retire ends a copy for good, tokens and all. The copy goes last, so that a restarted hub finds what is left to do.
// It returns the copy if that has to stay: the member has suspended it, or a finalizer holds it.
func (l *link) retire(ctx context.Context, k key, have *held) (_ *held, err error) {
	// An end in the past keeps the member from making a new ServiceAccount. isActive is left for the member's own use.
	empty := &access.Copy{Of: adminv1.Original{Hub: l.client().Hub}}
	if k.kind == kindUser {
		empty.ExpiresAt = &metav1.Time{Time: time.Unix(0, 0)}
	}
	emptied := have
	if !have.deleting && (have.altered || !have.copy.Equal(empty)) {
		emptied, err = l.write(ctx, k, have, empty)
	}
	if k.kind == kindUser { // Even if that failed: a full etcd still deletes.
		err = errors.Join(err, l.endAccount(ctx, k.name))
	}
	switch {
	case err != nil:
		return nil, err
	case k.kind == kindGroup && !emptied.confirmed:
		return nil, unconfirmed
	case emptied.suspended || emptied.deleting:
		return emptied, nil
	}
	// The member's controller has probably written a status since.
	if latest := l.mirror.get(k); latest != nil && latest.uid == emptied.uid && latest.generation == emptied.generation {
		emptied = latest
	}
	return nil, l.delete(ctx, k, emptied)
}

// endAccount deletes a copy's ServiceAccount itself, so that its tokens end even if the member's controller is down.
func (l *link) endAccount(ctx context.Context, name string) error {
	c := l.client()
	accounts := c.Kube.CoreV1().ServiceAccounts(c.Directory)
	sa, err := accounts.Get(ctx, name, metav1.GetOptions{})
	if err == nil && account.Owner(sa) != "" {
		err = deleteForGood(ctx, accounts.Delete, sa)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the ServiceAccount: %w", err)
	}
	return nil
}

// deleteForGood fails while a finalizer keeps the object, and so its tokens, alive.
func deleteForGood(ctx context.Context, remove func(context.Context, string, metav1.DeleteOptions) error, object metav1.Object) error {
	err := remove(ctx, object.GetName(), *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
	if err == nil && len(object.GetFinalizers()) > 0 {
		return errors.New("a finalizer holds it")
	}
	return err
}

// syncSession deletes the copy of a session that has ended on the hub. The login service makes the copies.
func (l *link) syncSession(ctx context.Context, k key, seenToEnd bool) error {
	hub, leaving := l.hub.caches, l.leaving.Load()
	lives := func(s *session.Session) bool {
		if s == nil || leaving {
			return false
		}
		sa := hub.ServiceAccount(cache.NewObjectName(s.Namespace, s.User))
		return sa != nil && s.Live(sa, l.hub.clock.Now())
	}
	name := (&session.Session{ID: k.name}).SecretName()
	have := l.mirror.get(k)
	if have == nil && !seenToEnd {
		return nil
	}
	if secret := caches.Get(hub.Secrets, cache.NewObjectName(hub.Directory, name)); have.isOwn() || secret != nil && lives(session.FromSecret(secret)) {
		return nil
	}
	if !seenToEnd && !leaving { // The copy's event may have come before the original's.
		if !l.lookups.TryAccept() {
			return queue.ErrRetry
		}
		original, err := session.Store{Core: l.hub.clients.Kube.CoreV1()}.Get(ctx, hub.Directory, k.name)
		if err != nil && !errors.Is(err, session.ErrNotFound) {
			return err
		}
		if lives(original) {
			return queue.ErrRetry
		}
	}

	c := l.client()
	secrets := c.Kube.CoreV1().Secrets(c.Directory)
	secret, err := secrets.Get(ctx, name, metav1.GetOptions{})
	if err == nil && secret.Labels[session.LabelHub] != "" {
		if err = deleteForGood(ctx, secrets.Delete, secret); err == nil {
			klog.FromContext(ctx).Info("Session's copy deleted", "session", k.name)
		}
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("ending the session's copy: %w", err)
	}
	return l.mirror.answered(k, have, nil)
}
