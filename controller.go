package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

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
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/controller/metrics"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/controller/secrets"
	"github.com/kuberoster/roster/pkg/controller/status"
	adminlisters "github.com/kuberoster/roster/pkg/generated/listers/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// longestYield bounds how long a new ServiceAccount waits for writes to bindings.
const longestYield = 200 * time.Millisecond

// Controller gives each active User a ServiceAccount, and runs the loops that build on it.
type Controller struct {
	kube        kubernetes.Interface
	caches      *caches.Caches
	usersLister adminlisters.UserLister
	// workqueue holds namespace/name keys, those of ServiceAccounts to delete first.
	workqueue *queue.Queue[string]
	recorder  record.EventRecorder
	clock     clock.WithTicker

	ledger      *ledger.Ledger
	bindings    *bindings.Controller
	credentials *secrets.Controller
	status      *status.Controller
}

// NewController registers every loop's handlers on caches that are already full.
func NewController(ctx context.Context, clients caches.Clients, c *caches.Caches, address secrets.Address, recorder record.EventRecorder, clock clock.WithTicker) *Controller {
	controller := &Controller{kube: clients.Kube, caches: c, usersLister: c.UsersLister(), recorder: recorder, clock: clock}
	controller.workqueue = queue.New(queue.Config[string]{
		Name: "users", Clock: clock, Removal: controller.isRemoval,
		Namespace: func(key string) string { return key[:max(0, strings.IndexByte(key, '/'))] },
	})
	controller.ledger = ledger.New(clients.Kube.CoreV1(), c, clock)
	controller.bindings = bindings.New(clients.Kube.RbacV1(), c, controller.ledger, recorder, clock)
	controller.credentials = secrets.New(clients, c, controller.ledger, address, clock)
	controller.status = status.New(clients.Roster.AdminV1(), status.Sources{
		Caches: c, Ledger: controller.ledger, Bindings: controller.bindings, Credentials: controller.credentials,
	}, recorder, clock)

	caches.Watch(c, c.Users, controller.enqueueUser)
	caches.Watch(c, c.ServiceAccounts, controller.handleServiceAccount)
	c.WatchGuard(func() {
		for _, user := range caches.List(c.Users) {
			controller.enqueueUser(nil, user)
		}
	})
	caches.WatchChanges(c, c.Users, func(before, after *adminv1.User) { logChange(klog.FromContext(ctx), before, after) })
	return controller
}

// Run works until ctx ends, and returns when every worker has.
func (c *Controller) Run(ctx context.Context, workers int) error {
	// Each handler must have seen what already exists: a half-read cluster looks like revoked access.
	if err := c.caches.WaitForSync(ctx); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Controller started", "workers", workers)
	var group sync.WaitGroup
	group.Go(func() { c.workqueue.Run(ctx, workers, c.sync) })
	group.Go(func() { c.bindings.Run(ctx, workers, c.workqueue.Idle) })
	group.Go(func() { c.status.Run(ctx, workers, c.workqueue.Idle) })
	group.Go(func() { c.credentials.Run(ctx, max(1, workers/4)) })
	group.Go(func() { c.ledger.Run(ctx) })
	group.Wait()
	return nil
}

func (c *Controller) enqueueUser(before, after *adminv1.User) {
	if caches.SpecChanged(before, after) {
		c.workqueue.Add(cache.MetaObjectToName(cmp.Or(after, before)).String())
	}
}

// handleServiceAccount goes by name and not by owner, so that a conflict clears when the other
// ServiceAccount goes, and an orphan is found.
func (c *Controller) handleServiceAccount(before, after *corev1.ServiceAccount) {
	sa := cmp.Or(after, before)
	if name := cache.MetaObjectToName(sa); account.Owner(sa) != "" || caches.Get(c.caches.Users, name) != nil {
		c.workqueue.Add(name.String())
	}
}

func (c *Controller) sync(ctx context.Context, key string) error {
	err := c.syncHandler(ctx, key)
	if name, keyErr := cache.ParseObjectName(key); keyErr == nil && ctx.Err() != context.Canceled {
		c.status.AccountSynced(name, err)
	}
	return err
}

// syncHandler makes the ServiceAccount of one name what its User calls for.
func (c *Controller) syncHandler(ctx context.Context, key string) error {
	namespace, name, err := cache.SplitMetaNamespaceKey(key)
	if err != nil {
		return err
	}
	if c.ledger.Awaited(cache.NewObjectName(namespace, name)) {
		c.workqueue.AddAfter(key, caches.WatchGap)
		return nil
	}
	user, err := c.usersLister.Users(namespace).Get(name)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if c.caches.Uninstalling() {
		user = nil
	}
	sa := caches.Get(c.caches.ServiceAccounts, cache.NewObjectName(namespace, name))
	now := c.clock.Now()
	active := user != nil && access.Inactive(user, now) == ""
	if active {
		c.workqueue.AddAt(key, access.End(user.Spec.ExpiresAt))
	}

	switch cause := unwanted(sa, user, now); {
	case cause != "":
		return c.deleteServiceAccount(ctx, sa, user, cause)
	case !active || account.Reserved(name):
		return nil
	case sa == nil && c.ledger.Tainted(cache.NewObjectName(namespace, name)):
		return queue.ErrRetry
	case sa == nil:
		// A backlog of these saturates the API server, and would slow every revocation.
		queue.Yield(ctx, longestYield, c.bindings.Queue.Idle)
		return c.workqueue.GiveWay(ctx, key, func(ctx context.Context) error { return c.createServiceAccount(ctx, user) })
	case account.BelongsTo(sa, user) && metav1.GetControllerOfNoCopy(sa) == nil:
		return c.restoreOwner(ctx, sa, user)
	default:
		// It is as it should be, or someone else's, or on its way out. Its deletion brings us back.
		return nil
	}
}

// unwanted returns why a ServiceAccount must be deleted, or "". Either argument may be nil.
func unwanted(sa *corev1.ServiceAccount, user *adminv1.User, now time.Time) string {
	switch {
	case sa == nil || account.Owner(sa) == "" || sa.DeletionTimestamp != nil:
		return ""
	case user == nil || user.DeletionTimestamp != nil:
		return "Deleted"
	case user.UID != account.Owner(sa):
		return "Replaced"
	default:
		return access.Inactive(user, now)
	}
}

func (c *Controller) isRemoval(key string) bool {
	name, err := cache.ParseObjectName(key)
	if err != nil {
		return false
	}
	sa := caches.Get(c.caches.ServiceAccounts, name)
	return sa != nil && unwanted(sa, caches.Get(c.caches.Users, name), c.clock.Now()) != ""
}

func (c *Controller) createServiceAccount(ctx context.Context, user *adminv1.User) error {
	sa, err := c.kube.CoreV1().ServiceAccounts(user.Namespace).Create(ctx, account.New(user), metav1.CreateOptions{})
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("creating the ServiceAccount: %w", err)
	}
	if !c.ledger.Created(sa) {
		c.workqueue.AddAfter(cache.MetaObjectToName(sa).String(), caches.WatchGap)
	}
	return nil
}

func (c *Controller) deleteServiceAccount(ctx context.Context, sa *corev1.ServiceAccount, user *adminv1.User, cause string) error {
	err := c.kube.CoreV1().ServiceAccounts(sa.Namespace).Delete(ctx, sa.Name, *metav1.NewPreconditionDeleteOptions(string(sa.UID)))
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
		_, err = c.kube.CoreV1().ServiceAccounts(sa.Namespace).Patch(ctx, sa.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("restoring the ServiceAccount's owner: %w", err)
	}
	return nil
}

func logChange(logger klog.Logger, before, after *adminv1.User) {
	if !caches.SpecChanged(before, after) {
		return
	}
	message, user := "User changed", cmp.Or(after, before)
	switch {
	case before == nil:
		message = "User created"
	case after == nil:
		message = "User deleted"
	}
	logger.Info(message, "namespace", user.Namespace, "username", user.Name, "email", user.Spec.Email, "passwordDeclared", user.Spec.Password != nil)
}

// State is what the metrics report.
func (c *Controller) State() *metrics.State {
	_, unguarded := c.caches.View().Guard()
	state := &metrics.State{
		PolicyInstalled:      unguarded == nil,
		OldestRemovalSeconds: max(c.workqueue.OldestRemoval(), c.bindings.Queue.OldestRemoval(), c.credentials.OldestRemoval()).Seconds(),
	}
	now := c.clock.Now()
	for _, user := range caches.List(c.caches.Users) {
		switch access.Inactive(user, now) {
		case adminv1.ReasonInactive:
			state.Inactive++
		case adminv1.ReasonExpired:
			state.Expired++
		default:
			state.Active++
		}
	}
	return state
}
