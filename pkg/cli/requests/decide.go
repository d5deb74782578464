package requests

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/request"
)

func newApprove(env *cli.Env) *cobra.Command {
	var reason string
	var yes bool
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Approve someone else's request",
		Long: "Show who asks, why, for how long and what it gives, and approve it. At a terminal you are asked first.\n" +
			"To look without approving: kubectl roster requests ID",
		Example: "  kubectl roster approve alice-482",
		Args:    cli.Args("ID"), ValidArgsFunction: completeIDs(env, adminv1.Approve),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			desk, e, err := find(ctx, env, args[0])
			if err != nil {
				return err
			}
			if err := desk.Check(e, adminv1.Approve); err != nil {
				return err
			}
			if err := describe(ctx, env, env.ErrOut, desk, e); err != nil {
				return err
			}
			if !yes && !agrees(ctx, env) {
				return errors.New("nothing was approved")
			}
			if e, err = desk.Decide(ctx, e, adminv1.Approve, reason); err != nil {
				return err
			}
			return report(env, e)
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "A note to keep with the approval")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "Do not ask first")
	return cmd
}

// agrees asks a person at a terminal. A script has named the ID, which is its answer.
func agrees(ctx context.Context, env *cli.Env) bool {
	if !cli.IsTerminal(env.In) {
		return true
	}
	fmt.Fprint(env.ErrOut, "Approve? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(env.In).ReadString('\n') // No answer is a no.
		answers <- answer
	}()
	select {
	case <-ctx.Done():
		return false
	case answer := <-answers:
		return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
	}
}

// newEnding returns deny or end, which differ only in who may use them and in what the record says.
func newEnding(env *cli.Env, verdict adminv1.Verdict) *cobra.Command {
	var reason string
	var wait cli.Wait
	name := strings.ToLower(string(verdict))
	short := "End a request: your own, or one that you may approve"
	if verdict == adminv1.Deny {
		short = "Deny someone else's request"
	}
	cmd := &cobra.Command{
		Use:     name + " ID",
		Short:   short,
		Long:    short + ".\nThat is final, and any access that the request gave goes.",
		Example: "  kubectl roster " + name + " alice-482 --reason 'the incident is over'",
		Args:    cli.Args("ID"), ValidArgsFunction: completeIDs(env, verdict),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			desk, e, err := find(ctx, env, args[0])
			if err != nil {
				return err
			}
			// Ending what is over already is no error, so that a script can try again.
			if e.State.Phase.Open() {
				if e, err = desk.Decide(ctx, e, verdict, reason); err != nil {
					return err
				}
			}
			if limit := wait.Limit(); limit > 0 {
				// One that never had its approvals gave no access, whether or not the controller runs.
				e, err = desk.Await(ctx, e, limit, func(status *adminv1.AccessRequestStatus) bool { return status.Phase.Final() || e.State.Start.IsZero() })
				if err != nil {
					return err
				}
				if strings.HasPrefix(e.Status.Message, request.NotConfirmed) {
					return fmt.Errorf("%s, but %s", summary(env, e), e.Status.Message)
				}
				if !e.State.Start.IsZero() && !e.Status.Phase.Final() {
					return fmt.Errorf("%s, but its access may not have gone yet; is the controller running?", summary(env, e))
				}
			}
			return report(env, e)
		},
	}
	cmd.Flags().StringVar(&reason, "reason", "", "Why, for the holder and the record")
	cli.AddWaitFlags(cmd, &wait)
	return cmd
}
