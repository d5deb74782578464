// Package login holds the plugin's commands for the login service: invite for the administrator; login,
// logout, passwd and token for the person.
package login

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// Commands returns the five commands.
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{inviteCommand(env), loginCommand(env), logoutCommand(env), passwdCommand(env), tokenCommand(env)}
}

func inviteCommand(env *cli.Env) *cobra.Command {
	var reset, all bool
	var group string
	var wait cli.Wait
	cmd := &cobra.Command{
		Use:   "invite (NAME | --all [--group G])",
		Short: "Print a single-use link with which a person sets up their own login",
		Long: "Print a single-use link, good for 72 hours, with which a person sets up a passkey, a provider or a password.\n" +
			"It replaces any earlier link. Whoever holds it can become the User, so send it to an address that you know is theirs.",
		Example:           "  kubectl roster invite alice\n  kubectl roster invite alice --reset\n  kubectl roster invite --all > links.csv",
		Args:              cli.Args("[NAME]"),
		ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case all && len(args) == 0 && !reset:
				return inviteAll(cmd.Context(), env, group)
			case all || group != "":
				return cli.Usagef("--all takes no NAME and no --reset, and --group needs --all")
			case len(args) == 0:
				return cli.Usagef("NAME is missing")
			}
			user, clients, err := env.User(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			issuer, err := invite.NewIssuer(cmd.Context(), clients.Kube.CoreV1(), user.Namespace)
			if err != nil {
				return err
			}
			mode, editor := invite.ReplacePending, clients.Editor(env.Now, cli.DryRunNone, wait.Limit())
			var sessions []*session.Session
			if reset {
				mode = invite.Reset
				sessions, _ = editor.Sessions(cmd.Context(), user) // The reset lists them too, and says if it cannot.
			}
			made, err := issuer.Invite(cmd.Context(), user, mode, env.Now())
			if errors.Is(err, invite.ErrEnrolled) {
				return fmt.Errorf("%w; to erase every way that they have set up to sign in, and end every session, run: kubectl roster invite %s --reset", err, user.Name)
			}
			if err != nil {
				return fmt.Errorf("inviting %s: %w", user.Name, err)
			}
			if _, err := fmt.Fprintln(env.Out, made.Link); err != nil {
				return err
			}
			if reset {
				if err := errors.Join(editor.AwaitSessionsEnded(cmd.Context(), user), editor.AwaitSessionCopiesEnded(cmd.Context(), user, sessions)); err != nil {
					return fmt.Errorf("the link is good and the ways to sign in are erased, but a token may still work: %w", err)
				}
				env.Notef("Every session of %s has ended, and nobody can sign in as %[1]s until the link is used.", user.Name)
			}
			if access.Inactive(user, env.Now()) != "" {
				env.Notef("%s is suspended or has expired: the link works only once that is undone.", user.Name)
			}
			env.Notef("Send this link to %s alone. It works once, until %s.", user.Name, env.Moment(made.Expires))
			return nil
		},
	}
	cli.AddWaitFlags(cmd, &wait)
	cmd.Flags().BoolVar(&all, "all", false, "Print a CSV of links for every person who has no way to sign in and no link that still works")
	cmd.Flags().StringVar(&group, "group", "", "With --all, only the members of this Group")
	cmd.Flags().BoolVar(&reset, "reset", false, "For a forgotten password or a lost device: erase the password, authenticator, passkeys and links, and end every session")
	return cmd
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
