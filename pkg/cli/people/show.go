package people

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

// shownGroup is a Group and those who are in it now.
type shownGroup struct {
	Name             string                    `json:"name"`
	Grants           []adminv1.Grant           `json:"grants"`
	Members          []member                  `json:"members"`
	ExternalSubjects []adminv1.ExternalSubject `json:"externalSubjects,omitempty"`
	Requests         *adminv1.RequestRules     `json:"requests,omitempty"`
	RemoteGrants     []adminv1.RemoteGrant     `json:"remoteGrants,omitempty"`
}

type member struct {
	Name     string    `json:"name"`
	Nickname string    `json:"nickname,omitempty"`
	Status   string    `json:"status"`
	Until    time.Time `json:"until,omitzero"`
	// Request is set for a membership that was asked for.
	Request string `json:"request,omitempty"`
}

func newGroupShow(env *cli.Env) *cobra.Command {
	format := cli.FormatTable
	cmd := &cobra.Command{
		Use:     "show GROUP",
		Short:   "Show a Group's grants and members",
		Long:    "Show a Group's grants and members. Suspended members are listed too, since resume gives them the grants back.",
		Example: "  kubectl roster group show developers",
		Args:    cli.Args("GROUP"), ValidArgsFunction: cli.CompleteArgs(env.GroupNames),
		RunE: func(cmd *cobra.Command, args []string) error { return showGroup(cmd.Context(), env, args[0], format) },
	}
	cli.AddOutputFlag(cmd, &format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML)
	return cmd
}

func showGroup(ctx context.Context, env *cli.Env, name, format string) error {
	group, _, err := env.Group(ctx, name)
	if err != nil {
		return err
	}
	roll, err := readRoll(ctx, env)
	if err != nil {
		return err
	}
	shown := shownGroup{name, append([]adminv1.Grant{}, group.Spec.Grants...), []member{}, group.Spec.ExternalSubjects, group.Spec.Requests, group.Spec.RemoteGrants}
	for i := range roll.users {
		user := &roll.users[i]
		for _, membership := range roll.memberships(user) {
			if membership.Group != name {
				continue
			}
			m := member{Name: user.Name, Nickname: user.Spec.Nickname, Status: roll.status(user), Until: access.Earlier(membership.Until, access.End(user.Spec.ExpiresAt)).UTC()}
			if membership.Request != nil {
				m.Request = membership.Request.ID
			}
			shown.Members = append(shown.Members, m)
		}
	}
	if resolved := edit.Condition(group, group.Status.Conditions, adminv1.ConditionGrantsResolved); resolved != nil && resolved.Status == metav1.ConditionFalse {
		env.Notef("Warning: %s", resolved.Message)
	}
	if format != cli.FormatTable {
		return cli.Encode(env.Out, format, shown)
	}
	return printGroup(env, shown)
}

func printGroup(env *cli.Env, group shownGroup) error {
	grants := cli.NewTable(env.Out, "GRANT", "ROLE", "WHERE", "UNTIL", "REASON")
	for i := range group.Grants {
		grant := &group.Grants[i]
		grants.Row(grant.Name, cli.Role(grant), access.PlacesOf(grant), env.Until(access.End(grant.ExpiresAt)), grant.Reason)
	}
	for i := range group.RemoteGrants {
		grant, clusters := &group.RemoteGrants[i].Grant, strings.Join(group.RemoteGrants[i].Clusters, ",")
		grants.Row(grant.Name, cli.Role(grant), clusters+": "+access.PlacesOf(grant), env.Until(access.End(grant.ExpiresAt)), grant.Reason)
	}
	if err := grants.Flush(); err != nil {
		return err
	}
	fmt.Fprintln(env.Out)
	members := cli.NewTable(env.Out, "MEMBER", "STATUS", "UNTIL", "NICKNAME")
	for _, m := range group.Members {
		if m.Request != "" {
			m.Status += ", by request " + m.Request
		}
		members.Row(m.Name, m.Status, env.Until(m.Until), m.Nickname)
	}
	for _, subject := range group.ExternalSubjects {
		members.Row(subject.Kind+":"+subject.Name, "External", env.Until(time.Time{}), "")
	}
	return members.Flush()
}
