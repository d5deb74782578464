package main

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// Names knows what became of earlier ServiceAccounts. RBAC matches by name, so a new one would inherit
// whatever is still bound to its predecessor.
type Names interface {
	Vacant(name cache.ObjectName) bool
	Created(sa *corev1.ServiceAccount)
}

// Controller gives each active User a ServiceAccount, and takes it away again. The loops in
// pkg/controller build on that ServiceAccount.
type Controller struct {
	kubeClient kubernetes.Interface
	caches     *caches.Caches
	names      Names
	// workqueue holds the names of Users. Those whose ServiceAccount must go come first.
	workqueue *queue.Queue[cache.ObjectName]
	recorder  record.EventRecorder
	clock     clock.WithTicker
}

// NewController returns a Controller that has work queued for every User. The caches must be full.
func NewController(kubeClient kubernetes.Interface, informers *caches.Caches, names Names, recorder record.EventRecorder, clock clock.WithTicker) *Controller {
	c := &Controller{kubeClient: kubeClient, caches: informers, names: names, recorder: recorder, clock: clock}
	c.workqueue = queue.New(queue.Config[cache.ObjectName]{Name: "users", Clock: clock, Namespace: queue.NamespaceOf, Removal: c.isRemoval})

	caches.WatchSpec(informers, informers.Users, c.enqueueUser)
	caches.WatchEach(informers, informers.ServiceAccounts, c.handleServiceAccount)
	informers.WatchInstallation(func() {
		for _, user := range caches.List(informers.Users) {
			c.enqueueUser(user)
		}
	})
	return c
}

func (c *Controller) enqueueUser(user *adminv1.User) {
	c.workqueue.Add(cache.MetaObjectToName(user))
}

// handleServiceAccount goes by name and not by owner, so that a conflict clears when the other
// ServiceAccount goes, and an orphan is found.
func (c *Controller) handleServiceAccount(sa *corev1.ServiceAccount) {
	if key := cache.MetaObjectToName(sa); account.Owner(sa) != "" || c.caches.User(key) != nil {
		c.workqueue.Add(key)
	}
}

// Run works until ctx ends, and returns when every worker has.
func (c *Controller) Run(ctx context.Context, workers int) {
	c.workqueue.SetWorkers(workers)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for c.processNextWorkItem(ctx) {
			}
		})
	}
	<-ctx.Done()
	c.workqueue.ShutDown()
	running.Wait()
}

func (c *Controller) processNextWorkItem(ctx context.Context) bool {
	key, shutdown := c.workqueue.Get()
	if shutdown {
		return false
	}
	defer c.workqueue.Done(key)

	if err := c.workqueue.Attempt(ctx, key, c.syncHandler); err != nil {
		c.workqueue.AddRateLimited(key)
		return ctx.Err() == nil
	}
	c.workqueue.Forget(key)
	return true
}

// syncHandler makes the ServiceAccount of one name what its User calls for.
func (c *Controller) syncHandler(ctx context.Context, key cache.ObjectName) error {
	// Either may be nil.
	user, sa := c.caches.User(key), c.caches.ServiceAccount(key)
	now := c.clock.Now()

	if cause := account.Unwanted(user, sa, now); cause != "" {
		return c.deleteServiceAccount(ctx, sa, user, cause)
	}
	if user == nil || access.Inactive(user, now) != "" {
		return nil
	}
	// No event marks an expiry, so ask to come back for it.
	c.workqueue.AddAt(key, access.End(user.Spec.ExpiresAt))

	switch state := account.StateOf(user, sa, now); {
	case state == account.NoAccount && sa == nil:
		return c.createServiceAccount(ctx, user)
	case state == account.Active && metav1.GetControllerOfNoCopy(sa) == nil:
		return c.restoreOwner(ctx, sa, user)
	default:
		// It is as it should be, or someone else's, or on its way out. Its deletion brings us back.
		return nil
	}
}

func (c *Controller) isRemoval(key cache.ObjectName) bool {
	return account.Unwanted(c.caches.User(key), c.caches.ServiceAccount(key), c.clock.Now()) != ""
}

func (c *Controller) createServiceAccount(ctx context.Context, user *adminv1.User) error {
	key := cache.MetaObjectToName(user)
	if !c.names.Vacant(key) {
		return queue.ErrRetry
	}
	sa, err := c.kubeClient.CoreV1().ServiceAccounts(user.Namespace).Create(ctx, account.New(user), metav1.CreateOptions{})
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("creating the ServiceAccount: %w", err)
	}
	c.names.Created(sa)
	c.workqueue.AddAfter(key, caches.WatchGap)
	return nil
}

// deleteServiceAccount names the UID, so that a stale cache cannot make it delete a successor.
func (c *Controller) deleteServiceAccount(ctx context.Context, sa *corev1.ServiceAccount, user *adminv1.User, cause string) error {
	err := c.kubeClient.CoreV1().ServiceAccounts(sa.Namespace).Delete(ctx, sa.Name, *metav1.NewPreconditionDeleteOptions(string(sa.UID)))
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("deleting the ServiceAccount: %w", err)
	}
	klog.FromContext(ctx).Info("ServiceAccount deleted", "serviceAccount", klog.KObj(sa), "cause", cause)
	if user != nil && user.UID == account.Owner(sa) {
		c.recorder.Event(user, corev1.EventTypeNormal, cause, "The ServiceAccount is deleted, and with it every token and session")
	}
	return nil
}

// restoreOwner patches, so that what others added to the ServiceAccount stays. Without the reference
// the garbage collector could not stand in while the controller is down.
func (c *Controller) restoreOwner(ctx context.Context, sa *corev1.ServiceAccount, user *adminv1.User) error {
	patch, err := json.Marshal(corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: sa.ResourceVersion, OwnerReferences: account.New(user).OwnerReferences,
	}})
	if err == nil {
		_, err = c.kubeClient.CoreV1().ServiceAccounts(sa.Namespace).Patch(ctx, sa.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("restoring the ServiceAccount's owner: %w", err)
	}
	return nil
}
