package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
)

func newAccess(env *cli.Env) *cobra.Command {
	format := cli.FormatTable
	cmd := &cobra.Command{
		Use:   "access [NAME]",
		Short: "Show every role that a User holds: where, why and until when",
		Long: "Show every role that a User holds: where, why and until when. It includes the bindings that\n" +
			"others made for the User's ServiceAccount, or for a group that it is in.\n\n" +
			"NAME may be any name that report prints, such as team-a/deployer or ServiceAccount:ci/jenkins.\n" +
			"Without it, you see your own access.",
		Example:           "  kubectl roster access alice\n  kubectl roster access team-a/deployer -o json",
		Args:              cli.Args("[NAME]"),
		ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				id, err := callerID(cmd.Context(), env)
				if err != nil {
					return err
				}
				args = []string{id}
			}
			holder, err := reviewUser(cmd.Context(), env, args[0])
			if apierrors.IsForbidden(err) && isCaller(cmd.Context(), env, args[0]) {
				return printOwnAccess(cmd.Context(), env, format)
			}
			if err != nil {
				return err
			}
			if format == cli.FormatTable {
				err = printAccess(env, holder)
			} else {
				err = cli.Encode(env.Out, format, holder)
			}
			if err == nil && review.ParseID(args[0]).Kind != holder.Kind && holder.Kind != review.KindRosterUser {
				return fmt.Errorf("there is no User %q, but the bindings above name its ServiceAccount; a new User of that name would inherit them", args[0])
			}
			return err
		},
	}
	cli.AddOutputFlag(cmd, &format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML)
	return cmd
}

// reviewUser takes any ID that a report prints. For a User that is gone, it returns what bindings still
// give to the name, if anything.
func reviewUser(ctx context.Context, env *cli.Env, id string) (*review.Holder, error) {
	subject := review.ParseID(id)
	missing := fmt.Errorf("no binding or Group names %s; list those that are named with: kubectl roster report --all-subjects", id)
	load := reviewCluster
	if subject.Kind == review.KindRosterUser {
		user, err := findUser(ctx, env, &subject)
		switch {
		case apierrors.IsNotFound(err):
			missing = fmt.Errorf("there is no User %q in namespace %s; list them with: kubectl get ruser -A", subject.Name, subject.Namespace)
		case err != nil:
			return nil, err
		default:
			load = func(ctx context.Context, env *cli.Env) (review.Reviewer, error) { return reviewOne(ctx, env, user) }
		}
	}
	reviewer, err := load(ctx, env)
	if err != nil {
		return nil, err
	}
	holder := reviewer.Holder(subject)
	if holder == nil {
		return nil, missing
	}
	if reviewer.PolicyUnread && len(holder.PassedOver) > 0 {
		env.Notef("%s", review.PolicyUnreadNote)
	}
	return holder, nil
}

// findUser fills in the subject's namespace, if its ID had none.
func findUser(ctx context.Context, env *cli.Env, subject *review.Subject) (*adminv1.User, error) {
	clients, err := env.Clients()
	if err != nil {
		return nil, err
	}
	switch flag := *env.Flags.Namespace; {
	case subject.Namespace == "":
		if subject.Namespace, err = env.Namespace(ctx); err != nil {
			return nil, err
		}
	case flag != "" && flag != subject.Namespace:
		return nil, cli.Usagef("the name says namespace %s, and -n says %s", subject.Namespace, flag)
	}
	return clients.Roster.AdminV1().Users(subject.Namespace).Get(ctx, subject.Name, metav1.GetOptions{})
}

func reviewOne(ctx context.Context, env *cli.Env, user *adminv1.User) (review.Reviewer, error) {
	clients, err := env.Clients()
	if err != nil {
		return review.Reviewer{}, err
	}
	objects, err := review.LoadUser(ctx, clients.Kube, clients.Roster, user)
	if err != nil {
		return review.Reviewer{}, err
	}
	return newReviewer(ctx, env, objects)
}

func printAccess(env *cli.Env, holder *review.Holder) error {
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(env.Out, "%-15s%s\n", name+":", safetext.Line(value))
		}
	}
	if holder.Kind == review.KindRosterUser {
		field("User", holder.ID)
	} else {
		field("Subject", holder.ID)
	}
	field("Nickname", holder.Nickname)
	field("Email", holder.Email)
	field("Status", holder.Status)
	if !holder.ExpiresAt.IsZero() {
		field("Expires", env.Moment(holder.ExpiresAt))
	}
	field("Groups", strings.Join(holder.Groups, ", "))
	if s := holder.SignIn; s != nil {
		field("Signs in with", ways(s))
		field("Second factor", string(s.SecondFactor))
		field("Last seen", s.LastSeen)
		field("Long-lived", strings.Join(s.LongLived, ", "))
	}
	field("Members", holder.UnconfirmedNote())
	for _, problem := range holder.Problems {
		field("Problem", problem)
	}
	fmt.Fprintln(env.Out)
	if err := printRows(env, holder.AllRows()); err != nil {
		return err
	}
	var notes footnotes
	notes.add(holder)
	_, err := fmt.Fprint(env.Out, notes.text(false))
	return err
}

func printRows(env *cli.Env, rows []review.Row) error {
	if len(rows) == 0 {
		_, err := fmt.Fprintln(env.Out, "No access.")
		return err
	}
	table := cli.NewTable(env.Out, rowHeadings...)
	for _, row := range rows {
		for _, row.Namespaces = range wrap(row.Namespaces) {
			table.Row(rowCells(&row, env.Now().Location())...)
		}
	}
	return table.Flush()
}
