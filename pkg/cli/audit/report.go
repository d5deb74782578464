package audit

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/review"
	"github.com/kuberoster/roster/pkg/review/report"
)

const (
	formatCSV  = "csv"
	formatHTML = "html"
	// widestPlaces keeps one long list of namespaces from stretching every line of the table.
	widestPlaces = 48
)

type reportOptions struct {
	*cli.Env
	format string
	soon   time.Duration
	idle   time.Duration
	scope  review.Scope
}

func newReport(env *cli.Env) *cobra.Command {
	o := &reportOptions{Env: env, format: cli.FormatTable, soon: defaultSoon, idle: defaultIdle}
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write the whole access review as a table, JSON, CSV or one HTML page",
		Long: "Write the whole access review: every User, and whoever else RBAC names but Kubernetes itself. It flags\n" +
			"administrators, access that never ends and access that is about to.\n\n" +
			"--in covers all who have access to a namespace. -n covers only those who live in one.",
		Example: `  kubectl roster report
  kubectl roster report --in prod
  kubectl roster report -o html > review.html
  kubectl roster report -o csv --soon 30d > review.csv`,
		Args: cli.Args(), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("in") && o.scope.In == "" {
				return cli.Usagef("--in needs the name of a namespace")
			}
			return o.run(cmd.Context())
		},
	}
	cli.AddOutputFlag(cmd, &o.format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML, formatCSV, formatHTML)
	cli.AddDurationFlag(cmd, &o.soon, "soon", "Flag access that ends within this time")
	cli.AddDurationFlag(cmd, &o.idle, "idle", "Call those idle who have gone unseen for this long")
	cmd.Flags().StringVar(&o.scope.In, "in", "", "Only the roles that apply in this namespace, cluster-wide ones included")
	cmd.Flags().BoolVar(&o.scope.AllSubjects, "all-subjects", false, "Include Kubernetes' own users, groups and ServiceAccounts")
	cli.CompleteFlag(cmd, "in", cli.Complete(env.NamesOf(corev1.SchemeGroupVersion.WithResource("namespaces"))))
	return cmd
}

func (o *reportOptions) run(ctx context.Context) error {
	reviewer, err := reviewCluster(ctx, o.Env)
	if err != nil {
		return err
	}
	clients, err := o.Clients()
	if err != nil {
		return err
	}
	reviewer.Soon, reviewer.Idle, o.scope.Home = o.soon, o.idle, *o.Flags.Namespace
	for _, namespace := range []string{o.scope.Home, o.scope.In} {
		if err := checkNamespace(reviewer, namespace); namespace != "" && err != nil {
			return err
		}
	}
	if o.format == cli.FormatTable || o.format == formatHTML {
		// These two keep their output until the end. They are also the quickest, so they trade time for memory.
		defer debug.SetGCPercent(debug.SetGCPercent(40))
	}
	result := report.New(reviewer, clients.Config.Host, o.scope)
	if o.scope.Home != "" && o.format != cli.FormatTable {
		o.Notef("%s", result.Notes[0]) // People take -n for --in, and nobody reads a file's notes in time.
	}
	switch o.format {
	case cli.FormatJSON:
		return result.WriteJSON(o.Out)
	case cli.FormatYAML:
		return result.WriteYAML(o.Out)
	case formatCSV:
		return result.WriteCSV(o.Out)
	case formatHTML:
		return result.WriteHTML(o.Out)
	}
	return o.print(result)
}

func (o *reportOptions) print(result *report.Report) error {
	zone := o.Now().Location()
	var notes footnotes
	table := cli.NewTable(o.Out, append([]string{"WHO"}, rowHeadings...)...)
	var users [][]string
	for holder := range result.Holders {
		notes.add(holder)
		if note := holder.UnconfirmedNote(); note != "" {
			result.Notes = append(result.Notes, holder.ID+": "+note+".")
		}
		if holder.SignIn != nil {
			users = append(users, append([]string{who(holder)}, signInCells(holder.SignIn)...))
		}
		if len(holder.Access)+len(holder.RemoteAccess) == 0 {
			table.Row(who(holder), "", "", "", "no access", "", "", "")
		}
		for _, row := range holder.AllRows() {
			for _, row.Namespaces = range wrap(row.Namespaces) {
				table.Row(append([]string{who(holder)}, rowCells(&row, zone)...)...)
			}
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if err := o.printUsers(users); err != nil {
		return err
	}
	_, err := fmt.Fprintf(o.Out, "%s\n%s\n", notes.text(true), strings.Join(result.Notes, "\n"))
	return err
}

func (o *reportOptions) printUsers(users [][]string) error {
	if len(users) == 0 {
		return nil
	}
	fmt.Fprintln(o.Out)
	table := cli.NewTable(o.Out, append([]string{"WHO"}, signInHeadings...)...)
	for _, cells := range users {
		table.Row(cells...)
	}
	return table.Flush()
}

// wrap splits a list of namespaces over at least one line.
func wrap(namespaces []string) [][]string {
	var lines [][]string
	start, width := 0, 0
	for i, namespace := range namespaces {
		if i > start && width+len(namespace) > widestPlaces {
			lines, start, width = append(lines, namespaces[start:i]), i, 0
		}
		width += len(namespace) + len(",")
	}
	return append(lines, namespaces[start:])
}
