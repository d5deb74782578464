package people

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
)

func activeField() fieldpath.Path { return fieldpath.MakePathOrDie("spec", "isActive") }

func newSuspend(env *cli.Env) *cobra.Command {
	c := &change{Env: env}
	cmd := &cobra.Command{
		Use:   "suspend NAME",
		Short: "End all of a User's access and credentials, and keep the grants for a return",
		Long: "Set spec.isActive to false and delete the User's ServiceAccount, so that its tokens end within\n" +
			"about 10 seconds even while the controller is down. The grants stay written down for resume.",
		Example: "  kubectl roster suspend alice",
		Args:    cli.Args("NAME"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error { return c.suspend(cmd.Context(), args[0]) },
	}
	c.addFlags(cmd)
	return cmd
}

func (c *change) suspend(ctx context.Context, name string) error {
	var outcome, appliedBy string
	// The User changes first, or the controller would make a new ServiceAccount.
	user, clients, err := c.edit(ctx, name, func(user *adminv1.User) ([]operation, error) {
		operations := setActive(user, false)
		outcome, appliedBy = "suspended", applier(user, activeField())
		if operations == nil {
			outcome, appliedBy = "is already suspended", ""
		}
		return operations, nil
	})
	if err != nil {
		return err
	}
	if _, err := clients.DeleteAccount(ctx, user, c.dryRun); err != nil {
		return fmt.Errorf("%s is marked inactive%s, but its tokens last until the controller acts on that: %w", name, c.dryRun.Suffix(), err)
	}
	c.warnApplied(appliedBy, "spec.isActive")
	return c.finish(ctx, user, outcome)
}

func setActive(user *adminv1.User, active bool) []operation {
	if ptr.Deref(user.Spec.IsActive, true) == active {
		return nil
	}
	user.Spec.IsActive = &active
	return []operation{{"add", "/spec/isActive", active}}
}

type resumeOptions struct {
	change
	// setEnd says that end, which is nil for never, replaces the User's.
	setEnd bool
	end    *metav1.Time
}

func newResume(env *cli.Env) *cobra.Command {
	o := &resumeOptions{change: change{Env: env}}
	var expires string
	cmd := &cobra.Command{
		Use:     "resume NAME",
		Short:   "Give a suspended or expired User its grants back",
		Long:    "Give a suspended or expired User its grants back. Its old credentials stay dead.",
		Example: "  kubectl roster resume alice\n  kubectl roster resume carol --expires 30d",
		Args:    cli.Args("NAME"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.setEnd = cmd.Flags().Changed("expires"); o.setEnd && expires != "never" {
				if o.end, err = o.parseEnd("expires", expires); err != nil {
					return err
				}
			}
			return o.run(cmd.Context(), args[0])
		},
	}
	cmd.Flags().StringVar(&expires, "expires", "", "A new end for the User: a date, a time from now such as 30d, or never")
	o.addFlags(cmd)
	o.addWaitFlag(cmd)
	return cmd
}

func (o *resumeOptions) run(ctx context.Context, name string) error {
	clients, err := o.Clients()
	if err != nil {
		return err
	}
	var outcome, appliedBy string
	user, _, err := o.edit(ctx, name, func(user *adminv1.User) ([]operation, error) {
		if !o.setEnd && access.Ended(user.Spec.ExpiresAt, o.Now()) {
			return nil, fmt.Errorf("%s expired at %s; give a new end with --expires, such as 30d or never", name, o.Moment(user.Spec.ExpiresAt.Time))
		}
		outcome, appliedBy = "is active", ""
		if access.Inactive(user, o.Now()) != "" {
			outcome = "resumed"
			if err := clients.DeleteLeftoverAccount(ctx, user, o.dryRun); err != nil {
				return nil, err
			}
		}
		operations := setActive(user, true)
		if operations != nil {
			appliedBy = applier(user, activeField())
		}
		return append(operations, o.moveEnd(user)...), nil
	})
	if err != nil {
		return err
	}
	o.warnApplied(appliedBy, "spec.isActive")
	return o.finish(ctx, user, outcome+o.until(user.Spec.ExpiresAt))
}

func (o *resumeOptions) moveEnd(user *adminv1.User) []operation {
	if !o.setEnd || user.Spec.ExpiresAt.Equal(o.end) {
		return nil
	}
	if user.Spec.ExpiresAt = o.end; o.end == nil {
		return []operation{{Op: "remove", Path: "/spec/expiresAt"}}
	}
	return []operation{{"add", "/spec/expiresAt", o.end}}
}
