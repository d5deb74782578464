// Package requests holds the commands that ask for access and decide on it: request, requests, approve, deny and end.
package requests

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/request"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

// Commands returns request, requests, approve, deny and end.
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newAsk(env), newList(env), newApprove(env), newEnding(env, adminv1.Deny), newEnding(env, adminv1.End)}
}

func connect(ctx context.Context, env *cli.Env) (*request.Desk, error) {
	clients, directory, err := env.InDirectory(ctx)
	if err != nil {
		return nil, err
	}
	return request.Connect(ctx, clients.Kube, clients.Roster.AdminV1(), directory, env.Now)
}

func find(ctx context.Context, env *cli.Env, id string) (*request.Desk, *request.Entry, error) {
	desk, err := connect(ctx, env)
	if err != nil {
		return nil, nil, err
	}
	entry, err := desk.Get(ctx, id)
	return desk, entry, err
}

// completeIDs offers the requests on which the caller can give the verdict.
func completeIDs(env *cli.Env, verdict adminv1.Verdict) cobra.CompletionFunc {
	return cli.CompleteArgs(func(ctx context.Context, _ []string) ([]string, error) {
		desk, err := connect(ctx, env)
		if err != nil {
			return nil, err
		}
		overview, err := desk.Overview(ctx)
		var ids []string
		for _, e := range slices.Concat(overview.Waiting, overview.Mine, overview.Others) {
			if desk.Check(e, verdict) == nil {
				ids = append(ids, e.Name)
			}
		}
		return ids, err
	})
}

// summary says in one line where a request stands.
func summary(env *cli.Env, e *request.Entry) string {
	switch phase := e.Phase(); phase {
	case adminv1.RequestWaiting:
		return fmt.Sprintf("request %s is waiting, with %s", e.Name, e.Outcome())
	case adminv1.RequestApproved:
		return fmt.Sprintf("request %s needs no more approvals (%s), but the access is not in force yet", e.Name, e.Outcome())
	case adminv1.RequestActive:
		return fmt.Sprintf("request %s is active (%s): %s is in %s until %s", e.Name, e.Outcome(), e.Spec.User, e.Spec.Group, env.Moment(e.State.End))
	case adminv1.RequestLapsed:
		return fmt.Sprintf("request %s has lapsed: it waited for a day", e.Name)
	case adminv1.RequestExpired:
		return fmt.Sprintf("request %s has expired", e.Name)
	}
	return fmt.Sprintf("request %s was %s", e.Name, e.Outcome())
}

func report(env *cli.Env, e *request.Entry) error {
	_, err := fmt.Fprintln(env.Out, safetext.Line(summary(env, e)))
	return err
}

// describe writes all that an approver should know.
func describe(ctx context.Context, env *cli.Env, out io.Writer, desk *request.Desk, e *request.Entry) error {
	gives, err := desk.Gives(ctx, e)
	if err != nil {
		return err
	}
	table := cli.NewTable(out, "Request:", e.Name)
	table.Row("For:", e.Spec.User)
	if e.Spec.Author != e.Holder() {
		table.Row("Asked by:", e.Author())
	}
	table.Row("Asked:", env.Moment(e.CreationTimestamp.Time))
	table.Row("Reason:", e.Spec.Reason)
	table.Row("Group:", e.Spec.Group)
	for _, line := range gives {
		table.Row("Gives:", line)
	}
	table.Row("Duration:", when.Span(e.Duration()))
	table.Row("State:", string(e.Phase())+", "+e.Outcome())
	if e.State.Start.IsZero() && e.State.EndedBy == nil {
		table.Row("Lapses:", env.Moment(e.State.End))
	} else {
		table.Row("Ends:", env.Moment(e.State.End))
	}
	if warning := e.Warning(); warning != "" {
		table.Row("WARNING:", warning)
	}
	return table.Flush()
}
