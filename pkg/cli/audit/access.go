package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
)

func newAccess(env *cli.Env) *cobra.Command {
	format := cli.FormatTable
	cmd := &cobra.Command{
		Use:   "access NAME",
		Short: "Show every role that a User holds: where, why and until when",
		Long: "Show every role that a User holds: where, why and until when. It includes the bindings that\n" +
			"others made for the User's ServiceAccount, or for a group that it is in.",
		Example:           "  kubectl roster access alice\n  kubectl roster access deployer -n team-a -o json",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			holder, err := reviewUser(cmd.Context(), env, args[0])
			if err != nil {
				return err
			}
			if format != cli.FormatTable {
				return cli.Encode(env.Out, format, holder)
			}
			return printAccess(env, holder)
		},
	}
	cli.AddOutputFlag(cmd, &format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML)
	return cmd
}

func reviewUser(ctx context.Context, env *cli.Env, name string) (*review.Holder, error) {
	user, clients, err := env.User(ctx, name)
	if err != nil {
		return nil, err
	}
	objects, err := review.LoadUser(ctx, clients.Kube, clients.Roster, user)
	if err != nil {
		return nil, err
	}
	reviewer, err := newReviewer(ctx, env, objects)
	if err != nil {
		return nil, err
	}
	return reviewer.Report(false)[0], nil // Roster's Users come first, and only one was read.
}

func printAccess(env *cli.Env, holder *review.Holder) error {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(env.Out, "%-10s%s\n", name+":", safetext.Line(value))
		}
	}
	field("User", holder.ID)
	field("Nickname", holder.Nickname)
	field("Email", holder.Email)
	field("Status", holder.Status)
	if !holder.ExpiresAt.IsZero() {
		field("Expires", env.Moment(holder.ExpiresAt))
	}
	field("Groups", strings.Join(holder.Groups, ", "))
	for _, problem := range holder.Problems {
		field("Problem", problem)
	}
	if len(holder.Access) == 0 {
		_, err := fmt.Fprintln(env.Out, "\nNo access.")
		return err
	}
	fmt.Fprintln(env.Out)
	table := cli.NewTable(env.Out, rowHeadings...)
	for _, row := range holder.Rows() {
		table.Row(rowCells(&row, env.Now().Location())...)
	}
	return table.Flush()
}
