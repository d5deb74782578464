// Package members is the loop that keeps copies of Users and Groups in member clusters. Each member has a link of
// its own, with a queue, workers and a mirror of what is there, so that none can delay another. The Controller
// starts and stops the links, passes the hub's events on to them, and writes each MemberCluster's status.
package members

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/member"
)

// statusDelay lets a burst of changes cost one write of each member's status.
const statusDelay = 200 * time.Millisecond

var errOtherHub = errors.New("the credential was made for another hub, or for this one before it was restored; run kubectl roster cluster add --take-over")

// Connect makes a client for a member. It must make no request.
type Connect func(*member.Credential) (*member.Client, error)

// Controller is keyed by the name of a member. Its own syncs talk only to the hub.
type Controller struct {
	clients caches.Clients
	caches  *caches.Caches
	connect Connect
	clock   clock.WithTicker
	queue   *queue.Queue[string]
	running sync.WaitGroup
	// seen and deleted move only after every link has been told.
	seen struct{ users, groups, decisions progress }

	mu      sync.Mutex
	links   map[string]*link
	deleted []types.UID
}

// New returns a Controller with nothing queued.
func New(clients caches.Clients, c *caches.Caches, connect Connect, clock clock.WithTicker) *Controller {
	return &Controller{
		clients: clients, caches: c, connect: connect, clock: clock, links: map[string]*link{},
		queue: queue.New(queue.Config[string]{Name: "members", Clock: clock, Namespace: func(name string) string { return name }}),
	}
}

// Run works until ctx ends, and returns when its workers and every link have.
func (c *Controller) Run(ctx context.Context) {
	c.queue.Run(ctx, 2*queue.Shares, func(syncCtx context.Context, name string) error { return c.sync(syncCtx, ctx, name) })
	c.running.Wait()
}

// sync is given the context that a new link is to run in, since its own ends with it.
func (c *Controller) sync(ctx, lifetime context.Context, name string) error {
	cluster, l := c.caches.MemberCluster(name), c.link(name)
	secret := caches.Get(c.caches.Secrets, cache.NewObjectName(adminv1.SystemNamespace, member.SecretPrefix+name))
	if cluster == nil && secret == nil {
		c.setLink(name, nil)
		return nil
	}
	if cluster == nil || cluster.Spec.Leaving {
		if err := c.verifyLeaving(ctx, name); err != nil {
			return err
		}
	}
	if l == nil || cluster == nil || secret == nil || caches.Newer(secret.ResourceVersion, l.client().Version()) || moved(cluster, l.client().Credential) {
		client, err := c.load(ctx, name, cluster)
		if errors.Is(err, member.ErrNoCredential) || errors.Is(err, errOtherHub) {
			c.setLink(name, nil)
			return c.syncUnlinked(ctx, cluster, err)
		}
		if err != nil {
			return errors.Join(err, c.writeStatus(ctx, cluster, unlinked(adminv1.ReasonFailed, err)))
		}
		l = c.use(lifetime, l, client, cluster)
	}
	l.setLeaving(leaves(cluster, l.client().Credential))
	if cluster == nil {
		return c.bringBack(ctx, l.client().Credential)
	}
	return c.writeStatus(ctx, cluster, l.status(c.seenChanges()))
}

// verifyLeaving asks the server, because the credential of a member that joins may reach the caches first.
func (c *Controller) verifyLeaving(ctx context.Context, name string) error {
	switch live, err := c.clients.Roster.AdminV1().MemberClusters(adminv1.SystemNamespace).Get(ctx, name, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
	case err != nil:
		return fmt.Errorf("reading the MemberCluster: %w", err)
	case !live.Spec.Leaving:
		return queue.ErrRetry
	}
	return nil
}

func leaves(cluster *adminv1.MemberCluster, credential *member.Credential) bool {
	return cluster == nil || cluster.Spec.Leaving || cluster.DeletionTimestamp != nil || credential.Emptied
}

func moved(cluster *adminv1.MemberCluster, credential *member.Credential) bool {
	return cluster != nil && !member.SameAddress(member.Address(cluster), credential.Cluster)
}

// load reads a credential from the server, since the cache holds no token, and brings its address up to date.
func (c *Controller) load(ctx context.Context, name string, cluster *adminv1.MemberCluster) (*member.Client, error) {
	credential, err := member.Load(ctx, c.clients.Kube.CoreV1(), name)
	if err != nil {
		return nil, err
	}
	if hub := c.caches.HubID(); credential.Hub != hub || hub == "" {
		return nil, errOtherHub
	}
	// The token goes to this address, so the admission policy must have judged who wrote it.
	if view := c.caches.View(); moved(cluster, credential) && view.VerifyMemberCluster(ctx, cluster) == nil {
		credential.Cluster = member.Address(cluster)
		if err := credential.Save(ctx, c.clients.Kube.CoreV1()); err != nil {
			return nil, err
		}
	}
	return c.connect(credential)
}

// use gives a renewed credential to the link that there is. Any other gets a new link, which trusts nothing that
// the old one saw.
func (c *Controller) use(ctx context.Context, l *link, client *member.Client, cluster *adminv1.MemberCluster) *link {
	if l != nil {
		if was := l.client(); was.Account == client.Account && was.Directory == client.Directory && member.SameAddress(was.Cluster, client.Cluster) {
			l.current.Store(client)
			l.queue.Add(credentialKey)
			return l
		}
	}
	l = newLink(c, client)
	l.leaving.Store(leaves(cluster, client.Credential))
	ctx, l.stop = context.WithCancel(klog.NewContext(ctx, klog.FromContext(ctx).WithValues("cluster", client.Name)))
	c.setLink(client.Name, l)
	c.running.Go(func() { l.run(ctx) })
	return l
}

// syncUnlinked is for a member that the hub cannot act in. One that was leaving has left.
func (c *Controller) syncUnlinked(ctx context.Context, cluster *adminv1.MemberCluster, cause error) error {
	if cluster == nil || !cluster.Spec.Leaving || !errors.Is(cause, member.ErrNoCredential) {
		return c.writeStatus(ctx, cluster, unlinked(adminv1.ReasonNoCredential, cause))
	}
	err := c.clients.Roster.AdminV1().MemberClusters(cluster.Namespace).Delete(ctx, cluster.Name, *metav1.NewRVDeletionPrecondition(cluster.ResourceVersion))
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the MemberCluster: %w", err)
	}
	return nil
}

// bringBack keeps a member that was simply deleted in sight for as long as it has copies. It does what a finalizer
// would, and holds up no uninstall.
func (c *Controller) bringBack(ctx context.Context, credential *member.Credential) error {
	cluster := credential.MemberCluster()
	cluster.Spec.Leaving = true
	if _, err := c.clients.Roster.AdminV1().MemberClusters(cluster.Namespace).Create(ctx, cluster, metav1.CreateOptions{}); err != nil {
		return fmt.Errorf("marking the deleted MemberCluster as leaving: %w", err)
	}
	return nil
}

func (c *Controller) link(name string) *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.links[name]
}

func (c *Controller) allLinks() []*link {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.links))
}

// setLink stops the member's link, if it has one, and puts l, which may be nil, in its place.
func (c *Controller) setLink(name string, l *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.links[name]; old != nil {
		old.stop()
	}
	if delete(c.links, name); l != nil {
		c.links[name] = l
	}
}

// MemberChanged handles a MemberCluster's event.
func (c *Controller) MemberChanged(before, after *adminv1.MemberCluster) {
	if name := cmp.Or(after, before).Name; caches.SpecChanged(before, after) {
		c.queue.Add(name)
	} else {
		c.queue.AddAfter(name, statusDelay)
	}
}

// SecretChanged handles the event of one of Roster's Secrets: a credential, or a session.
func (c *Controller) SecretChanged(before, after *corev1.Secret) {
	secret := cmp.Or(after, before)
	if name, named := strings.CutPrefix(secret.Name, member.SecretPrefix); named && secret.Namespace == adminv1.SystemNamespace {
		c.queue.Add(name)
	} else if before != nil {
		c.sessionChanged(before, after)
	}
}

// gone returns the UID of an object that an event shows to be deleted or replaced, or "".
func gone[T interface {
	comparable
	metav1.Object
}](before, after T) types.UID {
	var none T
	if before != none && (after == none || after.GetUID() != before.GetUID() || after.GetDeletionTimestamp() != nil) {
		return before.GetUID()
	}
	return ""
}
