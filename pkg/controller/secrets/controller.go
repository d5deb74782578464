// Package secrets is the controller's loop for Roster's Secrets. It removes sessions that have
// ended and Secrets whose User is gone, and keeps bots' kubeconfigs fresh.
package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/kubeconfig"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// Address is what goes into bots' kubeconfigs, or why the controller does not know.
type Address struct {
	Cluster kubeconfig.Cluster
	Unknown error
}

// Controller is keyed by User.
type Controller struct {
	clients  caches.Clients
	sessions session.Store
	caches   *caches.Caches
	ledger   *ledger.Ledger
	address  Address
	clock    clock.WithTicker
	queue    *queue.Queue[cache.ObjectName]
	onChange func(cache.ObjectName)
	attempts *flowcontrol.Backoff

	mu   sync.Mutex
	bots map[cache.ObjectName]bot
}

// New returns a Controller with its handlers registered. The caches must be full.
func New(clients caches.Clients, c *caches.Caches, l *ledger.Ledger, address Address, clock clock.WithTicker) *Controller {
	controller := &Controller{
		clients: clients, sessions: session.Store{Core: clients.Kube.CoreV1()}, caches: c, ledger: l, address: address, clock: clock,
		onChange: func(cache.ObjectName) {},
		attempts: flowcontrol.NewBackOff(200*time.Millisecond, 20*time.Second),
		bots:     map[cache.ObjectName]bot{},
	}
	controller.attempts.Clock = clock
	controller.queue = queue.New(queue.Config[cache.ObjectName]{Name: "credentials", Clock: clock, Namespace: queue.NamespaceOf, Removal: controller.isRemoval})
	caches.Watch(c, c.Secrets, func(before, after *corev1.Secret) {
		for _, secret := range []*corev1.Secret{before, after} {
			if secret != nil && caches.UserOfSecret(secret).Name != "" {
				controller.queue.Add(caches.UserOfSecret(secret))
			}
		}
	})
	caches.Watch(c, c.Users, func(before, after *adminv1.User) {
		if name := cache.MetaObjectToName(cmp.Or(after, before)); before != nil && before.Spec.KubeconfigSecret != nil && caches.SpecChanged(before, after) {
			controller.queue.Add(name)
		} else if caches.SpecChanged(before, after) {
			controller.enqueue(name)
		}
	})
	l.OnChange(controller.enqueue)
	c.WatchGuard(func() {
		for _, user := range caches.List(c.Users) {
			controller.enqueue(cache.MetaObjectToName(user))
		}
	})
	return controller
}

// enqueue passes over the many Users who have no Secret and ask for none.
func (c *Controller) enqueue(name cache.ObjectName) {
	if user := caches.Get(c.caches.Users, name); (user != nil && user.Spec.KubeconfigSecret != nil) || len(c.caches.SecretsOf(name)) > 0 {
		c.queue.Add(name)
	}
}

// OnChange calls changed whenever the answer of Condition may have changed. Call it before Run.
func (c *Controller) OnChange(changed func(cache.ObjectName)) { c.onChange = changed }

// Run syncs until ctx ends, and returns when its workers have.
func (c *Controller) Run(ctx context.Context, workers int) { c.queue.Run(ctx, workers, c.sync) }

func (c *Controller) sync(ctx context.Context, name cache.ObjectName) error {
	view := c.caches.View()
	user, now := caches.Get(c.caches.Users, name), c.clock.Now()
	var errs []error
	for _, secret := range c.caches.SecretsOf(name) {
		if secret.DeletionTimestamp != nil {
			continue
		}
		cause, err := c.obsolete(ctx, secret, user, now)
		if err == nil && cause != "" {
			err = c.delete(ctx, secret, cause)
		}
		errs = append(errs, err)
	}
	return errors.Join(append(errs, c.syncBot(ctx, view, name, user, now))...)
}

// obsolete returns why a Secret should go, or "". The sessions of a deleted ServiceAccount are left to
// the garbage collector: their tokens are already dead.
func (c *Controller) obsolete(ctx context.Context, secret *corev1.Secret, user *adminv1.User, now time.Time) (string, error) {
	name := caches.UserOfSecret(secret)
	if s := session.FromSecret(secret); s != nil {
		cause := ended(s, user, now)
		if cause == "" {
			c.queue.AddAt(name, s.Expires)
		}
		return cause, nil
	}

	if _, owner := account.OwnerOf(secret); user == nil || user.UID != owner {
		// An invite can be made before the cache has its User, so only the server's word will do.
		live, err := c.clients.Roster.AdminV1().Users(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || (err == nil && live.UID != owner) {
			return "its User is gone", nil
		}
		return "", err
	}
	if secret.Labels[adminv1.LabelKind] == kubeconfigKind && (!wantsKubeconfig(user, now) || user.Spec.KubeconfigSecret.Name != secret.Name) {
		return "the User is inactive or no longer asks for it", nil
	}
	return "", nil
}

// ended returns why a session should go, or "". user may be nil.
func ended(s *session.Session, user *adminv1.User, now time.Time) string {
	switch {
	case !now.Before(s.Expires):
		return "the session has expired"
	case s.Origin == session.OriginBot && !wantsKubeconfig(user, now):
		return "the User no longer has a kubeconfigSecret"
	default:
		return ""
	}
}

func wantsKubeconfig(user *adminv1.User, now time.Time) bool {
	return user != nil && access.Inactive(user, now) == "" && user.Spec.KubeconfigSecret != nil
}

// isRemoval holds for a sync that can only delete. It runs for each event, so it looks at no Secret.
func (c *Controller) isRemoval(name cache.ObjectName) bool {
	return !wantsKubeconfig(caches.Get(c.caches.Users, name), c.clock.Now())
}

// OldestRemoval returns how long the oldest sync that can only delete has waited.
func (c *Controller) OldestRemoval() time.Duration { return c.queue.OldestRemoval() }

func (c *Controller) delete(ctx context.Context, secret *corev1.Secret, cause string) error {
	err := c.clients.Kube.CoreV1().Secrets(secret.Namespace).Delete(ctx, secret.Name, *metav1.NewRVDeletionPrecondition(secret.ResourceVersion))
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("deleting Secret %s: %w", secret.Name, err)
	}
	klog.FromContext(ctx).Info("Secret deleted", "secret", klog.KObj(secret), "username", caches.UserOfSecret(secret).Name, "cause", cause)
	return nil
}
