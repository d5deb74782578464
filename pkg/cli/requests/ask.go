package requests

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/request"
)

type askOptions struct {
	*cli.Env
	wish    request.Wish
	wait    bool
	timeout time.Duration
	format  string
}

func newAsk(env *cli.Env) *cobra.Command {
	o := &askOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "request GROUP --for DURATION --reason TEXT",
		Short: "Ask to be in a Group for a time",
		Long: "Ask to be in a Group for a time, which runs from the last approval needed. A request that waits for a\n" +
			"day lapses. An approver may ask for someone else, and that counts as their approval.",
		Example: "  kubectl roster request prod-admin --for 1h --reason INC-204 --wait\n" +
			"  kubectl roster request web-team --user lena --for 90d --reason 'joins the team'",
		Args: cli.Args("GROUP"), ValidArgsFunction: cli.CompleteArgs(o.groupNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.wish.Duration == 0 || o.wish.Reason == "" {
				return cli.Usagef("say for how long and why, such as: --for 1h --reason INC-204")
			}
			o.wish.Group = args[0]
			return o.run(cmd.Context())
		},
	}
	cli.AddDurationFlag(cmd, &o.wish.Duration, "for", "How long the access lasts, such as 1h or 90d")
	cmd.Flags().StringVar(&o.wish.Reason, "reason", "", "Why, for the approvers and for access reviews")
	cmd.Flags().StringVar(&o.wish.User, "user", "", "Ask for this User in place of yourself")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "Return once the access works, or fail once it never will")
	cli.AddDurationFlag(cmd, &o.timeout, "timeout", "How long --wait waits (default: until the request lapses)")
	cli.AddOutputFlag(cmd, &o.format, cli.FormatName, cli.FormatJSON, cli.FormatYAML)
	return cmd
}

func (o *askOptions) groupNames(ctx context.Context, _ []string) ([]string, error) {
	desk, err := connect(ctx, o.Env)
	if err != nil {
		return nil, err
	}
	own, ownErr := desk.Askable(ctx)
	others, othersErr := desk.Approvable(ctx)
	var names []string
	for _, group := range slices.Concat(own, others) {
		names = append(names, group.Name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), errors.Join(ownErr, othersErr)
}

func (o *askOptions) run(ctx context.Context) error {
	desk, err := connect(ctx, o.Env)
	if err != nil {
		return err
	}
	e, err := desk.Ask(ctx, o.wish)
	if err != nil {
		return err
	}
	if o.format == cli.FormatName {
		fmt.Fprintln(o.Out, e.Name) // Before the wait: whoever reads it may be the one to approve.
	}
	if e.Status.Phase == "" {
		o.Notef("The controller has not answered. Request %s gives nothing until it runs.", e.Name)
	}
	if e.Phase() == adminv1.RequestWaiting {
		o.Notef("An approver can run: kubectl roster approve %s", e.Name)
	}
	if e.Status.MakesAdministrator {
		o.Notef("%s", e.Warning())
	}
	if o.wait {
		e, err = desk.Await(ctx, e, cmp.Or(o.timeout, access.RequestLapsesAfter+time.Minute), func(status *adminv1.AccessRequestStatus) bool {
			return status.Phase == adminv1.RequestActive || status.Phase.Final()
		})
		if err != nil {
			return err
		}
		if e.Phase() != adminv1.RequestActive {
			return errors.New(summary(o.Env, e))
		}
	}
	switch o.format {
	case cli.FormatName:
		return nil
	case "":
		return report(o.Env, e)
	}
	return cli.Encode(o.Out, o.format, show(e))
}
