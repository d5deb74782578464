package requests

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/request"
	"github.com/kuberoster/roster/pkg/when"
)

// listing is the output of requests.
type listing struct {
	MayAskFor    []shownGroup   `json:"mayAskFor"`
	Mine         []shownRequest `json:"mine"`
	WaitingForMe []shownRequest `json:"waitingForMe"`
	Others       []shownRequest `json:"others"`
}

type shownGroup struct {
	Name string `json:"name"`
	adminv1.RequestRules
	Gives []string `json:"gives"`
}

type shownRequest struct {
	ID                 string               `json:"id"`
	User               string               `json:"user"`
	Group              string               `json:"group"`
	Author             string               `json:"author"`
	Reason             string               `json:"reason"`
	DurationSeconds    int64                `json:"durationSeconds"`
	Phase              adminv1.RequestPhase `json:"phase"`
	Outcome            string               `json:"outcome"`
	Approvers          []string             `json:"approvers"`
	CreatedAt          time.Time            `json:"createdAt"`
	EndsAt             time.Time            `json:"endsAt"`
	MakesAdministrator bool                 `json:"makesAdministrator"`
}

func show(e *request.Entry) shownRequest {
	return shownRequest{
		ID: e.Name, User: e.Spec.User, Group: e.Spec.Group, Author: e.Author(), Reason: e.Spec.Reason, DurationSeconds: e.Spec.DurationSeconds,
		Phase: e.Phase(), Outcome: e.Outcome(), Approvers: append([]string{}, e.State.Approvers...),
		CreatedAt: e.CreationTimestamp.UTC(), EndsAt: e.State.End.UTC(), MakesAdministrator: e.Status.MakesAdministrator,
	}
}

func showAll(entries []*request.Entry) []shownRequest {
	shown := make([]shownRequest, len(entries))
	for i, e := range entries {
		shown[i] = show(e)
	}
	return shown
}

func newList(env *cli.Env) *cobra.Command {
	format := cli.FormatTable
	cmd := &cobra.Command{
		Use:     "requests [ID]",
		Short:   "Show what you may ask for, what you asked for, and what waits for you",
		Long:    "Show what you may ask for, what you asked for, and what waits for you. With an ID, show that request in full.",
		Example: "  kubectl roster requests\n  kubectl roster requests alice-482",
		Args:    cli.Args("[ID]"), ValidArgsFunction: completeIDs(env, adminv1.End),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listAll(cmd.Context(), env, format)
			}
			desk, e, err := find(cmd.Context(), env, args[0])
			switch {
			case err != nil:
				return err
			case format == cli.FormatTable:
				return describe(cmd.Context(), env, env.Out, desk, e)
			}
			return cli.Encode(env.Out, format, show(e))
		},
	}
	cli.AddOutputFlag(cmd, &format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML)
	return cmd
}

func listAll(ctx context.Context, env *cli.Env, format string) error {
	desk, err := connect(ctx, env)
	if err != nil {
		return err
	}
	groups, err := desk.Askable(ctx)
	if err != nil {
		return err
	}
	overview, err := desk.Overview(ctx)
	if err != nil {
		return err
	}
	all := listing{MayAskFor: []shownGroup{}, Mine: showAll(overview.Mine), WaitingForMe: showAll(overview.Waiting), Others: showAll(overview.Others)}
	for _, group := range groups {
		all.MayAskFor = append(all.MayAskFor, shownGroup{group.Name, *group.Spec.Requests, request.Describe(group, env.Now())})
	}
	if format != cli.FormatTable {
		return cli.Encode(env.Out, format, all)
	}
	if len(groups)+len(slices.Concat(all.Mine, all.WaitingForMe, all.Others)) == 0 {
		env.Notef("There is nothing that you may ask for, and nothing waits for you.")
	}
	return all.print(env)
}

func (l listing) print(env *cli.Env) error {
	gap := ""
	section := func(title string, headings ...string) *cli.Table {
		fmt.Fprintf(env.Out, "%s%s:\n", gap, title)
		gap = "\n"
		return cli.NewTable(env.Out, headings...)
	}
	span := func(seconds int64) string { return when.Span(time.Duration(seconds) * time.Second) }
	if len(l.MayAskFor) > 0 {
		table := section("You may ask for", "GROUP", "UP TO", "APPROVALS", "GIVES")
		for _, group := range l.MayAskFor {
			approvals := strconv.Itoa(group.Needed()) + " from " + cmp.Or(strings.Join(group.Approvers, ", "), "administrators")
			if group.Needed() == 0 {
				approvals = "none (break-glass)"
			}
			table.Row(group.Name, span(group.MaxDurationSeconds), approvals, strings.Join(group.Gives, "; "))
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	for _, part := range []struct {
		title    string
		requests []shownRequest
	}{{"Your requests", l.Mine}, {"Waiting for you", l.WaitingForMe}, {"Others that you can end", l.Others}} {
		if len(part.requests) == 0 {
			continue
		}
		table := section(part.title, "ID", "USER", "GROUP", "FOR", "STATE", "ENDS", "REASON")
		for _, r := range part.requests {
			table.Row(r.ID, r.User, r.Group, span(r.DurationSeconds), string(r.Phase), env.Moment(r.EndsAt), r.Reason)
		}
		if err := table.Flush(); err != nil {
			return err
		}
	}
	return nil
}
