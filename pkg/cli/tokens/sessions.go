package tokens

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/session"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

// shownSession is all of a session that may be printed.
type shownSession struct {
	ID        string         `json:"id"`
	Origin    session.Origin `json:"origin"`
	Device    string         `json:"device"`
	Issuer    string         `json:"issuer"`
	CreatedAt time.Time      `json:"createdAt"`
	ExpiresAt time.Time      `json:"expiresAt"`
}

func newSessions(env *cli.Env) *cobra.Command {
	format := cli.FormatTable
	cmd := &cobra.Command{
		Use:     "sessions NAME",
		Short:   "List a User's sessions",
		Long:    "List a User's sessions, oldest first. A token that was minted by other means has none.",
		Example: "  kubectl roster sessions alice\n  kubectl roster sessions alice -o name",
		Args:    cli.Args("NAME"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			sessions, err := liveSessions(cmd.Context(), env, args[0])
			if err != nil {
				return err
			}
			if len(sessions) == 0 && format == cli.FormatTable {
				env.Notef("%s has no sessions.", args[0])
				return nil
			}
			return printSessions(env, format, sessions)
		},
	}
	cli.AddOutputFlag(cmd, &format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML, cli.FormatName)
	return cmd
}

func liveSessions(ctx context.Context, env *cli.Env, name string) ([]*session.Session, error) {
	user, clients, err := env.User(ctx, name)
	if err != nil {
		return nil, err
	}
	sa, err := clients.Account(ctx, user)
	if err != nil || sa == nil || !account.BelongsTo(sa, user) {
		return nil, err
	}
	sessions, err := session.Store{Core: clients.Kube.CoreV1()}.List(ctx, sa)
	return slices.DeleteFunc(sessions, func(s *session.Session) bool { return !s.Live(sa, env.Now()) }), err
}

func printSessions(env *cli.Env, format string, sessions []*session.Session) error {
	switch format {
	case cli.FormatName:
		for _, s := range sessions {
			if _, err := fmt.Fprintln(env.Out, safetext.Line(s.ID)); err != nil {
				return err
			}
		}
		return nil
	case cli.FormatTable:
		table := cli.NewTable(env.Out, "SESSION", "ORIGIN", "CREATED", "EXPIRES", "ISSUER", "DEVICE")
		for _, s := range sessions {
			table.Row(s.ID, string(s.Origin), when.Format(s.Created.In(env.Now().Location())), env.Moment(s.Expires), s.Issuer, s.Device)
		}
		return table.Flush()
	}
	shown := make([]shownSession, len(sessions))
	for i, s := range sessions {
		shown[i] = shownSession{s.ID, s.Origin, s.Device, s.Issuer, s.Created.UTC(), s.Expires.UTC()}
	}
	return cli.Encode(env.Out, format, shown)
}
