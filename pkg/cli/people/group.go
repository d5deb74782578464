package people

import (
	"context"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

func newGroup(env *cli.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "group",
		Short: "Create a Group, and change its grants and members",
		// Cobra would take a mistyped command for a request for help, and exit with 0.
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newGroupCreate(env), newGroupGrant(env), newGroupUngrant(env), newGroupAdd(env), newGroupRemove(env), newGroupShow(env))
	return cmd
}

func newGroupCreate(env *cli.Env) *cobra.Command {
	c := &change{Env: env, onGroup: true}
	cmd := &cobra.Command{
		Use:     "create GROUP",
		Short:   "Create a Group",
		Long:    "Create a Group. It gives nothing until it gets a grant.",
		Example: "  kubectl roster group create developers",
		Args:    cli.Args("GROUP"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error { return c.createGroup(cmd.Context(), args[0]) },
	}
	c.addFlags(cmd)
	return cmd
}

func (c *change) createGroup(ctx context.Context, name string) error {
	if err := validation.Name("Group", name); err != nil {
		return cli.Usagef("%w", err)
	}
	group := &adminv1.Group{ObjectMeta: metav1.ObjectMeta{Name: name}}
	done, err := create(ctx, c, group, func() (*adminv1.Group, error) { return c.editor.CreateGroup(ctx, group) })
	if err != nil {
		return err
	}
	return c.finish(ctx, done)
}

func newGroupGrant(env *cli.Env) *cobra.Command {
	return withGrantFlags(change{Env: env, onGroup: true}, &cobra.Command{
		Use:     "grant GROUP GRANT " + grantUsage,
		Short:   "Give every member of a Group a role",
		Example: "  kubectl roster group grant developers dev --cluster-role edit --in 'dev,preview-*'",
		Args:    cli.Args("GROUP", "GRANT"), ValidArgsFunction: cli.CompleteArgs(env.GroupNames),
	})
}

func newGroupUngrant(env *cli.Env) *cobra.Command {
	c := &change{Env: env, onGroup: true}
	cmd := &cobra.Command{
		Use:     "ungrant GROUP GRANT",
		Short:   "Take a grant away from a Group",
		Long:    "Take a grant away from a Group, and wait until its members have lost the access.",
		Example: "  kubectl roster group ungrant developers dev",
		Args:    cli.Args("GROUP", "GRANT"),
		ValidArgsFunction: cli.CompleteArgs(env.GroupNames, func(ctx context.Context, args []string) ([]string, error) {
			group, _, err := env.Group(ctx, args[0])
			if err != nil {
				return nil, err
			}
			return edit.GroupGrants(group).Names(), nil
		}),
		RunE: c.ungrant,
	}
	c.addFlags(cmd)
	return cmd
}
