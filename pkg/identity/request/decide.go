package request

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// NewDecision returns a decision on a request, still without a name.
func NewDecision(r *adminv1.AccessRequest, author string, verdict adminv1.Verdict, reason string) *adminv1.AccessDecision {
	return &adminv1.AccessDecision{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Labels: map[string]string{adminv1.LabelRequest: string(r.UID)}},
		Spec: adminv1.AccessDecisionSpec{
			Author: author, Verdict: verdict, Reason: reason,
			Request: r.Name, RequestUID: r.UID, Group: r.Spec.Group, User: r.Spec.User,
		},
	}
}

// Check returns why the caller cannot give a verdict on a request, or nil.
func (d *Desk) Check(e *Entry, verdict adminv1.Verdict) error {
	own := e.Holder() == d.username
	switch {
	case own && verdict == adminv1.Approve:
		return refuse("request %s is for you, and nobody approves their own request", e.Name)
	case own && verdict == adminv1.Deny:
		return refuse("request %s is for you; end it to take it back", e.Name)
	case !own && !d.mayApprove(e.Spec.Group):
		return d.notApprover("you are not an approver of %s", e.Spec.Group)
	case !e.State.Phase.Open():
		return refuse("request %s is over (%s), and an end is final", e.Name, strings.ToLower(string(e.State.Phase)))
	case verdict == adminv1.Approve && slices.Contains(e.State.Approvers, access.Person(d.username, d.directory)):
		return refuse("you have approved %s already, and each person counts once", e.Name)
	case verdict == adminv1.Approve && e.State.Phase != adminv1.RequestWaiting:
		return refuse("request %s has all the approvals that it needs", e.Name)
	}
	return nil
}

// Decide writes a verdict down. It is tied to the request as it was read, not to whatever has that name now.
// An approval returns the request as the controller then judged it; after any other verdict, use Await.
func (d *Desk) Decide(ctx context.Context, e *Entry, verdict adminv1.Verdict, reason string) (*Entry, error) {
	reason, err := tidy(reason)
	if err == nil {
		err = d.Check(e, verdict)
	}
	if err != nil {
		return nil, err
	}
	decision := NewDecision(e.AccessRequest, d.username, verdict, reason)
	if err := d.create("decisions", 1000, func(name string) error {
		decision.Name = name
		_, err := d.admin.AccessDecisions(d.directory).Create(ctx, decision, metav1.CreateOptions{})
		return err
	}); err != nil {
		return nil, err
	}
	// Others may have decided while the caller was reading.
	if e, err = d.complete(ctx, e.AccessRequest); err != nil {
		return nil, fmt.Errorf("your decision is stored, but its result is not known: %w", err)
	}
	if verdict != adminv1.Approve {
		return e, nil
	}
	if !e.State.Start.IsZero() {
		e, err = d.Await(ctx, e, firstAnswer, func(status *adminv1.AccessRequestStatus) bool {
			return status.Phase == adminv1.RequestActive || status.Phase.Final()
		})
	}
	if err == nil && e.State.EndedBy != nil && !e.Verified() {
		return nil, refuse("request %s gave no access: %s", e.Name, e.Outcome())
	}
	return e, err
}
