package people

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

type joinOptions struct {
	change
	ending
	membership adminv1.Membership
	overwrite  bool
}

func newGroupAdd(env *cli.Env) *cobra.Command {
	o := &joinOptions{change: change{Env: env}}
	cmd := &cobra.Command{
		Use:     "add GROUP NAME...",
		Short:   "Put Users in a Group, for good or for a while",
		Long:    "Put Users in a Group. The membership is written in each User. Repeat a temporary one to move its end.",
		Example: "  kubectl roster group add developers alice bob\n  kubectl roster group add on-call alice --for 7d",
		Args:    cli.Args("GROUP", "NAME..."), ValidArgsFunction: completeMembers(env),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx := cmd.Context()
			o.membership.Name = args[0]
			if o.membership.ExpiresAt, err = o.end(env, cmd); err != nil {
				return err
			}
			// A misspelt name would give whatever a later Group of that name gives.
			if _, _, err := o.Group(ctx, args[0]); err != nil {
				return err
			}
			return o.each(ctx, args[1:], func(name string) (*outcome, error) { return o.join(ctx, name) })
		},
	}
	o.addEndFlags(cmd, "membership")
	cmd.Flags().BoolVar(&o.overwrite, "overwrite", false, "Make a temporary membership permanent, or a permanent one temporary")
	o.addFlags(cmd)
	return cmd
}

func (o *joinOptions) join(ctx context.Context, name string) (*outcome, error) {
	done, err := o.changeUser(ctx, name, func(user *adminv1.User) error { return edit.Join(user, o.membership, o.overwrite, o.Now()) })
	if errors.Is(err, edit.ErrDiffers) {
		err = fmt.Errorf("%s is already in %s; to change between a temporary and a permanent membership, add --overwrite", name, o.membership.Name)
	}
	if err != nil {
		return nil, err
	}
	done.text = done.either("is in ", "is already in ") + o.membership.Name + o.until(o.membership.ExpiresAt)
	return done, nil
}

func newGroupRemove(env *cli.Env) *cobra.Command {
	c := &change{Env: env}
	cmd := &cobra.Command{
		Use:     "remove GROUP NAME...",
		Short:   "Take Users out of a Group",
		Long:    "Take Users out of a Group, and wait until the access has gone. They keep what other grants and Groups give.",
		Example: "  kubectl roster group remove developers alice",
		Args:    cli.Args("GROUP", "NAME..."), ValidArgsFunction: completeMembers(env),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.each(cmd.Context(), args[1:], func(name string) (*outcome, error) { return c.leave(cmd.Context(), name, args[0]) })
		},
	}
	c.addFlags(cmd)
	return cmd
}

func (c *change) leave(ctx context.Context, name, group string) (*outcome, error) {
	done, err := c.changeUser(ctx, name, func(user *adminv1.User) error {
		if err := edit.Leave(user, group); err != nil {
			return fmt.Errorf("%w; a membership that was asked for ends with: kubectl roster end ID", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	done.text, done.takesAway = "is no longer in "+group, true
	return done, nil
}

func completeMembers(env *cli.Env) cobra.CompletionFunc {
	return cli.Complete(func(ctx context.Context, args []string) ([]string, error) {
		if len(args) == 0 {
			return env.GroupNames(ctx, args)
		}
		return env.UserNames(ctx, args)
	})
}
