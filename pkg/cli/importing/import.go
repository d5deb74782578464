// Package importing is "kubectl roster import".
package importing

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/importer"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

type options struct {
	env    *cli.Env
	read   importer.ReadOptions
	rules  importer.Rules
	dryRun cli.DryRun
	output string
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
username, nickname, email, tel, is_admin, is_active, groups and expires. A date with no offset is in UTC,
and one with no time includes that day.

The whole file is checked before anything is written. Importing again changes only what the file
carries, and deletes nobody.`,
		Example: `  kubectl roster import people.xlsx --group staff --invite > links.csv
  kubectl roster import people.csv --dry-run -o yaml > users.yaml
  kubectl get users.klum.cattle.io -o yaml | kubectl roster import -`,
		Args: cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), args[0]) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.read.Groups, "group", nil, "Add everyone in the file to this Group; may be repeated")
	flags.BoolVar(&o.rules.Invite, "invite", false, "Print a CSV of invite links for the new people")
	flags.BoolVar(&o.rules.Reactivate, "reactivate", false, "Bring back people in the file who are suspended or have expired")
	flags.BoolVar(&o.rules.Adopt, "adopt", false, "Take an existing User for the file's person of that name, even if nothing else matches")
	flags.StringVar(&o.read.Encoding, "encoding", "", "The encoding of a text with no byte order mark, such as windows-1252 or gbk (default: UTF-8)")
	flags.StringVar(&o.read.Sheet, "sheet", "", "The sheet to read, if several in a workbook list people")
	o.dryRun.AddFlag(cmd)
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
	o.read.Now = o.env.Now()
	o.rules.Now = o.read.Now
	b, err := o.readFile(path)
	if b != nil {
		o.notify(&b.Report)
	}
	if err != nil {
		return err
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

func (o *options) apply(ctx context.Context, b *batch.Batch) error {
	clients, err := o.env.Clients()
	if err != nil {
		return err
	}
	if o.rules.Namespace, err = o.env.Namespace(ctx); err != nil {
		return err
	}
	if err := o.warnOfTenancy(ctx, b); err != nil {
		return err
	}
	var issuer *invite.Issuer
	if o.rules.Invite {
		if issuer, err = invite.NewIssuer(ctx, clients.Kube.CoreV1(), o.rules.Namespace); err != nil {
			return err
		}
	}
	existing, err := importer.List(ctx, clients.Roster.AdminV1(), o.rules.Namespace)
	if err != nil {
		return err
	}
	plan := importer.NewPlan(b, existing, o.rules)
	if err := plan.Err(); err != nil {
		return err
	}
	o.notify(&plan.Report)
	for _, user := range plan.Returning() {
		if err := clients.DeleteLeftoverAccount(ctx, user, o.dryRun); err != nil {
			return fmt.Errorf("nothing was imported: %w", err)
		}
	}

	progress := newProgress(o.env, plan.Len(), issuer, o.dryRun)
	err = plan.Apply(ctx, clients.Roster.AdminV1(), importer.ApplyOptions{DryRun: o.dryRun.On(), Done: progress.done})
	started := progress.finish()
	if err != nil && started && !o.dryRun.On() {
		return fmt.Errorf("the import is not complete; it is safe to run it again:\n%w", err)
	}
	return err
}

func (o *options) warnOfTenancy(ctx context.Context, b *batch.Batch) error {
	directory, err := o.env.Directory(ctx)
	if err != nil || directory == o.rules.Namespace {
		return err
	}
	if len(b.Groups) > 0 || slices.ContainsFunc(b.Users, func(u batch.User) bool { return len(u.Grants) > 0 || u.Admin != nil && *u.Admin }) {
		o.env.Notef("notice: %s is not the directory, so isAdmin and grants beyond that namespace will give nothing", o.rules.Namespace)
	}
	return nil
}
