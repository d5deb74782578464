package requests

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/metrics"
	"github.com/kuberoster/roster/pkg/controller/notify"
	"github.com/kuberoster/roster/pkg/identity/request"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

const (
	// settling is how long the bindings get to follow a request before its status says that they have not.
	settling = time.Second
	// breakGlassShows is how long a break-glass stays in the metric after its end, so that no scrape misses it.
	breakGlassShows = 15 * time.Minute
)

// report writes the request's status, and tells the log and the chat what is new in it.
func (p *pass) report(ctx context.Context) error {
	entry := &request.Entry{Request: p.Request, State: p.state}
	if p.recorded && p.state.EndedBy == nil && p.unsettledFor() < settling {
		return nil // The loop's own decision has yet to reach the cache.
	}
	status := adminv1.AccessRequestStatus{
		Phase: p.state.Phase, Message: entry.Outcome(), Approvers: p.state.Approvers,
		EndsAt: &metav1.Time{Time: p.state.End}, MakesAdministrator: p.Status.MakesAdministrator,
	}
	if p.Verified() && !p.state.Start.IsZero() {
		status.StartedAt = &metav1.Time{Time: p.state.Start}
	}
	if p.state.Phase.Open() {
		status.MakesAdministrator = p.makesAdministrator()
	}
	switch lagging := p.unconfirmed(); {
	case p.state.Phase == adminv1.RequestActive && !p.inForce():
		status.Phase = adminv1.RequestApproved
	case p.state.Phase.Final() && p.Verified() && !p.Status.Phase.Final() && p.stillBound():
		status.Phase = adminv1.RequestEnding
	case p.Verified() && !p.Status.Phase.Final() && len(lagging) > 0:
		status.Phase, status.Message = adminv1.RequestEnding, fmt.Sprintf("%.900s", request.NotConfirmed+strings.Join(lagging, ", "))
	default:
		p.unsettled = time.Time{}
	}
	p.announce(ctx, entry, status)
	if status.Phase != p.state.Phase && p.unsettledFor() < settling || equality.Semantic.DeepEqual(status, p.Status) {
		return nil
	}
	// The status subresource takes nothing else from the object, but it does validate spec.
	update := &adminv1.AccessRequest{ObjectMeta: metav1.ObjectMeta{Name: p.Name, UID: p.UID, ResourceVersion: p.ResourceVersion}, Spec: p.Spec, Status: status}
	if err := p.write(func() (*adminv1.AccessRequest, error) {
		return p.client.AccessRequests(p.Namespace).UpdateStatus(ctx, update, metav1.UpdateOptions{})
	}); err != nil {
		return fmt.Errorf("writing the status of request %s: %w", p.Name, err)
	}
	return nil
}

// unsettledFor returns how long the request has been waiting on something else, and has it looked at again soon.
func (p *pass) unsettledFor() time.Duration {
	if p.unsettled.IsZero() {
		p.unsettled = p.now
	}
	p.queue.AddAfter(p.key, settling)
	return p.now.Sub(p.unsettled)
}

func (p *pass) makesAdministrator() bool {
	group, policy := p.view.Group(p.Namespace, p.Spec.Group), p.view.Policy
	return slices.ContainsFunc(policy.ResolveGroup(group, p.now).Entitlements, func(e access.Entitlement) bool { return policy.Administrators.Makes(e.Target) })
}

func (p *pass) inForce() bool {
	return !slices.ContainsFunc(p.view.Policy.ResolveUser(p.user, p.now).Entitlements, func(e access.Entitlement) bool {
		return e.Claim.Request != nil && e.Claim.Request.UID == p.UID && !p.bindings.Index.Bound(cache.MetaObjectToName(p.user), e.Target)
	})
}

// stillBound reports whether the holder is bound to anything that nothing gives them. The Group may have changed or
// gone, so it cannot say what the request once gave.
func (p *pass) stillBound() bool {
	return len(p.bindings.Survey(p.now).GapsOf(cache.NewObjectName(p.Namespace, p.Spec.User)).Unwanted) > 0
}

func (p *pass) announce(ctx context.Context, e *request.Entry, status adminv1.AccessRequestStatus) {
	was := p.announced
	p.announced = status
	wasOver := was.Phase != "" && !was.Phase.Open()
	ended, approved := !wasOver && !status.Phase.Open(), !wasOver && len(status.Approvers) > len(was.Approvers)
	if was.Phase != "" && !ended && !approved {
		return
	}
	klog.FromContext(ctx).Info("Request changed", "request", p.Name, "username", p.Spec.User, "group", p.Spec.Group, "author", e.Author(),
		"duration", p.Duration(), "reason", safetext.Line(p.Spec.Reason), "phase", p.state.Phase, "outcome", safetext.Line(status.Message))

	post := func(event string) {
		if p.Post == nil {
			return
		}
		text := fmt.Sprintf("%s %s for %s (request %s, %s)", event, p.Spec.Group, when.Span(p.Duration()), p.Name, status.Message)
		if status.MakesAdministrator {
			text += ", which makes an administrator"
		}
		// A sender's flood pushes their older messages out, so break-glass for each Group is a sender of its own.
		sender := p.Spec.Author
		if p.BreakGlass() {
			sender += " takes " + p.Spec.Group
		}
		// People's text goes last, where it cannot pass for Roster's.
		p.Post(notify.Message{Sender: sender, Text: text + ". Reason: " + p.Spec.Reason, Path: "/requests/" + p.Name})
	}
	// One that the controller turned down at first sight needs nobody's attention.
	if genuine := status.Phase.Open() || p.Verified(); was.Phase == "" && genuine {
		switch {
		case p.BreakGlass():
			post("BREAK-GLASS: " + p.Spec.User + " takes")
		case p.Spec.Author == p.Holder():
			post(p.Spec.User + " asks for")
		default:
			post(e.Author() + " asks that " + p.Spec.User + " be given")
		}
	} else if approved && genuine {
		post(status.Approvers[len(status.Approvers)-1] + " approves that " + p.Spec.User + " be given")
	}
	if ended && p.state.Phase == adminv1.RequestDenied {
		post(p.Spec.User + " is denied")
	}
}

// Count is what the metrics report.
func (c *Controller) Count() (count metrics.Requests) {
	now := c.clock.Now()
	for _, r := range caches.List(c.caches.Requests) {
		switch r.Status.Phase {
		case adminv1.RequestWaiting:
			count.Waiting++
		case adminv1.RequestApproved, adminv1.RequestActive:
			count.Active++
		}
		r := access.Request{AccessRequest: r}
		if r.BreakGlass() && r.Verified() && (r.Status.EndsAt == nil || now.Sub(r.Status.EndsAt.Time) < breakGlassShows) {
			count.BreakGlass++
		}
	}
	return count
}
