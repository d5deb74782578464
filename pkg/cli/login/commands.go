// Package login holds the plugin's commands for the login service: invite for the administrator; login,
// logout, passwd and token for the person.
package login

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Commands returns the five commands.
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{inviteCommand(env), loginCommand(env), logoutCommand(env), passwdCommand(env), tokenCommand(env)}
}

func logoutCommand(env *cli.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "End the session of the current context",
		Args:  cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			profile, err := currentProfile(env)
			if err != nil {
				return err
			}
			switch err := profile.SignOut(cmd.Context()); {
			case errors.Is(err, client.ErrNoSession):
				env.Notef("%s is not logged in to %s.", profile.User, profile.URL)
			case err != nil:
				return err
			default:
				env.Notef("Logged %s out of %s.", profile.User, profile.URL)
			}
			return nil
		},
	}
}

func passwdCommand(env *cli.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "passwd",
		Short: "Change your password and end your other sessions",
		Long:  "Change the password of the current context's login, and end your other sessions.\nWithout a terminal it reads three lines: the password, the new password and a code.",
		Args:  cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, ask := cmd.Context(), newPrompter(env)
			profile, err := currentProfile(env)
			if err != nil {
				return err
			}
			if _, err := profile.Cached(); err != nil {
				return explain(profile, err)
			}
			service, err := profile.Client()
			if err != nil {
				return err
			}
			info, err := service.Info(ctx)
			if err != nil {
				return err
			}
			var request protocol.PasswordChange
			if request.Password, err = ask.secret(ctx, "Current password"); err != nil {
				return err
			}
			if request.NewPassword, err = ask.newPassword(ctx, profile.User); err != nil {
				return err
			}
			if request.Code, err = ask.code(ctx, info); err != nil {
				return err
			}
			if err := profile.ChangePassword(ctx, service, request); err != nil {
				return explain(profile, err)
			}
			env.Notef("Your password has changed, and your other sessions have ended.")
			return nil
		},
	}
}
