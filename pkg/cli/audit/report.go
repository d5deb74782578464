package audit

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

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

func newReport(env *cli.Env) *cobra.Command {
	format, soon, allSubjects := cli.FormatTable, defaultSoon, false
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write the whole access review as a table, JSON, CSV or one HTML page",
		Long: "Write the whole access review: every User, and the other users and groups that RBAC names. It flags\n" +
			"administrators, access that never ends and access that is about to. With -n it covers only the\n" +
			"Users of that namespace.",
		Example: "  kubectl roster report\n  kubectl roster report -o html > review.html\n  kubectl roster report -o csv --soon 30d > review.csv",
		Args:    cli.Args(), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reviewer, err := reviewCluster(cmd.Context(), env)
			if err != nil {
				return err
			}
			clients, err := env.Clients()
			if err != nil {
				return err
			}
			reviewer.Soon = soon
			result := newResult(reviewer, clients.Config.Host, allSubjects)
			if namespace := *env.Flags.Namespace; namespace != "" {
				if err := checkNamespace(reviewer, namespace); err != nil {
					return err
				}
				result.Only = namespace
				result.Subjects = slices.DeleteFunc(result.Subjects, func(holder *review.Holder) bool { return holder.Namespace != namespace })
				env.Notef("This covers only those who live in namespace %s, not all who have access to it.", namespace)
			}
			switch format {
			case cli.FormatTable:
				return printReport(env, result)
			case formatCSV:
				return result.WriteCSV(env.Out)
			case formatHTML:
				return result.WriteHTML(env.Out)
			}
			return cli.Encode(env.Out, format, result)
		},
	}
	cli.AddOutputFlag(cmd, &format, cli.FormatTable, cli.FormatJSON, cli.FormatYAML, formatCSV, formatHTML)
	cli.AddDurationFlag(cmd, &soon, "soon", "Flag access that ends within this time")
	cmd.Flags().BoolVar(&allSubjects, "all-subjects", false, "Include workloads' ServiceAccounts and Kubernetes' own system: subjects")
	return cmd
}

func newResult(reviewer review.Reviewer, cluster string, allSubjects bool) *report.Report {
	now := reviewer.Now.UTC().Truncate(time.Second)
	result := &report.Report{
		Cluster: cluster, Directory: reviewer.Directory, GeneratedAt: now, SoonUntil: now.Add(reviewer.Soon),
		Subjects: append([]*review.Holder{}, reviewer.Report(allSubjects)...), // Never null in JSON.
	}
	for i := range reviewer.Namespaces {
		result.Namespaces = append(result.Namespaces, reviewer.Namespaces[i].Name)
	}
	return result
}

func printReport(env *cli.Env, result *report.Report) error {
	zone := env.Now().Location()
	table := cli.NewTable(env.Out, append([]string{"WHO"}, rowHeadings...)...)
	for _, holder := range result.Subjects {
		if len(holder.Access) == 0 {
			table.Row(who(holder), "", "", "no access", "", "", "")
		}
		for _, row := range holder.Rows() {
			for _, row.Namespaces = range wrap(row.Namespaces) {
				table.Row(append([]string{who(holder)}, rowCells(&row, zone)...)...)
			}
		}
	}
	return table.Flush()
}

// wrap splits a list of namespaces over at least one line.
func wrap(namespaces []string) [][]string {
	var lines [][]string
	start := 0
	for i := range namespaces {
		if i > start && len(strings.Join(namespaces[start:i+1], ",")) > widestPlaces {
			lines, start = append(lines, namespaces[start:i]), i
		}
	}
	return append(lines, namespaces[start:])
}
