// Package controller puts together the loops that build on a User's ServiceAccount. They do not know
// of those that come after them: this file alone says which event reaches which loop.
package controller

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/bindings"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/history"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/controller/members"
	"github.com/kuberoster/roster/pkg/controller/notify"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/controller/requests"
	"github.com/kuberoster/roster/pkg/controller/secrets"
	"github.com/kuberoster/roster/pkg/controller/status"
)

// Config is what the loops work with. The caches must be full.
type Config struct {
	Clients caches.Clients
	Caches  *caches.Caches
	Address secrets.Address
	// Connect makes the client for a member cluster.
	Connect members.Connect
	// NameHold is how long a name stays unbound after its ServiceAccount has gone.
	NameHold time.Duration
	// Post, if set, is given the messages for the chat.
	Post     func(notify.Message)
	Recorder record.EventRecorder
	Clock    clock.WithTicker
}

// Loops are all the loops but the one in controller.go at the root, here called the User loop.
type Loops struct {
	Config
	accounts *queue.Queue[cache.ObjectName]
	ledger   *ledger.Ledger
	bindings *bindings.Controller
	secrets  *secrets.Controller
	requests *requests.Controller
	members  *members.Controller
	status   *status.Controller
	history  *history.Controller
}

// New returns Loops that hear of nothing until Wire is called.
func New(config Config) *Loops {
	c, kube := config.Caches, config.Clients.Kube
	l := &Loops{Config: config, ledger: ledger.New(kube.CoreV1(), c, config.NameHold, config.Clock)}
	l.bindings = bindings.New(kube.RbacV1(), c, l.ledger, l.Recorder, l.Clock)
	l.secrets = secrets.New(l.Clients, c, l.ledger, l.Address, l.Clock)
	l.members = members.New(l.Clients, c, l.Connect, l.Clock)
	l.history = history.New(kube.CoreV1(), c, l.bindings.Index, l.Clock)
	return l
}

// Wire connects the loops, in one direction: accounts, ledger, then bindings and secrets, then status and history.
// accounts is the User loop's queue.
func (l *Loops) Wire(logger klog.Logger, accounts *queue.Queue[cache.ObjectName]) {
	c := l.Caches
	l.accounts = accounts
	l.status = status.New(l.Clients.Roster.AdminV1(), status.Sources{
		Caches: c, Accounts: accounts, Ledger: l.ledger, Bindings: l.bindings, Secrets: l.secrets,
	}, l.Recorder, l.Clock)

	// From one loop to those after it.
	l.ledger.AccountChanged = all(l.bindings.AccountChanged, l.secrets.Enqueue, l.status.EnqueueUser)
	l.ledger.RecordChanged = all(l.secrets.Enqueue, l.status.EnqueueUser)
	l.secrets.Changed = l.status.EnqueueUser

	// From the cluster to the loops. These skip what is already there, so they come first: the replay
	// of Users and Groups below covers it.
	c.WatchPatternLimits(all(l.bindings.NamespaceChanged, l.status.NamespaceChanged))
	c.WatchRoles(all(l.bindings.RoleChanged, l.status.RoleChanged))
	c.WatchNamespaces(all(l.bindings.NamespaceChanged, l.status.NamespaceChanged))
	l.wireRequests()
	l.wireMembers()
	l.wireHistory()
	c.WatchInstallation(func() { l.ledger.Enqueue(); l.bindings.EnqueueAll(); l.secrets.EnqueueAll() })
	caches.WatchChanges(c, c.Secrets, l.status.SecretChanged)
	caches.WatchChanges(c, c.LedgerPages, func(_, _ *corev1.ConfigMap) { l.ledger.Enqueue() })
	caches.WatchChanges(c, c.Users, func(before, after *adminv1.User) { logChange(logger, before, after) })

	caches.Watch(c, c.ServiceAccounts, l.ledger.ServiceAccountChanged)
	// After its handler, so that no deletion falls between the two.
	l.ledger.Load(l.bindings.Index.Names())
	caches.Watch(c, c.Groups, func(before, after *adminv1.Group) {
		l.bindings.GroupChanged(before, after)
		l.status.GroupChanged(before, after)
	})
	caches.WatchSpec(c, c.Users, all(l.ledger.UserChanged, l.bindings.UserChanged))
	caches.Watch(c, c.Users, l.secrets.UserChanged)
	caches.Watch(c, c.Users, l.status.UserChanged)
	caches.Watch(c, c.Secrets, l.secrets.SecretChanged)
	c.WatchBindings(l.bindings.BindingChanged)
}

// wireRequests adds the loop for requests. It tells the bindings what to look at, and reports what they did.
func (l *Loops) wireRequests() {
	c := l.Caches
	l.requests = requests.New(l.Clients, c, l.bindings, l.Clock)
	l.requests.Post, l.requests.TokenLag = l.Post, l.NameHold
	l.requests.Changed = func(user, group cache.ObjectName) {
		l.bindings.Users.Add(user)
		l.members.EnqueueUser(user)
		l.status.EnqueueUser(user)
		l.status.EnqueueGroup(group)
		l.history.EnqueueUser(user)
	}
	l.bindings.Changed = all(l.status.EnqueueUser, l.requests.EnqueueHolder)

	c.WatchInstallation(l.requests.InstallationChanged)
	caches.WatchChanges(c, c.Users, l.requests.UserChanged)
	caches.WatchChanges(c, c.ServiceAccounts, l.requests.ServiceAccountChanged)
	caches.WatchEach(c, c.Roles, l.requests.RoleChanged)
	caches.Watch(c, c.Groups, l.requests.GroupChanged)
	caches.Watch(c, c.Secrets, l.requests.SecretChanged)
	caches.Watch(c, c.Requests, l.requests.RequestChanged)
	caches.Watch(c, c.Decisions, l.requests.DecisionChanged)
}

// wireMembers adds the loop that keeps copies in member clusters.
func (l *Loops) wireMembers() {
	c := l.Caches
	c.WatchInstallation(l.members.InstallationChanged)
	caches.WatchChanges(c, c.MemberClusters, l.status.MemberChanged)
	caches.WatchChanges(c, c.ServiceAccounts, l.members.ServiceAccountChanged)
	caches.Watch(c, c.MemberClusters, l.members.MemberChanged)
	caches.Watch(c, c.Users, l.members.UserChanged)
	caches.Watch(c, c.Groups, l.members.GroupChanged)
	caches.Watch(c, c.Decisions, l.members.DecisionChanged)
	caches.Watch(c, c.Secrets, l.members.SecretChanged)
}

// wireHistory adds the loop that records what the others did.
func (l *Loops) wireHistory() {
	c := l.Caches
	l.bindings.Audited = l.history.BindingChanged
	caches.WatchChanges(c, c.Users, l.history.UserChanged)
	caches.WatchChanges(c, c.Groups, l.history.GroupChanged)
	caches.WatchChanges(c, c.Namespaces, l.history.NamespaceChanged)
	caches.WatchChanges(c, c.MemberClusters, l.history.MemberChanged)
	caches.WatchChanges(c, c.HistoryPages, l.history.PageChanged)
	// After its handlers, so that no change falls between the two.
	l.history.Reconcile()
}

func all[T any](listeners ...func(T)) func(T) {
	return func(event T) {
		for _, listener := range listeners {
			listener(event)
		}
	}
}

// Run runs the User loop and the others until ctx ends, and returns when every worker has. Each has so
// many workers for one namespace.
func (l *Loops) Run(ctx context.Context, perNamespace int, userLoop func(context.Context, int)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// Each handler must have seen what already exists: a half-read cluster looks like revoked access.
	err := l.Caches.WaitForSync(ctx)
	if err != nil {
		cancel() // The loops then only shut their queues down.
	} else {
		klog.FromContext(ctx).Info("Controller started", "workers", perNamespace)
		defer klog.FromContext(ctx).Info("Controller stopped")
	}
	workers := perNamespace * queue.Shares
	var running sync.WaitGroup
	running.Go(func() { userLoop(ctx, workers) })
	running.Go(func() { l.ledger.Run(ctx, l.accounts.Idle) })
	running.Go(func() { l.bindings.Run(ctx, workers, l.accounts.Idle) })
	running.Go(func() { l.secrets.Run(ctx, max(queue.Shares, workers/4)) })
	running.Go(func() { l.requests.Run(ctx, max(queue.Shares, workers/8)) })
	running.Go(func() { l.members.Run(ctx) })
	running.Go(func() { l.status.Run(ctx, workers) })
	running.Go(func() { l.history.Run(ctx, l.accounts.Idle, l.bindings.Users.Idle, l.bindings.Queue.Idle) })
	running.Wait()
	return err
}

// Vacant reports whether a new ServiceAccount of the name would inherit nothing from an earlier one.
// The ledger must have seen that one go: its handler runs later than the cache changes.
func (l *Loops) Vacant(name cache.ObjectName) bool {
	sa, _ := l.ledger.Account(name)
	return sa == nil && !l.bindings.Index.Has(name)
}

// Created tells the ledger of a ServiceAccount that the User loop has just made.
func (l *Loops) Created(sa *corev1.ServiceAccount) { l.ledger.Created(sa) }
