package members

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/queue"
	"github.com/kuberoster/roster/pkg/identity/member"
)

// linkWorkers gives a member 16 additions and 32 removals at once.
const linkWorkers = 16 * queue.Shares

// Each session that a member shows and the hub's cache lacks costs a read of the hub's server. These limit such reads.
const (
	lookupsPerSecond = 20
	lookupsAtOnce    = 500
)

const (
	kindUser    = "User"
	kindGroup   = "Group"
	kindSession = "Session"
)

// key is one copy in a member. A session's name is its ID.
type key struct{ kind, name string }

func (k key) String() string { return k.kind + "/" + k.name }

// credentialKey stands for the hub's credential: renewing it, and giving it up.
var credentialKey = key{kind: "Credential"}

// waiting is the outcome of a sync that is not done, and that an event will bring back. Its text may be empty.
type waiting string

func (w waiting) Error() string { return string(w) }

// link keeps one member in step.
type link struct {
	hub     *Controller
	name    string
	current atomic.Pointer[member.Client]
	leaving atomic.Bool
	queue   *queue.Queue[key]
	mirror  *mirror
	stop    context.CancelFunc
	lookups flowcontrol.PassiveRateLimiter

	// admitting is held while an addition is checked against the others. It guards verified.
	admitting *semaphore.Weighted
	verified  map[key]*access.Copy

	mu sync.Mutex
	// pending has every key that is not known to be in step. Nothing else is queued, but for timers.
	pending  map[key]pending
	problems map[key]string
	// known is false until the mirror is filled for the first time. It is then kept, through any outage.
	known bool
	// down is why the mirror is not being kept current, or nil. downSince is when that began.
	down error
	// downText is down, quoted while the token that it might repeat was the current one.
	downText  string
	downSince time.Time
}

type pending struct {
	since time.Time
	// events counts how often the key was queued. A sync that began before the last one settles nothing.
	events int
	// user is whose session it is, if the hub saw that end.
	user string
}

func newLink(hub *Controller, client *member.Client) *link {
	l := &link{
		hub: hub, name: client.Name, mirror: newMirror(), admitting: semaphore.NewWeighted(1),
		pending: map[key]pending{}, problems: map[key]string{}, down: errConnecting, downText: errConnecting.Error(), downSince: hub.clock.Now(),
	}
	l.current.Store(client)
	l.lookups = flowcontrol.NewTokenBucketPassiveRateLimiterWithClock(lookupsPerSecond, lookupsAtOnce, hub.clock)
	l.queue = queue.New(queue.Config[key]{Name: "copies", Clock: hub.clock, Removal: l.isRemoval})
	return l
}

func (l *link) client() *member.Client { return l.current.Load() }

func (l *link) run(ctx context.Context) {
	var following sync.WaitGroup
	following.Go(func() { l.keepFollowing(ctx) })
	l.queue.Add(credentialKey)
	l.queue.Run(ctx, linkWorkers, l.sync)
	following.Wait()
}

// changed has the member's status written soon.
func (l *link) changed() { l.hub.queue.AddAfter(l.name, statusDelay) }

func (l *link) setLeaving(leaving bool) {
	if l.leaving.Swap(leaving) != leaving {
		l.enqueueAll()
	}
}

func (l *link) enqueue(keys ...key) { l.enqueueFor("", keys...) }

func (l *link) enqueueFor(user string, keys ...key) {
	now := l.hub.clock.Now()
	l.mu.Lock()
	for _, k := range keys {
		p := l.pending[k]
		if p.events++; p.since.IsZero() {
			p.since = now
		}
		if user != "" {
			p.user = user
		}
		l.pending[k] = p
	}
	l.mu.Unlock()
	for _, k := range keys {
		l.queue.Add(k)
	}
}

func (l *link) enqueueAll() {
	keys, c := l.mirror.keys(), l.hub.caches
	for _, group := range caches.List(c.Groups) {
		if group.Namespace == c.Directory && len(group.Spec.RemoteGrants) > 0 {
			keys = append(keys, key{kindGroup, group.Name})
		}
	}
	for _, user := range caches.List(c.Users) {
		if user.Namespace == c.Directory {
			keys = append(keys, key{kindUser, user.Name})
		}
	}
	l.mu.Lock()
	for k := range l.pending {
		keys = append(keys, k)
	}
	l.mu.Unlock()
	l.enqueue(keys...)
	l.queue.Add(credentialKey)
}

// sync does the bookkeeping for all three kinds of copy, and lets nothing that the member said out unquoted.
func (l *link) sync(ctx context.Context, k key) error {
	l.mu.Lock()
	before, known, down := l.pending[k], l.known, l.down != nil
	l.mu.Unlock()

	var problem string
	var err error
	switch {
	case k == credentialKey:
		err = l.syncCredential(ctx)
	case !known:
		return nil // The first list queues everything.
	case k.kind == kindSession:
		err = l.syncSession(ctx, k, before.user != "")
	default:
		problem, err = l.syncCopy(ctx, k)
	}

	var wait waiting
	// While the member is down, its status says so once. A line in the log for each try would add nothing.
	quiet := down || errors.Is(err, queue.ErrRetry) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
	if err != nil && !quiet {
		problem = err.Error()
	}
	l.finished(k, before, err == nil, l.client().Quote(problem))
	switch {
	case err == nil, errors.As(err, &wait):
		return nil
	case quiet:
		return queue.ErrRetry
	}
	return errors.New(l.name + ": " + l.client().Explain(err))
}

func (l *link) finished(k key, before pending, inStep bool, problem string) {
	l.mu.Lock()
	switch p, listed := l.pending[k]; {
	case inStep && p.events == before.events:
		delete(l.pending, k)
	case !inStep && !listed && k != credentialKey: // A timer queued it.
		l.pending[k] = pending{since: l.hub.clock.Now()}
	}
	if delete(l.problems, k); problem != "" {
		l.problems[k] = problem
	}
	done := len(l.pending) == 0
	l.mu.Unlock()
	if done && k != credentialKey && l.leaving.Load() {
		l.queue.Add(credentialKey)
	}
	l.changed()
}

// wanted returns what the member should hold under a key, which may be nil, and what that rests on.
func (l *link) wanted(policy access.Policy, k key) (*access.Copy, []caches.Holder) {
	c, hub, now := l.hub.caches, l.client().Hub, l.hub.clock.Now()
	var want *access.Copy
	var claims []access.Claim
	var user *adminv1.User
	switch {
	case l.leaving.Load() || c.Uninstalling():
	case k.kind == kindGroup:
		want, claims = policy.GroupCopy(policy.Cluster.Group(c.Directory, k.name), hub, l.name, now)
	default:
		if user = c.User(cache.NewObjectName(c.Directory, k.name)); user != nil {
			want, claims = policy.UserCopy(user, hub, l.name, now)
		}
	}
	if want == nil {
		return nil, nil
	}
	// The member's controller would ignore these too, unless it is an older one.
	want.Groups = slices.DeleteFunc(want.Groups, func(m adminv1.Membership) bool { return l.mirror.get(key{kindGroup, m.Name}).isOwn() })
	holders := make([]caches.Holder, len(claims))
	for i, claim := range claims {
		holders[i] = caches.Holder{User: user, Claim: claim}
	}
	return want, holders
}

func (l *link) isRemoval(k key) bool {
	have := l.mirror.get(k)
	if k.kind == kindSession || !have.isCopy() {
		return k.kind == kindSession
	}
	want, _ := l.wanted(l.hub.caches.Policy(), k)
	return want == nil || want.Of != have.copy.Of || have.altered || have.copy.Exceeds(want)
}
