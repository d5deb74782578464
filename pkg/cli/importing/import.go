// Package importing is "kubectl roster import".
package importing

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/importer"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/cli/importer/people"
)

const softMemoryLimit = 420 << 20

type options struct {
	env    *cli.Env
	read   importer.ReadOptions
	rules  importer.Rules
	dryRun cli.DryRun
	output string
	wait   cli.Wait

	identities        []string
	columns           []string
	maxLeavers        int
	handOver, inherit bool
}

// NewCommand returns "import".
func NewCommand(env *cli.Env) *cobra.Command {
	o := &options{env: env}
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Bring people in from a spreadsheet, or over from another tool",
		Long: `Create and update Users from a list of people, or Users and Groups from the manifests of klum,
KubeUser or rbac-manager. FILE may be - for standard input.

A list is CSV, TSV or xlsx: an export of Entra ID, Google Workspace or Okta, or any of the columns
username, employee_id, nickname, email, tel, is_active, groups and expires. A date with no offset is in
UTC, and one with no time includes that day.

The whole file is checked before anything is written. Importing again changes only what the file
carries, and deletes nobody. With --sync, people who were on the list and are no longer in the file are
suspended, and memberships that it no longer lists end.`,
		Example: `  kubectl roster import people.xlsx --group staff --invite > links.csv
  kubectl roster import february.xlsx --sync --column 'Team=groups' --dry-run
  kubectl roster import people.csv --dry-run -o yaml > users.yaml
  kubectl get users.klum.cattle.io -o yaml | kubectl roster import -`,
		Args: cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("max-leavers") {
				o.rules.MaxLeavers = &o.maxLeavers
			}
			return o.run(cmd.Context(), args[0])
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.rules.Sync, "sync", false, "Suspend the list's people who are not in the file, and end the memberships that it no longer gives")
	flags.StringVar(&o.rules.List, "list", "", "The list that the file is, such as staff (default: the one that most of its people are on)")
	flags.IntVar(&o.maxLeavers, "max-leavers", 0, "The most people whom --sync may suspend (default: a tenth of the list, or 3 of a short one)")
	flags.StringArrayVar(&o.columns, "column", nil, "What a column means, as 'TITLE=FIELD'; FIELD may be ignore. May be repeated")
	flags.StringArrayVar(&o.identities, "identity", nil, "Let each person sign in at PROVIDER with their email, or with the account in a column: 'PROVIDER=TITLE' or 'PROVIDER:CLAIM=TITLE'. May be repeated")
	flags.StringSliceVar(&o.read.Groups, "group", nil, "Add everyone in the file to this Group; may be repeated")
	flags.BoolVar(&o.rules.Invite, "invite", false, "Print a CSV of invite links for the new people")
	flags.BoolVar(&o.rules.Reactivate, "reactivate", false, "Bring back people in the file who are suspended or have expired")
	flags.BoolVar(&o.rules.Extend, "extend", false, "Take the file's end date even where someone has set an earlier one")
	flags.BoolVar(&o.inherit, "inherit-bindings", false, "Create Users even if bindings made by hand still give access to their names")
	flags.BoolVar(&o.handOver, "hand-over", false, "Import nothing: give the fields that imports own to the tool that now applies the file's manifests")
	flags.BoolVar(&o.rules.Adopt, "adopt", false, "Take an existing User for the file's person of that name, even if nothing else matches")
	flags.StringVar((*string)(&o.read.DateOrder), "date-order", "", "How to read a date such as 03/04/2027: dmy or mdy")
	flags.StringVar(&o.read.Encoding, "encoding", "", "The encoding of a text with no byte order mark, such as windows-1252 or gbk (default: UTF-8)")
	flags.StringVar(&o.read.Sheet, "sheet", "", "The sheet to read, if several in a workbook list people")
	o.dryRun.AddFlag(cmd)
	cli.AddWaitFlags(cmd, &o.wait)
	cli.AddOutputFlag(cmd, &o.output, cli.FormatYAML, cli.FormatJSON)
	flags.Lookup("output").Usage = "With --dry-run, print manifests and use no cluster: yaml or json"
	return cmd
}

func (o *options) validate() error {
	switch {
	case o.output != "" && !o.dryRun.On():
		return cli.Usagef("-o prints manifests instead of importing, so it needs --dry-run")
	case o.rules.Invite && o.dryRun.On():
		return cli.Usagef("--invite needs Users that exist, so it cannot go with --dry-run")
	case (o.rules.Sync || o.handOver) && (o.output != "" || o.dryRun == cli.DryRunClient):
		return cli.Usagef("--sync and --hand-over compare the file with the cluster, so they cannot go with -o or --dry-run=client")
	case o.handOver && (o.rules.Sync || o.rules.Invite):
		return cli.Usagef("--hand-over imports nothing, so it cannot go with --sync or --invite")
	case !slices.Contains([]people.DateOrder{"", "dmy", "mdy"}, o.read.DateOrder):
		return cli.Usagef("--date-order must be dmy or mdy")
	case o.rules.MaxLeavers != nil && (!o.rules.Sync || o.maxLeavers < 0):
		return cli.Usagef("--max-leavers needs --sync, and a number from 0")
	}
	var err error
	if o.read.Columns, err = people.ParseChoices(o.columns); err != nil {
		return cli.Usagef("%w", err)
	}
	if o.read.Identities, err = people.ParseIdentitySources(o.identities); err != nil {
		return cli.Usagef("%w", err)
	}
	for _, group := range o.read.Groups {
		if !validation.IsName(group) {
			return cli.Usagef("--group %q cannot name a Group: %s", group, validation.NameRule)
		}
	}
	return nil
}

func (o *options) run(ctx context.Context, path string) error {
	if err := o.validate(); err != nil {
		return err
	}
	// Reading a large file makes much garbage, which would otherwise double the peak.
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(softMemoryLimit))
	o.read.Now = o.env.Now()
	o.rules.Now = o.read.Now
	b, err := o.readFile(path)
	if b != nil {
		o.notify(&b.Report)
	}
	if err != nil {
		return err
	}
	if o.rules.Sync && !b.IsList {
		return errors.New("--sync is for a list of people, and the file holds manifests")
	}
	if o.output == "" && o.dryRun != cli.DryRunClient {
		return o.apply(ctx, b)
	}
	o.rules.Namespace = o.env.OfflineNamespace()
	plan := importer.NewPlan(b, importer.Existing{}, o.rules)
	o.notify(&plan.Report)
	if o.output == "" {
		o.env.Notef("The file is sound. Users: %d, Groups: %d%s", len(b.Users), len(b.Groups), o.dryRun.Suffix())
		return nil
	}
	return o.print(plan.Objects())
}

func (o *options) readFile(path string) (*batch.Batch, error) {
	if path == "-" {
		return importer.Read(o.env.In, o.read)
	}
	o.rules.FileName = strings.ToValidUTF8(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "")
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return importer.Read(file, o.read)
}

func (o *options) notify(report *batch.Report) {
	for _, notice := range report.Notices() {
		o.env.Notef("notice: %s", notice)
	}
}

func (o *options) print(objects []runtime.Object) error {
	if o.output == cli.FormatJSON {
		return cli.Encode(o.env.Out, o.output, struct {
			APIVersion string           `json:"apiVersion"`
			Kind       string           `json:"kind"`
			Items      []runtime.Object `json:"items"`
		}{"v1", "List", objects})
	}
	out := bufio.NewWriter(o.env.Out)
	for i, object := range objects {
		if i > 0 {
			_, _ = io.WriteString(out, "---\n") // Flush returns the error.
		}
		if err := cli.Encode(out, o.output, object); err != nil {
			return err
		}
	}
	return out.Flush()
}
