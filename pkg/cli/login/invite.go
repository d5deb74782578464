package login

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/invite"
	"github.com/kuberoster/roster/pkg/identity/session"
)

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
