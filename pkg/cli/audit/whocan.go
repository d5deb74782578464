package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/safetext"
)

var (
	resourceVerbs = []string{
		"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection",
		"bind", "escalate", "impersonate", "approve", "sign", "attest", "use", "*",
	}
	pathVerbs = []string{"get", "post", "put", "patch", "delete", "head", "options", "*"}
)

type whoCanOptions struct {
	*cli.Env
	format      string
	subresource string
	clusterWide bool
}

func newWhoCan(env *cli.Env) *cobra.Command {
	o := &whoCanOptions{Env: env, format: cli.FormatTable}
	cmd := &cobra.Command{
		Use:   "who-can VERB RESOURCE",
		Short: "Show whom RBAC allows a request, and why",
		Long: "Show whom RBAC allows a request, and why. It reads every binding, and marks those that Roster does\n" +
			"not manage. -n is the namespace asked about; without it the answer covers every namespace.\n\n" +
			"RESOURCE is TYPE[.GROUP][/NAME][/SUBRESOURCE], or a URL path such as /metrics.",
		Example: `  kubectl roster who-can get secrets -n prod
  kubectl roster who-can get secrets/db-password -n prod
  kubectl roster who-can create pods/exec
  kubectl roster who-can '*' '*' --cluster-wide -o name`,
		Args: cli.Args("VERB", "RESOURCE"),
		ValidArgsFunction: cli.CompleteArgs(
			func(context.Context, []string) ([]string, error) { return slices.Clone(resourceVerbs), nil }, o.resourceNames),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args[0], args[1]) },
	}
	cli.AddOutputFlag(cmd, &o.format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML, cli.FormatName)
	cmd.Flags().StringVar(&o.subresource, "subresource", "", "A subresource, such as log or scale")
	cmd.Flags().BoolVar(&o.clusterWide, "cluster-wide", false, "Only those who may do it in all namespaces at once")
	return cmd
}

func (o *whoCanOptions) run(ctx context.Context, verb, resource string) error {
	question, err := o.question(verb, resource)
	if err != nil {
		return err
	}
	reviewer, err := o.reviewFor(ctx, question)
	if err != nil {
		return err
	}
	if err := o.print(question, reviewer.WhoCan(question)); err != nil {
		return err
	}
	if names := reviewer.NamedOnly(question); len(names) > 0 {
		o.Notef("Other bindings allow this only for certain objects: %s. Ask about one with %s/NAME.", strings.Join(names, ", "), question.Resource)
	}
	return nil
}

// reviewFor reads the cluster, and refuses a question with a slip of the keyboard in it. That would get an
// answer that looks real: those who hold wildcards.
func (o *whoCanOptions) reviewFor(ctx context.Context, question review.Question) (review.Reviewer, error) {
	reviewer, err := reviewCluster(ctx, o.Env)
	if err != nil {
		return reviewer, err
	}
	verbs := resourceVerbs
	if question.Path != "" {
		verbs = pathVerbs
	}
	if !slices.Contains(verbs, question.Verb) && !reviewer.Verbs().Has(question.Verb) {
		return reviewer, cli.Usagef("no role names the verb %q; choose one of %s", question.Verb, strings.Join(verbs, ", "))
	}
	if question.Namespace != "" {
		err = checkNamespace(reviewer, question.Namespace)
	}
	return reviewer, err
}

func checkNamespace(reviewer review.Reviewer, name string) error {
	if !slices.ContainsFunc(reviewer.Namespaces, func(namespace corev1.Namespace) bool { return namespace.Name == name }) {
		return fmt.Errorf("there is no namespace %q; list them with: kubectl get namespaces", name)
	}
	return nil
}

func (o *whoCanOptions) print(question review.Question, holders []*review.Holder) error {
	switch o.format {
	case cli.FormatJSON, cli.FormatYAML:
		return cli.Encode(o.Out, o.format, struct {
			Question review.Question  `json:"question"`
			Subjects []*review.Holder `json:"subjects"`
		}{question, append([]*review.Holder{}, holders...)})
	case cli.FormatName:
		var lines strings.Builder
		for _, holder := range holders {
			lines.WriteString(safetext.Line(holder.ID) + "\n")
		}
		_, err := fmt.Fprint(o.Out, lines.String())
		return err
	}
	o.Notef("Who can %s:", question)
	zone := o.Now().Location()
	table := cli.NewTable(o.Out, "WHO", "WHY", "BINDING", "ROLE", "WHERE", "UNTIL", "REASON")
	for _, holder := range holders {
		for i := range holder.Access {
			entry := &holder.Access[i]
			table.Row(who(holder), entry.Why, entry.Binding, role(entry), cmp.Or(entry.Namespace, clusterWide), until(entry, zone), entry.Reason)
		}
	}
	return table.Flush()
}
