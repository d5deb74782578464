package people

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

type resumeOptions struct {
	change
	expires expiry
}

func newResume(env *cli.Env) *cobra.Command {
	o := &resumeOptions{change: change{Env: env}}
	cmd := &cobra.Command{
		Use:   "resume NAME",
		Short: "Give a suspended or expired User its grants back",
		Long: "Give a suspended or expired User its grants back. Its old credentials stay dead. If the controller has\n" +
			"yet to carry the suspension out, resume waits for that.",
		Example: "  kubectl roster resume alice\n  kubectl roster resume carol --expires 30d",
		Args:    cli.Args("NAME"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, names []string) error {
			return o.each(cmd.Context(), names, func(name string) (*outcome, error) { return o.resume(cmd.Context(), name) })
		},
	}
	o.expires.addFlag(env, cmd)
	o.addFlags(cmd)
	return cmd
}

func (o *resumeOptions) resume(ctx context.Context, name string) (*outcome, error) {
	var text string
	done, err := o.changeUser(ctx, name, func(user *adminv1.User) error {
		if !o.expires.given && access.Ended(user.Spec.ExpiresAt, o.Now()) {
			return fmt.Errorf("%s expired at %s; give a new end with --expires, such as 30d or never", name, o.Moment(user.Spec.ExpiresAt.Time))
		}
		if text = "is active"; access.Inactive(user, o.Now()) != "" {
			text = "resumed"
		}
		edit.SetActive(user, true)
		setIf(o.expires.given, &user.Spec.ExpiresAt, o.expires.end)
		text += o.until(user.Spec.ExpiresAt)
		return nil
	})
	if err != nil {
		return nil, err
	}
	done.text = text
	return done, nil
}
