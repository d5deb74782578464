package people

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
)

func newUngrant(env *cli.Env) *cobra.Command {
	c := &change{Env: env}
	cmd := &cobra.Command{
		Use:     "ungrant NAME GRANT",
		Short:   "Take a grant away from a User",
		Long:    "Take one of a User's own grants away. The User keeps what other grants and Groups give.",
		Example: "  kubectl roster ungrant alice hotfix",
		Args:    cli.Args("NAME", "GRANT"),
		ValidArgsFunction: cli.CompleteArgs(env.UserNames, func(ctx context.Context, args []string) ([]string, error) {
			user, _, err := env.User(ctx, args[0])
			if err != nil {
				return nil, err
			}
			return grantNames(user), nil
		}),
		RunE: func(cmd *cobra.Command, args []string) error { return c.ungrant(cmd.Context(), args[0], args[1]) },
	}
	c.addFlags(cmd)
	c.addWaitFlag(cmd)
	return cmd
}

func (c *change) ungrant(ctx context.Context, name, grant string) error {
	var appliedBy string
	user, _, err := c.edit(ctx, name, func(user *adminv1.User) ([]operation, error) {
		names := grantNames(user)
		i := slices.Index(names, grant)
		if i < 0 {
			return nil, fmt.Errorf("%s has no grant named %q (it has: %s); for isAdmin or a Group's grant, use kubectl edit",
				name, grant, cmp.Or(strings.Join(names, ", "), "none"))
		}
		appliedBy = applier(user, grantField(grant))
		user.Spec.Grants = slices.Delete(user.Spec.Grants, i, i+1)
		return []operation{{Op: "remove", Path: grantPath(i)}}, nil
	})
	if err != nil {
		return err
	}
	c.warnApplied(appliedBy, "grant "+grant)
	return c.finish(ctx, user, "no longer has "+grant)
}

func grantNames(user *adminv1.User) []string {
	names := make([]string, len(user.Spec.Grants))
	for i := range user.Spec.Grants {
		names[i] = user.Spec.Grants[i].Name
	}
	return names
}
