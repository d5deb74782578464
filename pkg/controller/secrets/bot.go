package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// Reasons of the KubeconfigReady condition, besides those that it shares with Ready.
const (
	reasonIssued            = "Issued"
	reasonSecretConflict    = "SecretConflict"
	reasonClusterURLMissing = "ClusterURLMissing"
)

var errConflict = errors.New("a Secret of that name exists and is not this User's kubeconfig; delete it or name another")

// bot is the outcome of a User's last sync.
type bot struct {
	generation      int64
	reason, message string
	// wrote is the resourceVersion of the last write, which the cache may not have yet.
	wrote string
}

// Condition returns the User's KubeconfigReady condition: one, or none before the first outcome.
func (c *Controller) Condition(user *adminv1.User) []metav1.Condition {
	c.mu.Lock()
	b := c.bots[cache.MetaObjectToName(user)]
	c.mu.Unlock()
	if b.reason == "" || b.generation != user.Generation {
		// After a restart, keep the stored condition until the User's first sync.
		if stored := meta.FindStatusCondition(user.Status.Conditions, adminv1.ConditionKubeconfigReady); stored != nil && stored.ObservedGeneration == user.Generation {
			return []metav1.Condition{*stored}
		}
		return nil
	}
	condition := metav1.Condition{Type: adminv1.ConditionKubeconfigReady, Status: metav1.ConditionFalse, Reason: b.reason, Message: b.message}
	if b.reason == reasonIssued {
		condition.Status = metav1.ConditionTrue
	}
	return []metav1.Condition{condition}
}

func (c *Controller) syncBot(ctx context.Context, name cache.ObjectName, user *adminv1.User, now time.Time) error {
	c.mu.Lock()
	before := c.bots[name]
	delete(c.bots, name)
	if user == nil || user.Spec.KubeconfigSecret == nil {
		c.mu.Unlock()
		return nil
	}
	c.bots[name] = before
	c.mu.Unlock()
	if caches.Behind(c.caches.Secrets, before.wrote) {
		return queue.ErrRetry
	}

	after, err := c.refresh(ctx, user, now)
	switch {
	case errors.Is(err, errConflict):
		// Others' Secrets are not watched, so only a retry can find this one gone.
		after, err = bot{reason: reasonSecretConflict, message: err.Error()}, queue.ErrRetry
	case err != nil && !queue.Stale(err):
		after = bot{reason: adminv1.ReasonFailed, message: err.Error()}
	}
	if after.reason != "" {
		after.generation = user.Generation
		c.mu.Lock()
		c.bots[name] = after
		c.mu.Unlock()
		c.Changed(name)
	}
	return err
}

// refresh issues a kubeconfig unless the one in place is good. It has no outcome while the User waits
// for its first ServiceAccount.
func (c *Controller) refresh(ctx context.Context, user *adminv1.User, now time.Time) (bot, error) {
	name := cache.MetaObjectToName(user)
	if reason := access.Inactive(user, now); reason != "" {
		return bot{reason: reason}, nil
	}
	c.Queue.AddAt(name, access.End(user.Spec.ExpiresAt))
	secret := caches.Get(c.caches.Secrets, cache.NewObjectName(user.Namespace, user.Spec.KubeconfigSecret.Name))
	sa, _ := c.ledger.Account(name)
	if recorded, _ := c.ledger.Recorded(name); sa == nil || !account.BelongsTo(sa, user) {
		return bot{reason: adminv1.ReasonPending, message: "the User has no ServiceAccount"}, nil
	} else if !recorded {
		return bot{}, nil
	}
	if renewal, good := c.renewal(secret, user, sa, now); good {
		c.Queue.AddAt(name, renewal)
		return bot{reason: reasonIssued}, nil
	}
	if c.address.Unknown != nil {
		return waiting(reasonClusterURLMissing, c.address.Unknown)
	}

	// Each attempt causes events, and events bypass the queue's backoff. So attempts have a backoff of their own.
	// It applies after a success too, since something may keep overwriting the Secret.
	attempt := fmt.Sprint(user.UID, *user.Spec.KubeconfigSecret)
	if c.attempts.IsInBackOffSinceUpdate(attempt, now) {
		return bot{}, queue.ErrRetry
	}
	outcome, err := c.replace(ctx, user, sa, now)
	c.attempts.GC()
	c.attempts.Next(attempt, c.clock.Now())
	return outcome, err
}

// waiting is the outcome for a cause that no retry would fix.
func waiting(reason string, cause error) (bot, error) {
	return bot{reason: reason, message: cause.Error()}, nil
}

// replace reads the Secret from the server: the cache has only Roster's own, and only in part.
func (c *Controller) replace(ctx context.Context, user *adminv1.User, sa *corev1.ServiceAccount, now time.Time) (bot, error) {
	secret, err := c.clients.Kube.CoreV1().Secrets(user.Namespace).Get(ctx, user.Spec.KubeconfigSecret.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return c.issueVerified(ctx, nil, user, sa, now)
	}
	if err != nil {
		return bot{}, fmt.Errorf("reading the Secret: %w", err)
	}
	owner, uid := account.OwnerOf(secret)
	isKubeconfig := secret.Labels[adminv1.LabelKind] == kubeconfigKind || secret.Annotations[adminv1.AnnotationDigest] != ""
	if owner != user.Name || !isKubeconfig {
		return bot{}, errConflict
	}
	if uid != user.UID || secret.DeletionTimestamp != nil {
		return bot{}, errors.Join(queue.ErrRetry, c.delete(ctx, secret, "its User is gone"))
	}
	// What the cache has not seen yet may be a good kubeconfig.
	cached := caches.Get(c.caches.Secrets, cache.MetaObjectToName(secret))
	if cached != nil && cached.ResourceVersion != secret.ResourceVersion {
		return bot{}, queue.ErrRetry
	}
	if !c.intact(cached, user) {
		return c.issueVerified(ctx, secret, user, sa, now)
	}
	return c.issue(ctx, secret, user, sa, now)
}

// issueVerified is for all but a plain renewal. A first or longer token adds access, so the admission
// policy must have been in force when the User asked for it.
func (c *Controller) issueVerified(ctx context.Context, previous *corev1.Secret, user *adminv1.User, sa *corev1.ServiceAccount, now time.Time) (bot, error) {
	view := c.caches.View()
	if _, err := view.Guard(); err != nil {
		return waiting(adminv1.ReasonPolicyMissing, err)
	}
	if _, err := view.Verify(ctx, access.Target{}, []caches.Holder{{User: user}}); err != nil {
		return bot{}, err
	}
	return c.issue(ctx, previous, user, sa, now)
}

// intact reports whether a cached Secret is as it was issued, and for the lifetime that the User asks for.
func (c *Controller) intact(secret *corev1.Secret, user *adminv1.User) bool {
	return secret != nil && secret.Annotations[adminv1.AnnotationDigest] == digest(c.clusterOf(secret), user, secret.Data[caches.ConfigDigestKey])
}

func (c *Controller) clusterOf(secret *corev1.Secret) string {
	return cmp.Or(secret.Annotations[adminv1.AnnotationCluster], c.address.Cluster.Name())
}

// renewal reports whether the Secret holds a token that is good for now, and when to replace it: half
// way through the life that the server gave it, unless it lasts as long as the User does.
func (c *Controller) renewal(secret *corev1.Secret, user *adminv1.User, sa *corev1.ServiceAccount, now time.Time) (time.Time, bool) {
	if !c.intact(secret, user) {
		return time.Time{}, false
	}
	stored := caches.Get(c.caches.Secrets, cache.NewObjectName(user.Namespace, secret.Annotations[adminv1.AnnotationSession]))
	if stored == nil {
		return time.Time{}, false
	}
	s := session.FromSecret(stored)
	if s == nil || !s.Live(sa, now) {
		return time.Time{}, false
	}
	// One for another address that is newer than this controller comes from a second one. Replacing it would never end.
	if c.address.Unknown == nil && c.clusterOf(secret) != c.address.Cluster.Name() && s.Created.Before(c.started) {
		return time.Time{}, false
	}
	if access.Ended(user.Spec.ExpiresAt, s.Expires.Add(time.Second)) {
		return s.Expires, true
	}
	renewal := s.Created.Add(s.Expires.Sub(s.Created) / 2)
	return renewal, now.Before(renewal)
}
