package access

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// RequestLapsesAfter is how long a request waits for its approvals.
const RequestLapsesAfter = 24 * time.Hour

// Request is an AccessRequest with the decisions that name its UID, in any order.
type Request struct {
	*adminv1.AccessRequest
	Decisions []*adminv1.AccessDecision
}

// RequestState is what follows from a request, its decisions and the time.
type RequestState struct {
	// Phase is never Ending, and Active says nothing of the bindings: only the controller knows those.
	Phase adminv1.RequestPhase
	// Approvals are the objects that count as one, oldest first. A request made for someone else is the first.
	Approvals []metav1.Object
	// Approvers name their authors.
	Approvers []string
	// Start is the time of the last approval needed, or zero.
	Start time.Time
	// End is when the request lapses, expires or did end.
	End time.Time
	// EndedBy is the denial or the end, if there is one.
	EndedBy *adminv1.AccessDecision
}

// State is the one place that works out where a request stands. It asks nothing about the User or the Group:
// Policy.Obstacle does, and the controller writes its answer down as a decision.
func (r Request) State(now time.Time) RequestState {
	s := RequestState{Phase: adminv1.RequestWaiting, End: r.CreationTimestamp.Add(RequestLapsesAfter)}
	decisions := r.counted()
	if i := slices.IndexFunc(decisions, func(d *adminv1.AccessDecision) bool { return d.Spec.Verdict != adminv1.Approve }); i >= 0 {
		s.EndedBy, decisions = decisions[i], decisions[:i]
	}
	r.countApprovals(&s, decisions)

	if !s.Start.IsZero() {
		s.Phase, s.End = adminv1.RequestApproved, s.Start.Add(r.Duration())
	}
	if s.EndedBy != nil && s.EndedBy.CreationTimestamp.After(s.End) {
		s.EndedBy = nil
		now = s.End
	}
	started, verified := r.verifiedStart()
	switch {
	case s.EndedBy != nil && s.EndedBy.Spec.Verdict == adminv1.Deny:
		s.Phase, s.End = adminv1.RequestDenied, s.EndedBy.CreationTimestamp.Time
	case s.EndedBy != nil:
		s.Phase, s.End = adminv1.RequestEnded, s.EndedBy.CreationTimestamp.Time
	case !now.Before(s.End) && s.Start.IsZero():
		s.Phase = adminv1.RequestLapsed
	case !now.Before(s.End):
		s.Phase = adminv1.RequestExpired
	case r.Marked(), r.DeletionTimestamp != nil, verified && (s.Start.IsZero() || s.Start.After(started)):
		// Deleting a decision brings nothing back, and does not restart the clock.
		s.Phase = adminv1.RequestEnded
	case verified:
		s.Phase = adminv1.RequestActive
	}
	return s
}

// counted returns the decisions that are about this very request, oldest first.
func (r Request) counted() []*adminv1.AccessDecision {
	decisions := slices.DeleteFunc(slices.Clone(r.Decisions), func(d *adminv1.AccessDecision) bool {
		return d.Namespace != r.Namespace || d.Spec.RequestUID != r.UID || d.Spec.Group != r.Spec.Group || d.Spec.User != r.Spec.User
	})
	slices.SortFunc(decisions, func(a, b *adminv1.AccessDecision) int {
		// Timestamps are whole seconds. Within one, the resourceVersion, a number, gives the order.
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
			cmp.Compare(len(a.ResourceVersion), len(b.ResourceVersion)), cmp.Compare(a.ResourceVersion, b.ResourceVersion))
	})
	return decisions
}

// countApprovals takes each person once and the holder never, until there are enough or the request lapses.
func (r Request) countApprovals(s *RequestState, approvals []*adminv1.AccessDecision) {
	seen, last := []string{r.Holder()}, r.CreationTimestamp.Time
	count := func(author string, approval metav1.Object) {
		if !slices.Contains(seen, author) {
			seen, last = append(seen, author), approval.GetCreationTimestamp().Time
			s.Approvals, s.Approvers = append(s.Approvals, approval), append(s.Approvers, Person(author, r.Namespace))
		}
	}
	count(r.Spec.Author, r.AccessRequest)
	for _, approval := range approvals {
		if len(s.Approvals) < r.Spec.Rules.Needed() && approval.CreationTimestamp.Time.Before(s.End) {
			count(approval.Spec.Author, approval)
		}
	}
	if len(s.Approvals) >= r.Spec.Rules.Needed() {
		s.Start = last
	}
}

// Stamp is the value of adminv1.LabelVerified for a request that started at that time. It holds the UID, which
// no author knows beforehand, so a request cannot arrive verified even while the admission policy is away.
func (r Request) Stamp(start time.Time) string {
	return string(r.UID) + "." + strconv.FormatInt(start.Unix(), 10)
}

// Verified reports whether the request ever gave access.
func (r Request) Verified() bool {
	_, verified := r.verifiedStart()
	return verified
}

// Marked reports whether the controller has labelled the request as over.
func (r Request) Marked() bool {
	_, marked := r.Labels[adminv1.LabelEnded]
	return marked
}

func (r Request) verifiedStart() (time.Time, bool) {
	text, own := strings.CutPrefix(r.Labels[adminv1.LabelVerified], string(r.UID)+".")
	seconds, err := strconv.ParseInt(text, 10, 64)
	return time.Unix(seconds, 0), own && err == nil
}

// Duration returns how long the access is to last.
func (r Request) Duration() time.Duration { return time.Duration(r.Spec.DurationSeconds) * time.Second }

// Holder returns the username of the person who is to hold the access.
func (r Request) Holder() string { return Username(r.Namespace, r.Spec.User) }

// BreakGlass reports whether the holder took the access with nobody's approval.
func (r Request) BreakGlass() bool { return r.Spec.Rules.Needed() == 0 && r.Spec.Author == r.Holder() }

// Username returns the name under which the API server knows a User.
func Username(namespace, user string) string {
	return accountUserPrefix + namespace + ":" + user
}

// Person returns the User's name for a username of the directory, and any other username as it is.
func Person(username, directory string) string {
	return strings.TrimPrefix(username, Username(directory, ""))
}

// Join gives each request its decisions. It keeps pointers into the lists.
func Join(requests []adminv1.AccessRequest, decisions []adminv1.AccessDecision) []Request {
	byRequest := map[string][]*adminv1.AccessDecision{}
	for i := range decisions {
		uid := string(decisions[i].Spec.RequestUID)
		byRequest[uid] = append(byRequest[uid], &decisions[i])
	}
	joined := make([]Request, len(requests))
	for i := range requests {
		joined[i] = Request{&requests[i], byRequest[string(requests[i].UID)]}
	}
	return joined
}
