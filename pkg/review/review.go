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
type Subject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// The statuses of a Roster User, besides adminv1.ReasonInactive, ReasonExpired and ReasonServiceAccountConflict.
const (
	StatusActive = "Active"
	// StatusNoAccount is for an active User whose ServiceAccount the controller has yet to make.
	StatusNoAccount = "NoAccount"
)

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
	// Flags are those of any entry of Access.
	Flags
	Access []Entry `json:"access"`
	// Problems are the grants and memberships that give nothing.
	Problems []string `json:"problems,omitempty"`

	hasAccount bool
}

// Flags are what a reviewer should look at.
type Flags struct {
	// Administrator is set by what a role allows, whatever its name: see MakesAdministrator.
	Administrator bool `json:"administrator,omitempty"`
	NeverEnds     bool `json:"neverEnds,omitempty"`
	EndsSoon      bool `json:"endsSoon,omitempty"`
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
)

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
	// Binding is a RoleBinding in Namespace, or else a ClusterRoleBinding.
	Binding string `json:"binding,omitempty"`
	// Through is the group, such as system:serviceaccounts, that the binding names in the holder's place.
	Through string    `json:"through,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	Flags
}

func (e *Entry) target() access.Target {
	return access.Target{Namespace: e.Namespace, Kind: e.RoleKind, Role: e.Role}
}

// compareEntries brings together the entries that differ only in their namespace.
func compareEntries(a, b Entry) int {
	return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.RoleKind, b.RoleKind), cmp.Compare(a.Why, b.Why),
		cmp.Compare(a.State, b.State), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Binding, b.Binding))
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
	for _, entry := range h.Access {
		namespace := entry.Namespace
		if entry.Namespace = ""; entry.State == Bound {
			entry.Binding = ""
		}
		last := len(rows) - 1
		switch {
		case namespace == "":
			rows = append(rows, Row{Entry: entry})
		case last >= 0 && rows[last].Entry == entry && rows[last].Namespaces != nil:
			rows[last].Namespaces = append(rows[last].Namespaces, namespace)
		default:
			rows = append(rows, Row{Entry: entry, Namespaces: []string{namespace}})
		}
	}
	return rows
}

// keep drops the other entries, and sets the holder's flags from what is left.
func (h *Holder) keep(wanted func(*Entry) bool) {
	kept := h.Access[:0]
	for i := range h.Access {
		if entry := &h.Access[i]; wanted(entry) {
			kept = append(kept, *entry)
			h.Administrator = h.Administrator || entry.Administrator
			h.NeverEnds = h.NeverEnds || entry.NeverEnds
			h.EndsSoon = h.EndsSoon || entry.EndsSoon
		}
	}
	slices.SortFunc(kept, compareEntries)
	h.Access = slices.Compact(kept) // A binding may name a subject twice.
}
