package access

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Requests is what the policy needs to know about the directory's requests.
type Requests interface {
	// HeldBy returns the requests for a User of that name. It may leave out those that have ended.
	HeldBy(user string) []Request
	// AccountUID returns the UID of the User's own ServiceAccount, or "".
	AccountUID(user *adminv1.User) types.UID
	// Naming returns the Groups whose spec.requests names a Group, in from or in approvers.
	Naming(group string) []*adminv1.Group
}

// Membership is a Group that a User is in.
type Membership struct {
	Group string
	// Until is the earliest end of all that the membership rests on, or zero for never.
	Until time.Time
	// Request is nil for a membership that is written in the User.
	Request *Approval
}

// Approval is the request that a membership comes from.
type Approval struct {
	ID     string
	UID    types.UID
	Reason string
	// Approvers is empty for break-glass.
	Approvers []string
	// Through is the Group whose written membership lets the holder ask.
	Through string
}

func (a *Approval) String() string {
	if len(a.Approvers) == 0 {
		return "break-glass request " + a.ID
	}
	return "request " + a.ID + " approved by " + strings.Join(a.Approvers, " and ")
}

// Memberships returns the memberships of a User at now: those written in it, then those that it asked for.
func (p Policy) Memberships(user *adminv1.User, now time.Time) []Membership {
	var memberships []Membership
	for group, until := range Memberships(user, now) {
		memberships = append(memberships, Membership{Group: group, Until: until})
	}
	return append(memberships, p.requested(user, now)...)
}

func (p Policy) requested(user *adminv1.User, now time.Time) []Membership {
	if p.Requests == nil || user.Namespace != p.Directory {
		return nil
	}
	var memberships []Membership
	for _, request := range p.Requests.HeldBy(user.Name) {
		state := request.State(now)
		if state.Phase != adminv1.RequestActive {
			continue
		}
		if obstacle, through := p.Obstacle(request, user, p.Requests.AccountUID(user), now); obstacle == "" {
			approval := &Approval{ID: request.Name, UID: request.UID, Reason: request.Spec.Reason, Approvers: state.Approvers, Through: through.Group}
			memberships = append(memberships, Membership{Group: request.Spec.Group, Until: Earlier(state.End, through.Until), Request: approval})
		}
	}
	return memberships
}

// Obstacle returns why a request must end, or else "" and the membership that lets its holder ask. user is nil if
// there is none, and account is the UID of its ServiceAccount. Of the Cluster it asks only for Groups.
func (p Policy) Obstacle(r Request, user *adminv1.User, account types.UID, now time.Time) (string, Membership) {
	group := p.group(p.Directory, r.Spec.Group)
	var obstacle string
	switch {
	case r.Namespace != p.Directory:
		obstacle = "requests exist only in the directory"
	case group == nil, group.UID != r.Spec.GroupUID:
		obstacle = "the Group was deleted"
	case group.Spec.Requests == nil:
		obstacle = "the Group no longer takes requests"
	case user == nil:
		obstacle = "there is no such User"
	case Inactive(user, now) != "":
		obstacle = "the User is suspended or has expired"
	case account != r.Spec.ServiceAccountUID:
		obstacle = "the User's ServiceAccount was replaced"
	case !r.Verified() && !SameRules(&r.Spec.Rules, group.Spec.Requests):
		obstacle = "the Group's rules for requests changed"
	case r.Spec.DurationSeconds > r.Spec.Rules.MaxDurationSeconds:
		obstacle = fmt.Sprintf("the Group allows %d seconds at most", r.Spec.Rules.MaxDurationSeconds)
	default:
		if through := p.through(user, group.Spec.Requests.From, now); through.Group != "" {
			return "", through
		}
		obstacle = "the User is in no Group that may ask"
	}
	return obstacle, Membership{}
}

// through returns the User's longest written membership of one of the Groups. Its Group is "" if there is none.
func (p Policy) through(user *adminv1.User, groups []string, now time.Time) Membership {
	var longest Membership
	for name, until := range Memberships(user, now) {
		if slices.Contains(groups, name) && p.groupOf(user, name) != nil && (longest.Group == "" || Outlasts(until, longest.Until)) {
			longest = Membership{Group: name, Until: until}
		}
	}
	return longest
}

// SameRules reports whether two sets of rules mean the same. Either may be nil.
func SameRules(a, b *adminv1.RequestRules) bool {
	if a == nil || b == nil {
		return a == b
	}
	same := func(a, b []string) bool {
		return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	return same(a.From, b.From) && same(a.Approvers, b.Approvers) && a.Needed() == b.Needed() && a.MaxDurationSeconds == b.MaxDurationSeconds
}

// RequestSnapshot is Requests made from lists, for programs that read once instead of watching.
type RequestSnapshot struct {
	held     map[string][]Request
	naming   map[string][]*adminv1.Group
	accounts func(*adminv1.User) types.UID
}

// NewRequestSnapshot indexes the lists. It keeps pointers into groups.
func NewRequestSnapshot(groups []adminv1.Group, requests []Request, accountUID func(*adminv1.User) types.UID) *RequestSnapshot {
	s := &RequestSnapshot{held: map[string][]Request{}, naming: map[string][]*adminv1.Group{}, accounts: accountUID}
	for _, request := range requests {
		s.held[request.Spec.User] = append(s.held[request.Spec.User], request)
	}
	for i := range groups {
		for _, name := range NamedGroups(&groups[i]) {
			s.naming[name] = append(s.naming[name], &groups[i])
		}
	}
	return s
}

// HeldBy implements Requests.
func (s *RequestSnapshot) HeldBy(user string) []Request { return s.held[user] }

// AccountUID implements Requests.
func (s *RequestSnapshot) AccountUID(user *adminv1.User) types.UID { return s.accounts(user) }

// Naming implements Requests.
func (s *RequestSnapshot) Naming(group string) []*adminv1.Group { return s.naming[group] }
