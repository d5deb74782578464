package review

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/identity/request"
)

// The states of a RemoteEntry.
const (
	// Confirmed is in a member cluster that has confirmed every change to the User and its Groups.
	Confirmed State = "Confirmed"
	// Unconfirmed is in one that has not, or whose status the reader may not see.
	Unconfirmed State = "Unconfirmed"
)

// RemoteNote tells the reader what a hub cannot know.
const RemoteNote = "Access in member clusters is shown as it is written. " +
	"For what the roles allow there, who is an administrator and what others have bound, run the report in that cluster."

// RemoteEntry is a remote grant in one member cluster, as it is written: the hub sees no role or namespace there.
type RemoteEntry struct {
	Cluster  string `json:"cluster"`
	RoleKind string `json:"roleKind"`
	Role     string `json:"role"`
	// Where is the namespaces and globs, the selector, or "(cluster-wide)".
	Where  string    `json:"where"`
	State  State     `json:"state"`
	Why    string    `json:"why"`
	Group  string    `json:"group,omitempty"`
	Grant  string    `json:"grant"`
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	Flags
}

// Row returns the entry for a table that has this cluster's too. Its one place is such as "prod: web,shop".
func (e *RemoteEntry) Row() Row {
	return Row{Namespaces: []string{e.Cluster + ": " + e.Where}, Entry: Entry{
		RoleKind: e.RoleKind, Role: e.Role, State: e.State, Why: e.Why, Group: e.Group, Grant: e.Grant, Reason: e.Reason, Until: e.Until, Flags: e.Flags,
	}}
}

// RemoteRows returns a Row for each entry of RemoteAccess.
func (h *Holder) RemoteRows() (rows []Row) {
	for i := range h.RemoteAccess {
		rows = append(rows, h.RemoteAccess[i].Row())
	}
	return rows
}

// AllRows returns Rows and RemoteRows.
func (h *Holder) AllRows() []Row { return append(h.Rows(), h.RemoteRows()...) }

// UnconfirmedNote says in words what Unconfirmed means, or is empty.
func (h *Holder) UnconfirmedNote() string {
	if len(h.Unconfirmed) == 0 {
		return ""
	}
	return "not confirmed by " + strings.Join(h.Unconfirmed, ", ") + ", so earlier access may remain there"
}

// loadMembers comes last, so that their status is no older than the Users. On a hub it then reads all the Groups and
// requests of a namespace: only those show that a Group has gone which a member may still have.
func (o *Objects) loadMembers(ctx context.Context, roster versioned.Interface, namespace string) (err error) {
	o.Members, err = member.List(ctx, roster.AdminV1())
	if o.MembersUnread = apierrors.IsForbidden(err); o.MembersUnread {
		return nil
	}
	if len(o.Members) == 0 || request.AnyTakes(o.Groups...) { // Then they are read already.
		return err
	}
	groups, err := roster.AdminV1().Groups(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	o.Groups = groups.Items
	if o.Requests, err = request.Load(ctx, roster.AdminV1(), namespace); apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// HasRemoteAccess reports whether the cluster is a hub, as far as the reader can tell.
func (o *Objects) HasRemoteAccess() bool { return len(o.Members) > 0 || len(o.clusterNames()) > 0 }

// clusterNames are the members' or, for a reader who may not list them, the names and globs that grants have.
func (o *Objects) clusterNames() []string {
	var names []string
	for i := range o.Members {
		names = append(names, o.Members[i].Name)
	}
	if o.MembersUnread {
		names = WrittenClusters(o.Users, o.Groups)
	}
	return names
}

// WrittenClusters returns the names and globs in the remote grants, in order.
func WrittenClusters(users []adminv1.User, groups []adminv1.Group) (names []string) {
	add := func(grants []adminv1.RemoteGrant) {
		for i := range grants {
			names = append(names, grants[i].Clusters...)
		}
	}
	for i := range users {
		add(users[i].Spec.RemoteGrants)
	}
	for i := range groups {
		add(groups[i].Spec.RemoteGrants)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// changesOf returns what a member must have confirmed for a User's access there to be as it is written.
func (x *index) changesOf(user *adminv1.User, groups []string) []member.Change {
	changes, groups := []member.Change{member.UserChanged(user)}, slices.Clone(groups)
	if user.Status.ServiceAccount != "" && x.accounts[access.Account(user.Namespace, user.Name)] == nil {
		changes = append(changes, member.Unseen())
	}
	for _, r := range x.requestsOf[user.Name] {
		if groups = append(groups, r.Spec.Group); r.Status.Phase == "" {
			changes = append(changes, member.Unseen())
		}
		for _, decision := range r.Decisions {
			changes = append(changes, member.Decided(user.Name, decision))
		}
	}
	for _, name := range groups {
		if group := x.policy.Cluster.Group(user.Namespace, name); group != nil {
			changes = append(changes, member.GroupChanged(group))
		} else {
			changes = append(changes, x.groupsDeleted)
		}
	}
	return changes
}

// indexRemote does nothing on a single cluster.
func (x *index) indexRemote() {
	if x.clusters = x.clusterNames(); len(x.clusters) == 0 {
		return
	}
	x.groupsDeleted = member.GroupsDeleted(slices.DeleteFunc(slices.Clone(x.Groups), func(group adminv1.Group) bool { return group.Namespace != x.Directory }))
	x.requestsOf = map[string][]access.Request{}
	for _, r := range x.Requests {
		x.requestsOf[r.Spec.User] = append(x.requestsOf[r.Spec.User], r)
	}
}

func (x *index) addRemote(holder *Holder, user *adminv1.User) {
	if user.Namespace != x.Directory || len(x.clusters) == 0 {
		return
	}
	changes := x.changesOf(user, holder.Groups)
	for i, cluster := range x.clusters {
		state := Confirmed
		if x.MembersUnread {
			state = Unconfirmed
		} else if slices.ContainsFunc(changes, func(c member.Change) bool { return !c.ConfirmedBy(&x.Members[i]) }) {
			state, holder.Unconfirmed = Unconfirmed, append(holder.Unconfirmed, cluster)
		}
		for _, claim := range x.policy.RemoteClaims(user, cluster, x.Now) {
			kind, role := claim.Role()
			holder.RemoteAccess = append(holder.RemoteAccess, RemoteEntry{
				Cluster: cluster, RoleKind: kind, Role: role, Where: access.PlacesOf(claim.Grant), State: state,
				Why: claim.Source(), Group: claim.Group, Grant: claim.Grant.Name, Reason: claim.Reason(), Until: claim.Until.UTC(),
				Flags: Flags{
					Administrator: claim.Grant.ClusterWide && role == access.AdminGrant().ClusterRole,
					NeverEnds:     claim.Until.IsZero(), EndsSoon: !claim.Until.IsZero() && claim.Until.Sub(x.Now) <= x.Soon,
				},
			})
		}
	}
}
