package people

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/signin"
	"github.com/kuberoster/roster/pkg/when"
)

type listOptions struct {
	*cli.Env
	format  string
	group   string
	idle    time.Duration
	invited bool
}

// person is a line of the list.
type person struct {
	Name            string    `json:"name"`
	Nickname        string    `json:"nickname,omitempty"`
	Email           string    `json:"email,omitempty"`
	Status          string    `json:"status"`
	Admin           bool      `json:"isAdmin,omitempty"`
	ExpiresAt       time.Time `json:"expiresAt,omitzero"`
	Groups          []string  `json:"groups"`
	WaysToSignIn    []string  `json:"waysToSignIn"`
	InviteExpiresAt time.Time `json:"inviteExpiresAt,omitzero"`
	LastSignInAt    time.Time `json:"lastSignInAt,omitzero"`

	signIn signin.Summary
}

func newList(env *cli.Env) *cobra.Command {
	o := &listOptions{Env: env, format: cli.FormatTable}
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List people, with their Groups, ways to sign in, and when they were last seen",
		Example: "  kubectl roster list --group developers\n  kubectl roster list --idle 90d -o name\n  kubectl roster list --invited",
		Args:    cli.Args(), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), cmd.Flags().Changed("group")) },
	}
	cmd.Flags().StringVar(&o.group, "group", "", "Only the members of this Group")
	cli.AddDurationFlag(cmd, &o.idle, "idle", "Only active Users who have not signed in for this long, such as 90d")
	cmd.Flags().BoolVar(&o.invited, "invited", false, "Only those with an invite that they have not accepted")
	cli.CompleteFlag(cmd, "group", cli.Complete(env.GroupNames))
	cli.AddOutputFlag(cmd, &o.format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML, cli.FormatName)
	return cmd
}

func (o *listOptions) run(ctx context.Context, byGroup bool) error {
	// The names may go on to suspend, so an unset variable must not mean everyone.
	if byGroup && o.group == "" {
		return cli.Usagef("--group is empty")
	}
	roll, err := readRoll(ctx, o.Env)
	if err != nil {
		return err
	}
	people, unknown := []person{}, 0
	for i := range roll.users {
		user := &roll.users[i]
		p := roll.person(user)
		switch {
		case byGroup && !slices.Contains(p.Groups, o.group), o.invited && p.InviteExpiresAt.IsZero():
		case o.idle == 0:
			people = append(people, p)
		case access.Inactive(user, roll.now) != "":
		case p.signIn.Use(o.idle) == signin.Idle:
			people = append(people, p)
		case p.signIn.Use(o.idle) == signin.Unknown:
			unknown++
		}
	}
	if byGroup && len(people) == 0 {
		if _, _, err := o.Group(ctx, o.group); err != nil {
			return err
		}
	}
	if unknown > 0 {
		o.Notef("%d more may be idle: they held a token in the last %s, and Roster cannot see when a token is used.", unknown, when.Span(o.idle))
	}
	return o.print(people)
}

func (r *roll) person(user *adminv1.User) person {
	s := signin.Of(user, r.now)
	p := person{
		Name: user.Name, Nickname: user.Spec.Nickname, Email: user.Spec.Email, Status: r.status(user), Admin: user.Spec.IsAdmin,
		ExpiresAt: access.End(user.Spec.ExpiresAt).UTC(), Groups: []string{},
		WaysToSignIn: append([]string{}, s.Ways...), InviteExpiresAt: s.InviteExpires.UTC(), LastSignInAt: s.LastSignIn.UTC(), signIn: s,
	}
	for _, membership := range r.memberships(user) {
		if !slices.Contains(p.Groups, membership.Group) {
			p.Groups = append(p.Groups, membership.Group)
		}
	}
	return p
}

func (o *listOptions) print(people []person) error {
	switch {
	case o.format == cli.FormatName:
		var names strings.Builder
		for i := range people {
			names.WriteString(people[i].Name + "\n")
		}
		_, err := fmt.Fprint(o.Out, names.String())
		return err
	case o.format != cli.FormatTable:
		return cli.Encode(o.Out, o.format, people)
	case len(people) == 0:
		o.Notef("Nobody found.")
		return nil
	}
	table := cli.NewTable(o.Out, "NAME", "STATUS", "GROUPS", "SIGNS IN WITH", "LAST SEEN", "EXPIRES", "NICKNAME")
	for i := range people {
		p := &people[i]
		status, ways, expires := p.Status, p.WaysToSignIn, ""
		if p.Admin {
			status += ", admin"
		}
		if invite := p.signIn.Invite(); invite != "" {
			ways = append(ways, invite)
		}
		if !p.ExpiresAt.IsZero() {
			expires = p.ExpiresAt.In(o.Now().Location()).Format(time.DateOnly)
		}
		table.Row(p.Name, status, strings.Join(p.Groups, ","), strings.Join(ways, ", "), p.signIn.LastSeen(), expires, p.Nickname)
	}
	return table.Flush()
}
