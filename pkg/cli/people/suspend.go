package people

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/identity/request"
)

func newSuspend(env *cli.Env) *cobra.Command {
	c := &change{Env: env}
	cmd := &cobra.Command{
		Use:   "suspend NAME...",
		Short: "End all of a User's access and credentials, and keep the grants for a return",
		Long: "Set spec.isActive to false and delete the User's ServiceAccount, so that its tokens end within\n" +
			"about 10 seconds even while the controller is down. The grants stay written down for resume.",
		Example: "  kubectl roster suspend alice\n  kubectl roster suspend alice bob carol",
		Args:    cli.Args("NAME..."), ValidArgsFunction: cli.Complete(env.UserNames),
		RunE: func(cmd *cobra.Command, names []string) error {
			return c.each(cmd.Context(), names, func(name string) (*outcome, error) { return c.suspend(cmd.Context(), name) })
		},
	}
	c.addFlags(cmd)
	return cmd
}

func (c *change) suspend(ctx context.Context, name string) (*outcome, error) {
	user, _, err := c.User(ctx, name)
	if err != nil {
		return nil, err
	}
	requests, _ := openRequests(ctx, c.editor, user) // They end whether or not they can be listed.
	done, err := outcomeOf(c.editor.Suspend(ctx, user))
	if err != nil {
		return nil, err
	}
	done.text, done.takesAway, done.confirmed = done.either("suspended", "is already suspended"), true, c.editor.Waits()
	if len(requests) > 0 {
		done.text += ", which ends " + strings.Join(requests, ", ")
	}
	return done, nil
}

// openRequests describes the requests that will end with the User's ServiceAccount. It gives up soon,
// since a revocation waits for it.
func openRequests(ctx context.Context, editor *edit.Client, user *adminv1.User) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	open, err := request.OpenFor(ctx, editor.Roster.AdminV1(), user, editor.Now())
	var described []string
	for _, r := range open {
		described = append(described, fmt.Sprintf("request %s for Group %s (%s)", r.Name, r.Spec.Group, r.State(editor.Now()).Phase))
	}
	return described, err
}
