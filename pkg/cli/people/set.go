package people

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
)

type setOptions struct {
	change
	// spec holds the flags' values. Only those that were given count.
	spec    adminv1.UserSpec
	expires expiry
}

func newSet(env *cli.Env) *cobra.Command {
	o := &setOptions{change: change{Env: env}}
	cmd := &cobra.Command{
		Use:   "set NAME",
		Short: "Change a User's profile or end date",
		Long: "Change the fields that you name, and no others. An empty value clears a field. A suspended User stays\n" +
			"suspended. One that has only expired comes back with a later end, but its old credentials stay dead.",
		Example: "  kubectl roster set alice --nickname 'Alice Hargreaves' --tel ''\n  kubectl roster set carol --expires 2027-06-30",
		Args:    cli.Args("NAME"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, names []string) error {
			return o.each(cmd.Context(), names, func(name string) (*outcome, error) { return o.set(cmd.Context(), name, cmd.Flags().Changed) })
		},
	}
	addProfileFlags(cmd.Flags(), &o.spec)
	o.expires.addFlag(env, cmd)
	cmd.MarkFlagsOneRequired("nickname", "email", "tel", "admin", "expires")
	o.addFlags(cmd)
	return cmd
}

func addProfileFlags(flags *pflag.FlagSet, spec *adminv1.UserSpec) {
	flags.StringVar(&spec.Nickname, "nickname", "", "The name to show, in any script")
	flags.StringVar(&spec.Email, "email", "", "An email address, for people to read")
	flags.StringVar(&spec.Tel, "tel", "", "A phone number")
	flags.BoolVar(&spec.IsAdmin, "admin", false, "Make the User a cluster-admin")
}

func (o *setOptions) set(ctx context.Context, name string, given func(flag string) bool) (*outcome, error) {
	done, err := o.changeUser(ctx, name, func(user *adminv1.User) error {
		setIf(given("nickname"), &user.Spec.Nickname, o.spec.Nickname)
		setIf(given("email"), &user.Spec.Email, o.spec.Email)
		setIf(given("tel"), &user.Spec.Tel, o.spec.Tel)
		setIf(given("admin"), &user.Spec.IsAdmin, o.spec.IsAdmin)
		setIf(o.expires.given, &user.Spec.ExpiresAt, o.expires.end)
		return nil
	})
	if err != nil {
		return nil, err
	}
	done.text, done.takesAway = done.either("changed", "unchanged"), given("admin") && !o.spec.IsAdmin
	if o.expires.end != nil {
		done.text += "; it ends at " + o.Moment(o.expires.end.Time)
	}
	return done, nil
}

func setIf[T any](given bool, field *T, value T) {
	if given {
		*field = value
	}
}
