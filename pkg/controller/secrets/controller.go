// Package secrets is the controller's loop for Roster's Secrets. It removes sessions that have
// ended and Secrets whose User is gone, and keeps bots' kubeconfigs fresh.
package secrets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	// Changed is told when the answer of Condition or StillIssued may have changed.
	Changed func(cache.ObjectName)
	Queue   *queue.Queue[cache.ObjectName]

	clients  caches.Clients
	sessions session.Store
	caches   *caches.Caches
	ledger   *ledger.Ledger
	address  Address
	clock    clock.WithTicker
	attempts *flowcontrol.Backoff
	started  time.Time

	mu   sync.Mutex
	bots map[cache.ObjectName]bot
}

// New returns a Controller with nothing queued.
func New(clients caches.Clients, c *caches.Caches, l *ledger.Ledger, address Address, clock clock.WithTicker) *Controller {
	controller := &Controller{
		clients: clients, sessions: session.Store{Core: clients.Kube.CoreV1()}, caches: c, ledger: l, address: address, clock: clock, started: clock.Now(),
		attempts: flowcontrol.NewBackOff(200*time.Millisecond, 20*time.Second),
		bots:     map[cache.ObjectName]bot{},
	}
	controller.attempts.Clock = clock
	controller.Queue = queue.New(queue.Config[cache.ObjectName]{Name: "credentials", Clock: clock, Namespace: queue.NamespaceOf, Removal: controller.isRemoval})
	return controller
}

// SecretChanged handles the event of one of Roster's Secrets.
func (c *Controller) SecretChanged(before, after *corev1.Secret) {
	for _, secret := range []*corev1.Secret{before, after} {
		if secret != nil && caches.UserOfSecret(secret).Name != "" {
			c.Queue.Add(caches.UserOfSecret(secret))
			c.Changed(caches.UserOfSecret(secret))
		}
	}
}

// UserChanged handles a User's event.
func (c *Controller) UserChanged(before, after *adminv1.User) {
	switch name := cache.MetaObjectToName(cmp.Or(after, before)); {
	case !caches.SpecChanged(before, after):
	case before != nil && before.Spec.KubeconfigSecret != nil:
		c.Queue.Add(name)
	default:
		c.Enqueue(name)
	}
}

// Enqueue passes over the many Users who have no Secret and ask for none.
func (c *Controller) Enqueue(name cache.ObjectName) {
	if user := caches.Get(c.caches.Users, name); (user != nil && user.Spec.KubeconfigSecret != nil) || len(c.caches.SecretsOf(name)) > 0 {
		c.Queue.Add(name)
	}
}

// EnqueueAll is Enqueue for every User.
func (c *Controller) EnqueueAll() {
	for _, user := range caches.List(c.caches.Users) {
		c.Enqueue(cache.MetaObjectToName(user))
	}
}

// Run syncs until ctx ends, and returns when its workers have.
func (c *Controller) Run(ctx context.Context, workers int) { c.Queue.Run(ctx, workers, c.sync) }

func (c *Controller) sync(ctx context.Context, name cache.ObjectName) error {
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
	return errors.Join(append(errs, c.syncBot(ctx, name, user, now))...)
}

// obsolete returns why a Secret should go, or "". The sessions of a deleted ServiceAccount are left to
// the garbage collector: their tokens are already dead.
func (c *Controller) obsolete(ctx context.Context, secret *corev1.Secret, user *adminv1.User, now time.Time) (string, error) {
	name := caches.UserOfSecret(secret)
	if s := session.FromSecret(secret); s != nil {
		if !now.Before(s.Expires) {
			return "the session has expired", nil
		}
		if s.Origin == session.OriginBot && !wantsKubeconfig(user, now) {
			return "the User no longer has a kubeconfigSecret", nil
		}
		c.Queue.AddAt(name, s.Expires)
		return "", nil
	}

	if _, owner := account.OwnerOf(secret); user == nil || user.UID != owner {
		// An invite can be made before the cache has its User, so ask the server.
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

func wantsKubeconfig(user *adminv1.User, now time.Time) bool {
	return user != nil && access.Inactive(user, now) == "" && user.Spec.KubeconfigSecret != nil
}

// StillIssued reports whether a User that no longer asks for a kubeconfig still has sessions from one.
func (c *Controller) StillIssued(user *adminv1.User) bool {
	return user.Spec.KubeconfigSecret == nil && slices.ContainsFunc(c.caches.SecretsOf(cache.MetaObjectToName(user)), func(secret *corev1.Secret) bool {
		s := session.FromSecret(secret)
		return s != nil && s.Origin == session.OriginBot && secret.DeletionTimestamp == nil
	})
}

// isRemoval holds for a sync that can only delete. It runs for each event, so it looks at no Secret.
func (c *Controller) isRemoval(name cache.ObjectName) bool {
	return !wantsKubeconfig(caches.Get(c.caches.Users, name), c.clock.Now())
}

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
