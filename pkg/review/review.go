// Package review answers an auditor: who holds what, why and until when. It lays what pkg/access says
// people should hold over the bindings that really exist, Roster's and everyone else's.
package review

import (
	"cmp"
	"slices"
	"time"

	"github.com/kuberoster/roster/pkg/access"
)

// KindRosterUser is the kind of a Subject that is one of Roster's Users. The other kinds are RBAC's:
// ServiceAccount, User and Group.
const KindRosterUser = "RosterUser"

// Subject is someone who can hold access.
type Subject = access.Subject

// StatusNoUser is for a ServiceAccount of the directory that a binding names, and that has no User and does
// not exist. Most often the User was deleted. Every other status is an account.State.
const StatusNoUser = "NoUser"

// Holder is a subject and all that it holds.
type Holder struct {
	// ID is short and unique: "alice" in the directory, "team/bot" elsewhere, and "Group:oidc:web" or
	// "ServiceAccount:team/app" for what is not a Roster User.
	ID string `json:"id"`
	Subject
	Nickname  string    `json:"nickname,omitempty"`
	Email     string    `json:"email,omitempty"`
	Status    string    `json:"status,omitempty"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Groups are the memberships in force.
	Groups []string `json:"groups,omitempty"`
	// SignIn is set for a Roster User.
	SignIn *SignIn `json:"signIn,omitempty"`
	// Flags are those of any entry of Access.
	Flags
	Access []Entry `json:"access"`
	// RemoteAccess is what a hub gives in its member clusters.
	RemoteAccess []RemoteEntry `json:"remoteAccess,omitempty"`
	// Unconfirmed are the member clusters that have yet to confirm a change to the User or its Groups.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
	// Problems are the grants and memberships that give nothing.
	Problems   []string     `json:"problems,omitempty"`
	PassedOver []PassedOver `json:"passedOver,omitempty"`
}

// PassedOver is what a grant's glob or selector matches and does not give, for one cause.
type PassedOver struct {
	// Why names the grant, as in an Entry.
	Why        string   `json:"why"`
	RoleKind   string   `json:"roleKind"`
	Role       string   `json:"role"`
	Namespaces []string `json:"namespaces"`
	// Path is how the role would make an administrator. It is nil for protected namespaces.
	Path access.Path `json:"path,omitempty"`
}

// Flags are what a reviewer should look at. An entry that gives nothing has none.
type Flags struct {
	// Administrator is set by what a role allows, whatever its name: see access.Administrators.
	Administrator bool `json:"administrator,omitzero"`
	NeverEnds     bool `json:"neverEnds,omitzero"`
	EndsSoon      bool `json:"endsSoon,omitzero"`
}

// State says how an Entry stands between what is written and what is bound.
type State string

// The states.
const (
	// Bound is a grant that is in force.
	Bound State = "Bound"
	// Pending is a grant that the controller has not bound.
	Pending State = "Pending"
	// Stale is in one of Roster's bindings with no grant behind it: the controller has yet to remove it.
	Stale State = "Stale"
	// Unmanaged is in a binding that someone else made.
	Unmanaged State = "Unmanaged"
	// Dormant is in someone else's binding that names a ServiceAccount which does not exist. It gives
	// nothing today, and goes to whoever has that name next.
	Dormant State = "Dormant"
	// NoRole is in someone else's binding to a role that does not exist. It gives nothing until one does.
	NoRole State = "NoRole"
)

// GivesNothing reports whether the entry is a binding that gives nothing yet.
func (s State) GivesNothing() bool { return s == Dormant || s == NoRole }

// Entry is one role in one place, held for one reason.
type Entry struct {
	RoleKind string `json:"roleKind"`
	Role     string `json:"role"`
	// Namespace is empty for cluster-wide.
	Namespace string `json:"namespace,omitempty"`
	State     State  `json:"state"`
	// Why says it in words, such as "Group web, grant dev".
	Why   string `json:"why"`
	Group string `json:"group,omitempty"`
	Grant string `json:"grant,omitempty"`
	// Pattern is the globs or the selector that picked Namespace. It will pick future namespaces too.
	Pattern string `json:"pattern,omitempty"`
	// Binding is a RoleBinding in Namespace, or else a ClusterRoleBinding.
	Binding string `json:"binding,omitempty"`
	// Through is the group, such as system:serviceaccounts, that the binding names in the holder's place.
	Through string    `json:"through,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	Allows
	Flags
	// Path is how the role leads to cluster-admin. Entries of one role in one place share it.
	Path *access.Path `json:"path,omitempty"`
}

// Target returns the entry's role and place.
func (e *Entry) Target() access.Target {
	return access.Target{Namespace: e.Namespace, Kind: e.RoleKind, Role: e.Role}
}

// compareEntries brings together the entries that differ only in their namespace.
func compareEntries(a, b *Entry) int {
	if a.Role != b.Role || a.RoleKind != b.RoleKind || a.Why != b.Why || a.State != b.State || a.Pattern != b.Pattern {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.RoleKind, b.RoleKind), cmp.Compare(a.Why, b.Why),
			cmp.Compare(a.State, b.State), cmp.Compare(a.Pattern, b.Pattern))
	}
	if a.Namespace != b.Namespace {
		return cmp.Compare(a.Namespace, b.Namespace)
	}
	return cmp.Compare(a.Binding, b.Binding)
}

// Row stands for the entries that differ only in their namespace, for people to read.
type Row struct {
	Entry
	// Namespaces is empty for cluster-wide.
	Namespaces []string `json:"namespaces,omitempty"`
}

// Rows folds the holder's entries. It leaves out which of Roster's bindings carries a grant.
func (h *Holder) Rows() []Row {
	var rows []Row
	places := map[Entry]int{}
	for _, entry := range h.Access {
		namespace := entry.Namespace
		if entry.Namespace = ""; entry.State == Bound {
			entry.Binding = ""
		}
		if namespace == "" {
			rows = append(rows, Row{Entry: entry})
			continue
		}
		i, known := places[entry]
		if !known {
			i, places[entry] = len(rows), len(rows)
			rows = append(rows, Row{Entry: entry})
		}
		rows[i].Namespaces = append(rows[i].Namespaces, namespace)
	}
	return rows
}

// keep drops the other entries, and sets the holder's flags from what is left.
func (h *Holder) keep(wanted func(*Entry) bool) {
	var kept []*Entry
	h.Flags = Flags{}
	for i := range h.Access {
		if entry := &h.Access[i]; wanted(entry) {
			kept = append(kept, entry)
			h.Administrator = h.Administrator || entry.Administrator
			h.NeverEnds = h.NeverEnds || entry.NeverEnds
			h.EndsSoon = h.EndsSoon || entry.EndsSoon
		}
	}
	slices.SortFunc(kept, compareEntries)
	h.Access = make([]Entry, 0, len(kept)) // Never null in JSON.
	for i, entry := range kept {
		if i == 0 || *entry != *kept[i-1] { // A binding may name a subject twice.
			h.Access = append(h.Access, *entry)
		}
	}
}
