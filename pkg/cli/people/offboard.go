package people

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
)

type offboardOptions struct {
	change
	delete bool
}

func newOffboard(env *cli.Env) *cobra.Command {
	o := &offboardOptions{change: change{Env: env, format: cli.FormatTable}}
	cmd := &cobra.Command{
		Use:   "offboard NAME",
		Short: "Suspend a leaver, wait until the access has gone, and print a record",
		Long: "Suspend a User, wait until its ServiceAccount and Roster's bindings for it have gone, and print a record\n" +
			"for an auditor: what ended, and what remains that Roster does not manage. It is safe to run again.",
		Example: "  kubectl roster offboard alice > alice-offboarded.txt\n  kubectl roster offboard alice --delete -o json",
		Args:    cli.Args("NAME"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args[0]) },
	}
	cmd.Flags().BoolVar(&o.delete, "delete", false, "Also delete the User, and with it its grants and ways to sign in")
	cli.AddOutputFlag(cmd, &o.format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML)
	o.dryRun.AddFlag(cmd)
	cli.AddTimeoutFlag(cmd, &o.wait)
	return cmd
}

func (o *offboardOptions) run(ctx context.Context, name string) error {
	if err := o.connect(ctx); err != nil {
		return err
	}
	user, _, err := o.User(ctx, name)
	if err != nil {
		return err
	}
	// What ends can only be read beforehand, but a failure to read it must not keep the access alive.
	r := &record{User: user.Name, Namespace: user.Namespace, UID: user.UID, Nickname: user.Spec.Nickname, Email: user.Spec.Email, DryRun: o.dryRun.On()}
	readErr := r.readEnded(ctx, o.editor, user)
	if err := o.end(ctx, user); err != nil {
		return err
	}
	r.Time = o.Now().UTC().Truncate(time.Second)
	if err := errors.Join(readErr, r.readRemains(ctx, o.Env, user)); err != nil {
		return fmt.Errorf("%s is suspended and its access has gone%s, but the record could not be made; run offboard again: %w", name, o.dryRun.Suffix(), err)
	}
	if r.Deleted = o.delete; o.delete {
		if err := o.editor.DeleteUser(ctx, user); err != nil {
			return fmt.Errorf("%s is suspended and its access has gone%s, but it is not deleted: %w", name, o.dryRun.Suffix(), err)
		}
	}
	if o.format != cli.FormatTable {
		return cli.Encode(o.Out, o.format, r)
	}
	return r.print(o.Env)
}

func (o *offboardOptions) end(ctx context.Context, user *adminv1.User) error {
	result, err := o.editor.Suspend(ctx, user)
	done, err := outcomeOf(result, err)
	if err != nil {
		return err
	}
	for _, warning := range done.warnings {
		o.Notef("Warning: %s", warning)
	}
	if _, err := o.editor.AwaitRevoked(ctx, result.After); err != nil {
		return fmt.Errorf("%s is suspended and its tokens have ended, but Roster's bindings may still name it: %w\nRun offboard again for the record", user.Name, err)
	}
	return nil
}
