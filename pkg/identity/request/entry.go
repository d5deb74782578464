package request

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/poll"
)

// NotConfirmed and a list of names make the status message of a request that waits for member clusters to end it.
const NotConfirmed = "these member clusters have not confirmed: "

// pastShown is how many of the caller's ended requests an Overview has.
const pastShown = 10

// Entry is a request as it stood when it was read.
type Entry struct {
	access.Request
	State access.RequestState
}

func (d *Desk) entry(r access.Request) *Entry { return &Entry{r, r.State(d.now())} }

// Phase is State.Phase, held back until the controller has said that the bindings agree.
func (e *Entry) Phase() adminv1.RequestPhase {
	switch {
	case e.Status.Phase.Final():
		return e.Status.Phase
	case e.State.Phase.Final() && e.Verified():
		return adminv1.RequestEnding
	case e.State.Phase == adminv1.RequestActive && e.Status.Phase != adminv1.RequestActive:
		return adminv1.RequestApproved
	}
	return e.State.Phase
}

// Author returns who asked.
func (e *Entry) Author() string { return access.Person(e.Spec.Author, e.Namespace) }

// Outcome says who approved or ended the request, such as "approved by bob" or "denied by cat: not tonight".
func (e *Entry) Outcome() string {
	s, needed := e.State, e.Spec.Rules.Needed()
	switch {
	case s.EndedBy != nil:
		outcome := strings.ToLower(string(s.Phase)) + " by " + access.Person(s.EndedBy.Spec.Author, e.Namespace)
		if s.EndedBy.Name == ControllerDecision(e.AccessRequest) {
			outcome = "ended by Roster"
		}
		return strings.TrimSuffix(outcome+": "+s.EndedBy.Spec.Reason, ": ")
	case e.BreakGlass():
		return "break-glass"
	case !s.Start.IsZero():
		return "approved by " + strings.Join(s.Approvers, " and ")
	case len(s.Approvers) > 0:
		return fmt.Sprintf("%d of %d approvals, by %s", len(s.Approvers), needed, strings.Join(s.Approvers, " and "))
	}
	return fmt.Sprintf("0 of %d approvals", needed)
}

// ControllerDecision returns the name of the decision with which the controller ends a request. The admission
// policy lets only administrators use such a name.
func ControllerDecision(r *adminv1.AccessRequest) string { return string(r.UID) + ".end" }

// Get reads the request with that ID.
func (d *Desk) Get(ctx context.Context, id string) (*Entry, error) {
	if !validation.IsName(id) {
		return nil, refuse("%.80q is not the ID of a request", id)
	}
	r, err := d.admin.AccessRequests(d.directory).Get(ctx, id, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		return nil, refuse("only those who may ask for or approve a Group can see requests")
	case apierrors.IsNotFound(err):
		return nil, refuse("there is no request %s", id)
	case err != nil:
		return nil, err
	}
	return d.complete(ctx, r)
}

func (d *Desk) complete(ctx context.Context, r *adminv1.AccessRequest) (*Entry, error) {
	requests, err := withDecisions(ctx, d.admin, d.directory, []adminv1.AccessRequest{*r})
	if err != nil {
		return nil, err
	}
	return d.entry(requests[0]), nil
}

// Await reads a request again and again until its status is done or patience runs out, and returns the last
// reading either way.
func (d *Desk) Await(ctx context.Context, e *Entry, patience time.Duration, done func(*adminv1.AccessRequestStatus) bool) (*Entry, error) {
	r := e.AccessRequest
	err := poll.Until(ctx, patience, func() (bool, error) {
		if done(&r.Status) {
			return true, nil
		}
		latest, err := d.admin.AccessRequests(d.directory).Get(ctx, r.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err), err == nil && latest.UID != r.UID:
			return false, refuse("request %s was deleted", r.Name)
		case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return false, fmt.Errorf("you can no longer follow request %s: %w", r.Name, err)
		case err == nil:
			r = latest
		}
		return done(&r.Status), nil
	})
	if err != nil {
		return nil, err
	}
	return d.complete(ctx, r)
}

// Overview is the requests that concern the caller, newest first.
type Overview struct {
	// Mine are the caller's open requests and the last few that ended.
	Mine []*Entry
	// Waiting are those that the caller can approve.
	Waiting []*Entry
	// Others are other people's open requests that the caller can end.
	Others []*Entry
}

// Overview reads the requests that concern the caller.
func (d *Desk) Overview(ctx context.Context) (Overview, error) {
	var o Overview
	if !d.TakesPart() {
		return o, nil
	}
	open, err := d.admin.AccessRequests(d.directory).List(ctx, metav1.ListOptions{LabelSelector: notEnded})
	if err != nil {
		return o, fmt.Errorf("listing requests: %w", err)
	}
	mine := func(r *adminv1.AccessRequest) bool { return d.User != "" && r.Spec.ServiceAccountUID == d.uid }
	found := slices.DeleteFunc(open.Items, func(r adminv1.AccessRequest) bool { return !mine(&r) && !d.mayApprove(r.Spec.Group) })
	newestFirst := func(a, b adminv1.AccessRequest) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) }
	slices.SortStableFunc(found, newestFirst)
	if d.User != "" && d.uid != "" {
		past, err := d.admin.AccessRequests(d.directory).List(ctx, metav1.ListOptions{LabelSelector: adminv1.LabelEnded + "=" + string(d.uid)})
		if err != nil {
			return o, fmt.Errorf("listing requests: %w", err)
		}
		slices.SortStableFunc(past.Items, newestFirst)
		for _, r := range past.Items[:min(len(past.Items), pastShown)] {
			// One that ended between the two lists is in both.
			found = append(slices.DeleteFunc(found, func(open adminv1.AccessRequest) bool { return open.UID == r.UID }), r)
		}
	}
	requests, err := withDecisions(ctx, d.admin, d.directory, found)
	for _, r := range requests {
		switch e := d.entry(r); {
		case mine(r.AccessRequest):
			o.Mine = append(o.Mine, e)
		case d.Check(e, adminv1.Approve) == nil:
			o.Waiting = append(o.Waiting, e)
		case e.State.Phase.Open():
			o.Others = append(o.Others, e)
		}
	}
	return o, err
}

// Gives describes the grants of the Group that a request is for. It returns nothing if the caller may not read it.
func (d *Desk) Gives(ctx context.Context, e *Entry) ([]string, error) {
	groups, err := d.groups(ctx, []string{e.Spec.Group})
	if err != nil || len(groups) == 0 || groups[0].UID != e.Spec.GroupUID {
		return nil, err
	}
	return Describe(groups[0], d.now()), nil
}

// Describe returns a line for each of a Group's grants, such as "ClusterRole admin in prod".
func Describe(group *adminv1.Group, now time.Time) []string {
	var lines []string
	for _, claim := range access.GroupClaims(group, now) {
		kind, role := claim.Role()
		lines = append(lines, kind+" "+role+" "+places(claim.Grant))
	}
	for i := range group.Spec.RemoteGrants {
		if grant := &group.Spec.RemoteGrants[i]; !access.Ended(grant.ExpiresAt, now) {
			kind, role := access.Claim{Grant: &grant.Grant}.Role()
			lines = append(lines, kind+" "+role+" "+places(&grant.Grant)+", on cluster "+strings.Join(grant.Clusters, ", "))
		}
	}
	if lines == nil {
		return []string{"no grant at present"}
	}
	return lines
}

func places(grant *adminv1.Grant) string {
	switch {
	case grant.ClusterWide:
		return "cluster-wide"
	case grant.NamespaceSelector != nil:
		return "in namespaces with " + access.PatternOf(grant)
	}
	return "in " + strings.Join(grant.Namespaces, ", ")
}

// Warning returns what an approver must know beyond the request itself, or "".
func (e *Entry) Warning() string {
	switch {
	case !e.State.Phase.Open():
	case e.Status.MakesAdministrator:
		return "This makes " + e.Spec.User + " an administrator of the whole cluster, who could keep access after the request ends."
	case e.Status.Phase == "":
		return "The controller has not looked at this request yet, so it is not known whether it makes an administrator."
	}
	return ""
}
