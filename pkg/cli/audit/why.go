package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
)

type whyOptions struct{ whoCanOptions }

func newWhy(env *cli.Env) *cobra.Command {
	o := &whyOptions{whoCanOptions{Env: env, format: cli.FormatTable}}
	cmd := &cobra.Command{
		Use:   "why NAME VERB RESOURCE",
		Short: "Say why a User may or may not do something",
		Long: "Say which grant allows a User a request, or else what came close. It exits with 0 if RBAC allows the\n" +
			"request, and with 1 if not. -n is the namespace asked about; without it the request is cluster-wide.\n\n" +
			"NAME is team/bot for a User outside the directory. RESOURCE is as for who-can.",
		Example: "  kubectl roster why alice get secrets -n prod\n  kubectl roster why alice list namespaces",
		Args:    cli.Args("NAME", "VERB", "RESOURCE"),
		ValidArgsFunction: cli.CompleteArgs(env.UserNames,
			func(context.Context, []string) ([]string, error) { return slices.Clone(resourceVerbs), nil }, o.resourceNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.clusterWide = *env.Flags.Namespace == ""
			question, err := o.question(args[1], args[2])
			if err != nil {
				return err
			}
			answer, err := o.answer(cmd.Context(), args[0], question)
			if apierrors.IsForbidden(err) && isCaller(cmd.Context(), env, args[0]) {
				answer, err = ownAnswer(cmd.Context(), env, args[0], question)
			}
			if err == nil {
				err = o.printAnswer(answer)
			}
			if err == nil && !answer.Allowed {
				return cli.ErrNo
			}
			return err
		},
	}
	cli.AddOutputFlag(cmd, &o.format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML)
	cmd.Flags().StringVar(&o.subresource, "subresource", "", "A subresource, such as log or scale")
	return cmd
}

func (o *whyOptions) answer(ctx context.Context, id string, question review.Question) (review.Answer, error) {
	reviewer, err := o.reviewFor(ctx, question)
	if err != nil {
		return review.Answer{}, err
	}
	subject := review.ParseID(id)
	subject.Namespace = cmp.Or(subject.Namespace, reviewer.Directory)
	i := slices.IndexFunc(reviewer.Users, func(user adminv1.User) bool { return user.Namespace == subject.Namespace && user.Name == subject.Name })
	if i < 0 || subject.Kind != review.KindRosterUser {
		return review.Answer{}, fmt.Errorf("there is no User %q in namespace %s; write one that lives elsewhere as NAMESPACE/NAME", subject.Name, subject.Namespace)
	}
	return reviewer.Why(&reviewer.Users[i], question), nil
}

func (o *whyOptions) printAnswer(answer review.Answer) error {
	if o.format != cli.FormatTable {
		return cli.Encode(o.Out, o.format, answer)
	}
	verdict, lines := "No: "+answer.User+" may not ", answer.NearMisses
	if answer.Allowed {
		verdict = "Yes: " + answer.User + " may "
	} else if len(lines) == 0 {
		lines = []string{"no grant or Group comes close"}
	}
	for i := range answer.Through {
		entry := &answer.Through[i]
		line := entry.Why + ": " + entry.Target().String()
		if entry.State != review.Bound {
			line += ", by binding " + entry.Binding
		}
		if !entry.Until.IsZero() {
			line += ", until " + o.Moment(entry.Until)
		}
		lines = append(lines, line)
	}
	var out strings.Builder
	out.WriteString(safetext.Line(verdict+answer.Question.String()) + ".\n")
	for _, line := range lines {
		out.WriteString("- " + safetext.Line(line) + "\n")
	}
	_, err := fmt.Fprint(o.Out, out.String())
	return err
}
