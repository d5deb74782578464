package bindings

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/safetext"
)

// The audit lines. People search logs for these.
const (
	auditBound   = "Subject bound"
	auditUnbound = "Subject unbound"

	// CauseNoGrant is the cause of a loss when no more is known.
	CauseNoGrant = "no grant gives it now"
	// CauseDrift is the cause of a change that the loop did not know to have made.
	CauseDrift = "the binding was changed by someone else, or by a write whose reply was lost"
)

// report writes an audit line for each subject of a change that was stored.
func (p *pass) report(ctx context.Context, added, removed []rbacv1.Subject) {
	p.reportDrift(ctx, added, nil)
	for _, subject := range removed {
		p.audit(ctx, auditUnbound, subject, p.whyUnbound(subject))
	}
	p.notify(removed...)
}

// reportDrift accounts for the difference between the bindings and what the loop last knew of them.
func (p *pass) reportDrift(ctx context.Context, added, removed []rbacv1.Subject) {
	for _, subject := range added {
		if claim, sent := p.sent[subject]; sent {
			p.auditClaim(ctx, subject, claim)
		} else {
			p.audit(ctx, auditBound, subject, CauseDrift)
		}
	}
	for _, subject := range removed {
		p.audit(ctx, auditUnbound, subject, CauseDrift)
	}
	p.notify(slices.Concat(added, removed)...)
}

func (p *pass) auditClaim(ctx context.Context, subject rbacv1.Subject, claim access.Claim) {
	var more []any
	if claim.Reason() != "" {
		more = append(more, "reason", safetext.Line(claim.Reason()))
	}
	if !claim.Until.IsZero() {
		more = append(more, "until", claim.Until.UTC().Format(time.RFC3339))
	}
	p.audit(ctx, auditBound, subject, claim.Source(), more...)
}

func (p *pass) audit(ctx context.Context, message string, subject rbacv1.Subject, cause string, more ...any) {
	p.Audited(Change{Subject: subject, Target: p.target, Bound: message == auditBound, Cause: cause})
	who := subject.Name
	if name, ok := userOf(subject); ok {
		who = name.String()
	}
	// klog escapes nothing in a value that has a line break.
	details := []any{"kind", subject.Kind, "subject", safetext.Line(who), "access", safetext.Line(p.target.String()), "cause", safetext.Line(cause)}
	klog.FromContext(ctx).Info(message, append(details, more...)...)
}

// whyUnbound also tells an active User of the loss by an Event. One who loses the whole account gets a
// single Event for that from the User loop.
func (p *pass) whyUnbound(subject rbacv1.Subject) string {
	name, ok := userOf(subject)
	if !ok {
		return CauseNoGrant
	}
	user := caches.Get(p.caches.Users, name)
	if user == nil {
		return "no such User"
	}
	if reason := access.Inactive(user, p.now); reason != "" {
		return "the User is " + strings.ToLower(reason)
	}
	if !p.ledger.Bindable(user) {
		return "the ServiceAccount is gone or new"
	}
	cause, claims := CauseNoGrant, p.view.Policy.ClaimsTo(user, p.target.Role, beforeAnyExpiry)
	for _, claim := range claims {
		if passed, ok := p.view.Policy.PassesOver(claim, p.target); ok {
			cause = claim.Source() + " passes over this namespace: " + passed.Why()
		}
	}
	if _, holds := p.holders[subject]; holds {
		cause = "its end has come, and the admission policy has not allowed a later one"
	} else if claim, held := longestCovering(p.view.Policy, claims, p.target); held {
		cause = claim.Source() + " has expired"
	}
	p.recorder.Eventf(user, corev1.EventTypeNormal, "Unbound", "Lost %s: %s", p.target, cause)
	return cause
}

func (p *pass) notify(subjects ...rbacv1.Subject) {
	for _, subject := range subjects {
		if name, ok := userOf(subject); ok {
			p.Changed(name)
		}
	}
}
