package people

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

func newUngrant(env *cli.Env) *cobra.Command {
	c := &change{Env: env}
	cmd := &cobra.Command{
		Use:   "ungrant NAME GRANT",
		Short: "Take a grant away from a User",
		Long: "Take one of a User's own grants away, and wait until the access has gone. The User keeps what other\n" +
			"grants and Groups give.",
		Example: "  kubectl roster ungrant alice hotfix",
		Args:    cli.Args("NAME", "GRANT"),
		ValidArgsFunction: cli.CompleteArgs(env.UserNames, func(ctx context.Context, args []string) ([]string, error) {
			user, _, err := env.User(ctx, args[0])
			if err != nil {
				return nil, err
			}
			return edit.UserGrants(user).Names(), nil
		}),
		RunE: c.ungrant,
	}
	c.addFlags(cmd)
	return cmd
}

func (c *change) ungrant(cmd *cobra.Command, args []string) error {
	name, grant := args[0], args[1]
	done, err := c.changeGrants(cmd.Context(), name, func(grants edit.Grants) error {
		c.editor.OnHub = grants.HasRemote(grant)
		err := grants.Drop(grant)
		switch {
		case err == nil:
			return nil
		case c.onGroup:
			return fmt.Errorf("%s has %w", name, err)
		}
		return fmt.Errorf("%s has %w; for isAdmin use set --admin=false, and for a Group's grant use group remove", name, err)
	})
	if err != nil {
		return err
	}
	done.text, done.takesAway = "no longer has "+grant, true
	return c.finish(cmd.Context(), done)
}
