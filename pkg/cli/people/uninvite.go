package people

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

func newUninvite(env *cli.Env) *cobra.Command {
	c := &change{Env: env}
	return &cobra.Command{
		Use:     "uninvite NAME...",
		Short:   "Withdraw an invite that has not been accepted",
		Long:    "Withdraw an invite, so that its link stops working at once. invite makes a new one.",
		Example: "  kubectl roster list --invited\n  kubectl roster uninvite alice",
		Args:    cli.Args("NAME..."), ValidArgsFunction: cli.Complete(env.UserNames),
		RunE: func(cmd *cobra.Command, names []string) error {
			return c.each(cmd.Context(), names, func(name string) (*outcome, error) { return c.uninvite(cmd.Context(), name) })
		},
	}
}

func (c *change) uninvite(ctx context.Context, name string) (*outcome, error) {
	user, clients, err := c.User(ctx, name)
	if err != nil {
		return nil, err
	}
	switch err := invite.Withdraw(ctx, clients.Kube.CoreV1(), user); {
	case errors.Is(err, invite.ErrEnrolled):
		return nil, fmt.Errorf("the invite of %s has been accepted; if that was someone else, run: kubectl roster invite %s --reset", name, c.Ref(user))
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &outcome{object: user, text: "is no longer invited", confirmed: true}, nil
}
