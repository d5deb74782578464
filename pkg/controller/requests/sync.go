package requests

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/request"
	"github.com/kuberoster/roster/pkg/identity/self"
)

// keptFor is how long a request stays after its end.
const keptFor = 30 * 24 * time.Hour

// pass is one sync of one request.
type pass struct {
	*Controller
	access.Request
	*memory
	view  *caches.View
	user  *adminv1.User
	now   time.Time
	state access.RequestState
	// through is the membership that lets the holder ask, once check has passed.
	through access.Membership
}

// sync takes a request one step further. A write to it brings it back for the next.
func (c *Controller) sync(ctx context.Context, k key) error {
	r := c.caches.Request(k.uid)
	if c.caches.Uninstalling() {
		return nil
	}
	if r.AccessRequest == nil {
		return c.deleteDecisions(ctx, k, r.Decisions)
	}
	if k != keyOf(r.AccessRequest) {
		return nil // A decision arrived before its request, which has a key of its own.
	}
	p := &pass{Controller: c, Request: r, memory: c.remember(r), view: c.caches.View(), user: c.holderOf(r), now: c.clock.Now()}
	p.state = r.State(p.now)

	if p.state.Phase.Open() && c.caches.Ending(r.UID) == "" {
		if err := p.check(ctx); err != nil {
			return err
		}
	}
	marked, ranOut := r.Marked(), p.state.Phase == adminv1.RequestExpired || p.state.Phase == adminv1.RequestLapsed
	if ranOut && !marked {
		c.caches.SetEnding(r.UID, "its time was up, and then the clock went back")
	}
	// Only the label was stored, say, before a restart. Member clusters confirm an end by its decision.
	if marked && p.state.Phase == adminv1.RequestEnded && p.state.EndedBy == nil && !r.Status.Phase.Final() {
		c.caches.SetEnding(r.UID, "it was labelled as over, and the reason is not known")
	}
	switch reason := c.caches.Ending(r.UID); {
	case reason != "" && p.state.EndedBy == nil && !ranOut && !p.recorded:
		// The label alone makes the end final, so it does not depend on the decision.
		return errors.Join(p.recordEnd(ctx, reason), p.label(ctx, adminv1.LabelEnded, string(r.Spec.ServiceAccountUID)))
	case (reason != "" || p.state.Phase.Final()) && !marked:
		return p.label(ctx, adminv1.LabelEnded, string(r.Spec.ServiceAccountUID))
	case p.state.Phase == adminv1.RequestApproved:
		return p.label(ctx, adminv1.LabelVerified, r.Stamp(p.state.Start))
	}
	if err := p.report(ctx); err != nil {
		return err
	}
	switch {
	case p.state.Phase == adminv1.RequestWaiting:
		return p.view.Anticipate(ctx, r, p.through.Group)
	case marked && r.Status.Phase.Final():
		c.forget(r.UID)
		return p.deleteIfOld(ctx)
	}
	return nil
}

func (c *Controller) remember(r access.Request) *memory {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[r.UID] == nil {
		// A verified request was admitted by this process, or before its caches were filled.
		c.open[r.UID] = &memory{key: keyOf(r.AccessRequest), holder: r.Spec.User, admitted: r.Verified(), announced: r.Status}
	}
	return c.open[r.UID]
}

func (c *Controller) forget(uid types.UID) {
	c.caches.SetEnding(uid, "")
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.open, uid)
}

// check notes why an open request must end, if it must.
func (p *pass) check(ctx context.Context) error {
	sa := p.caches.ServiceAccount(cache.NewObjectName(p.Namespace, p.Spec.User))
	obstacle, through := p.view.Policy.Obstacle(p.Request, p.user, request.AccountUID(p.user, sa), p.now)
	if obstacle == "" && !p.Verified() {
		obstacle = p.unjudged()
	}
	// A cache that is older than the request would end it wrongly. One that is older than its approval could let
	// it begin under rules that have changed. A flood is worth no reads.
	fits := p.fits(false)
	if fits && (!p.admitted || obstacle == "" && p.state.Phase == adminv1.RequestApproved) {
		if err := p.view.VerifyRequest(ctx, p.Request, p.user, sa); err != nil {
			return err
		}
	}
	if !fits || obstacle == "" && !p.fits(true) {
		obstacle = fmt.Sprintf("its author has %d open requests for this User already", request.MaxOpen)
	}
	if obstacle != "" {
		p.caches.SetEnding(p.UID, obstacle)
		p.touch(p.AccessRequest)
	}
	p.through = through
	p.queue.AddAt(p.key, access.Earlier(p.state.End, through.Until))
	return nil
}

// fits reports whether the request is among the few that its author may have open for its holder. If so, it can
// admit it in the same step.
func (p *pass) fits(admit bool) bool {
	if p.admitted {
		return true
	}
	others := p.caches.RequestsOf(p.Spec.User)
	p.mu.Lock()
	defer p.mu.Unlock()
	open := 0
	for _, other := range others {
		if m := p.open[other.UID]; m != nil && m.admitted && m.key.author == p.key.author && other.State(p.now).Phase.Open() {
			open++
		}
	}
	p.admitted = admit && open < request.MaxOpen
	return open < request.MaxOpen
}

func (p *pass) recordEnd(ctx context.Context, reason string) error {
	author, err := p.whoAmI(ctx)
	if err != nil {
		return err
	}
	decision := request.NewDecision(p.AccessRequest, author, adminv1.End, reason)
	decision.Name = request.ControllerDecision(p.AccessRequest)
	if _, err := p.client.AccessDecisions(p.Namespace).Create(ctx, decision, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("writing down the end of request %s: %w", p.Name, err)
	}
	p.recorded = true
	p.queue.Add(p.key)
	return nil
}

// whoAmI returns the controller's username, which the admission policy wants as a decision's author.
func (c *Controller) whoAmI(ctx context.Context) (string, error) {
	if known := c.username.Load(); known != nil {
		return *known, nil
	}
	who, err := self.Who(ctx, c.kube)
	if err != nil {
		return "", fmt.Errorf("asking for the controller's username: %w", err)
	}
	c.username.Store(&who.Username)
	return who.Username, nil
}

// label changes only the version of the request that was judged.
func (p *pass) label(ctx context.Context, key, value string) error {
	if key == adminv1.LabelEnded && p.Marked() {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"labels":{%q:%q}}}`, p.ResourceVersion, key, value)
	if err := p.write(func() (*adminv1.AccessRequest, error) {
		return p.client.AccessRequests(p.Namespace).Patch(ctx, p.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	}); err != nil {
		return fmt.Errorf("labelling request %s: %w", p.Name, err)
	}
	return nil
}

// write changes the request, unless the cache has yet to show the loop's last write. Another could only conflict,
// and that write's event brings the request back.
func (p *pass) write(send func() (*adminv1.AccessRequest, error)) error {
	if p.superseded == p.ResourceVersion {
		return nil
	}
	stored, err := send()
	if err == nil && stored.ResourceVersion != p.ResourceVersion {
		p.superseded = p.ResourceVersion
	}
	return err
}

func (p *pass) deleteIfOld(ctx context.Context) error {
	if due := p.state.End.Add(keptFor); p.now.Before(due) {
		p.queue.AddAt(p.key, due)
		return nil
	}
	return gone(p.client.AccessRequests(p.Namespace).Delete(ctx, p.Name, *metav1.NewPreconditionDeleteOptions(string(p.UID))))
}

// deleteDecisions deletes those of a request that has gone. One that was never seen may just be late, and must not
// lose a denial, so its decisions are kept for the usual time.
func (c *Controller) deleteDecisions(ctx context.Context, k key, decisions []*adminv1.AccessDecision) error {
	c.mu.Lock()
	deleted := c.deleted[k.uid]
	c.mu.Unlock()
	for _, d := range decisions {
		if due := d.CreationTimestamp.Add(keptFor); !deleted && c.clock.Now().Before(due) {
			c.queue.AddAt(k, due)
		} else if err := gone(c.client.AccessDecisions(d.Namespace).Delete(ctx, d.Name, *metav1.NewPreconditionDeleteOptions(string(d.UID)))); err != nil {
			return err
		}
	}
	if deleted {
		c.forget(k.uid)
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.deleted, k.uid)
	}
	return nil
}

// gone takes the error of a delete. A conflict means that the name is another object's by now.
func gone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
