// Package history is the record of who held what, and when. The controller writes it, and a reviewer
// reads it with no access to Secrets.
//
// The record is a log of spans. A span is written when it begins, and again, whole, when it ends. So an
// old page can go without harming a later one, as long as its open spans are written once more.
package history

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/identity/author"
)

// Span is a time in which someone held a role on the same terms. One with no Role is a time in which a
// User was in the same State.
type Span struct {
	// ID is the same on every line about the span. Each of its namespaces may end on a line of its own.
	ID  int64 `json:"id"`
	Who Who   `json:"who"`

	RoleKind string `json:"roleKind,omitzero"`
	Role     string `json:"role,omitzero"`
	// Namespaces is empty for cluster-wide.
	Namespaces []string `json:"namespaces,omitempty"`
	// Member, if set, is the member cluster that the role is in. Where then has the grant's places as they
	// are written, and Namespaces is empty.
	Member string `json:"member,omitzero"`
	Where  string `json:"where,omitzero"`
	Terms

	State string `json:"state,omitzero"`

	Began Change  `json:"began"`
	Ended *Change `json:"ended,omitzero"`

	// Unknown has the fields of a later version.
	Unknown jsontext.Value `json:",embed"`
}

// Places returns the span's namespaces, or one empty name if it has none.
func (s *Span) Places() []string {
	if len(s.Namespaces) == 0 {
		return []string{""}
	}
	return s.Namespaces
}

// In returns a copy of the span with only some of its Places.
func (s *Span) In(places []string) *Span {
	part := *s
	if len(s.Namespaces) > 0 {
		part.Namespaces = slices.Clone(places)
	}
	return &part
}

// Who is the subject of a binding.
type Who struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitzero"`
	Name      string `json:"name"`
	// UID is that of the User, if the subject is a User's ServiceAccount.
	UID types.UID `json:"uid,omitzero"`
}

// Terms say why a role is held, and for how long. They are empty if no grant gives it.
type Terms struct {
	// Why has the Group, the grant and the request in words.
	Why     string   `json:"why,omitzero"`
	Group   string   `json:"group,omitzero"`
	Grant   string   `json:"grant,omitzero"`
	Request *Request `json:"request,omitzero"`
	Reason  string   `json:"reason,omitzero"`
	// Until is when the span was due to end, or zero for never.
	Until time.Time `json:"until,omitzero"`
}

// Request is the request that access came from.
type Request struct {
	ID  string    `json:"id"`
	UID types.UID `json:"uid"`
	// Approvers is empty for break-glass.
	Approvers []string `json:"approvers,omitempty"`
}

// Equal reports whether nothing differs. Why stands for the Group, the grant and the request.
func (t Terms) Equal(other Terms) bool {
	return t.Why == other.Why && t.Reason == other.Reason && t.Until.Equal(other.Until)
}

// Change is one end of a span.
type Change struct {
	At time.Time `json:"at"`
	// Inexact means that nobody saw the change. It happened by At, and not before NotBefore, if that is set.
	Inexact   bool          `json:"inexact,omitzero"`
	NotBefore time.Time     `json:"notBefore,omitzero"`
	Cause     string        `json:"cause,omitzero"`
	By        author.Author `json:"by,omitzero"`
}

// Earliest returns the first time at which the change may have happened.
func (c Change) Earliest() time.Time {
	if c.Inexact {
		return c.NotBefore
	}
	return c.At
}

// The states of a User, and the causes that begin and end them.
const (
	StateActive    = "active"
	StateSuspended = "suspended"
	StateExpired   = "expired"

	CauseCreated = "created"
	CauseResumed = "resumed"
	CauseDeleted = "deleted"
)

// The causes that end a span of access and begin the next, with no break between them.
const (
	CauseExtended  = "extended"
	CauseShortened = "shortened"
	CauseReason    = "reason changed"
	CauseSource    = "source changed"
)

// CauseRestored ends a span that was open in the cluster that the record was brought from.
const CauseRestored = "the record was moved to this cluster"
