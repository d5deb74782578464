package people

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/identity/self"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

// record is what offboard gives an auditor.
type record struct {
	User      string    `json:"user"`
	Namespace string    `json:"namespace"`
	UID       types.UID `json:"uid"`
	Nickname  string    `json:"nickname,omitempty"`
	Email     string    `json:"email,omitempty"`
	// By is the caller, and Time is when the access was seen to be gone.
	By   string    `json:"by"`
	Time time.Time `json:"time"`
	// Was is Inactive or Expired if the access had ended before this run.
	Was     string `json:"was,omitempty"`
	Deleted bool   `json:"deleted"`
	DryRun  bool   `json:"dryRun,omitempty"`

	Ended    []held         `json:"ended"`
	Sessions []endedSession `json:"sessions"`
	Requests []string       `json:"requests,omitempty"`
	// Members are the member clusters. Each has confirmed that it has no account for the User, unless this is a dry run.
	Members []string `json:"members,omitempty"`
	// Remains is nil if it could not be checked.
	Remains []held `json:"remains"`
	// Unchecked says what the caller was not allowed to read.
	Unchecked []string `json:"unchecked,omitempty"`
}

// held is a role in some places.
type held struct {
	// Cluster is a member cluster, or empty for this one.
	Cluster string `json:"cluster,omitempty"`
	Role    string `json:"role"`
	Where   string `json:"where"`
	Why     string `json:"why"`
}

type endedSession struct {
	ID     string         `json:"id"`
	Origin session.Origin `json:"origin"`
	Device string         `json:"device,omitempty"`
}

const beyondRoster = "Roster cannot see or end connections that are already open, pods that this User started, or secrets and tokens that it copied."

// unless turns a refusal to read into a line of the record, so that a help desk can make one too.
func (r *record) unless(err error, unchecked string) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	r.Unchecked = append(r.Unchecked, unchecked)
	return nil
}

func (r *record) readEnded(ctx context.Context, editor *edit.Client, user *adminv1.User) error {
	now := editor.Now()
	r.Was, r.Ended, r.Sessions = access.Inactive(user, now), []held{}, []endedSession{}
	who, err := self.Who(ctx, editor.Kube)
	if err != nil {
		return err
	}
	r.By = who.Username

	groups, err := review.GroupsOf(ctx, editor.Roster, user)
	if err := r.unless(err, "the grants of its Groups"); err != nil {
		return err
	}
	// A leaver is often suspended first, and the record should still say what was held.
	policy := access.Policy{Cluster: access.NewSnapshot(groups, nil, nil, nil)}
	for _, claim := range policy.UserClaims(access.AsActive(user), now) {
		r.Ended = append(r.Ended, held{"", cli.Role(claim.Grant), access.PlacesOf(claim.Grant), claim.Source()})
	}
	if err := r.readRemote(ctx, editor, policy, user, groups); err != nil {
		return err
	}

	r.Requests, err = openRequests(ctx, editor, user)
	if err := r.unless(err, "which requests it had (all have ended)"); err != nil {
		return err
	}

	var sessions []*session.Session
	sa, err := editor.Account(ctx, user)
	if sa != nil && account.BelongsTo(sa, user) {
		sessions, err = session.Store{Core: editor.Kube.CoreV1()}.List(ctx, sa)
	}
	for _, s := range sessions {
		if s.Live(sa, now) {
			r.Sessions = append(r.Sessions, endedSession{s.ID, s.Origin, s.Device})
		}
	}
	return r.unless(err, "which sessions it had (all have ended)")
}

func (r *record) readRemains(ctx context.Context, env *cli.Env, user *adminv1.User) error {
	clients, directory, err := env.InDirectory(ctx)
	if err != nil {
		return err
	}
	objects, err := review.Load(ctx, clients.Kube, clients.Roster)
	if err != nil {
		return r.unless(err, "bindings that Roster does not manage; a reviewer sees them with: kubectl roster access "+env.Ref(user))
	}
	r.Remains = []held{}
	holders, _ := review.Reviewer{Objects: objects, Directory: directory, Now: env.Now()}.Report(review.Scope{})
	for holder := range holders {
		itself := holder.Kind == review.KindRosterUser && holder.Namespace == user.Namespace && holder.Name == user.Name
		if !itself && (holder.Kind != rbacv1.UserKind || !isAddress(holder.Name, user.Spec.Email)) {
			continue
		}
		for _, row := range holder.Rows() {
			why := "binding " + row.Binding + " names its ServiceAccount"
			switch {
			case !itself && row.Group != "":
				why = "Group " + row.Group + " has the external subject " + holder.Name
			case !itself:
				why = "binding " + row.Binding + " names the user " + holder.Name
			case row.Grant != "", row.Through != "": // Only a dry run still sees these.
				continue
			}
			r.Remains = append(r.Remains, held{"", row.RoleKind + "/" + row.Role, cmp.Or(strings.Join(row.Namespaces, ","), cli.ClusterWide), why})
		}
	}
	return nil
}

// isAddress reports whether a username from another authenticator is the email, perhaps after a prefix
// such as "oidc:".
func isAddress(username, email string) bool {
	return email != "" && strings.EqualFold(username[strings.LastIndexAny(username, ":#")+1:], email)
}

func (r *record) print(env *cli.Env) error {
	var out strings.Builder
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%-10s%s\n", name+":", safetext.Line(value))
		}
	}
	result := "suspended"
	if r.Was != "" {
		result += " (it was " + strings.ToLower(r.Was) + " already)"
	}
	if r.Deleted {
		result += " and deleted"
	}
	if r.DryRun {
		result = "would be " + result + "; this dry run changed nothing"
	} else {
		result += "; it has no ServiceAccount and none of Roster's bindings"
	}
	field("User", r.Namespace+"/"+r.User)
	field("UID", string(r.UID))
	field("Nickname", r.Nickname)
	field("Email", r.Email)
	field("Result", result)
	field("Time", when.Format(r.Time.In(env.Now().Location())))
	field("By", r.By)
	if members := strings.Join(r.Members, ", "); members != "" && !r.DryRun {
		field("Members", "confirmed by "+members+"; bindings that others made there are not checked")
	}

	section := func(title string, rows []held) error {
		if len(rows) == 0 {
			fmt.Fprintf(&out, "\n%s: nothing found.\n", title)
			return nil
		}
		fmt.Fprintf(&out, "\n%s:\n", title)
		table := cli.NewTable(&out, "ROLE", "WHERE", "WHY")
		for _, row := range rows {
			table.Row(row.Role, strings.TrimPrefix(row.Cluster+": "+row.Where, ": "), row.Why)
		}
		return table.Flush()
	}
	if err := section("Ended", r.Ended); err != nil {
		return err
	}
	for _, s := range r.Sessions {
		fmt.Fprintln(&out, safetext.Line(strings.TrimSpace(fmt.Sprintf("Session %s (%s) %s", s.ID, s.Origin, s.Device))))
	}
	for _, request := range r.Requests {
		fmt.Fprintln(&out, "The "+request)
	}
	if r.Remains != nil {
		if err := section("Remains", r.Remains); err != nil {
			return err
		}
	}
	fmt.Fprintln(&out)
	for _, unchecked := range r.Unchecked {
		fmt.Fprintf(&out, "Not checked, for lack of permission: %s\n", safetext.Line(unchecked))
	}
	_, err := fmt.Fprintln(env.Out, out.String()+beyondRoster)
	return err
}
