package backup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/review/history"
	"github.com/kuberoster/roster/pkg/safetext"
)

const (
	workers       = 32
	failuresShown = 20
)

type restoreOptions struct {
	*cli.Env
	dryRun cli.DryRun
	wait   cli.Wait
}

func newRestore(env *cli.Env) *cobra.Command {
	o := &restoreOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring a backup into a cluster",
		Long: "Bring a backup into a cluster where Roster is installed. FILE may be - for standard input.\n" +
			"It adds what is missing and overwrites nothing, except that a User gets the backup's suspension or\n" +
			"earlier end. It is safe to run again after an interruption.",
		Example: "  kubectl roster restore roster-backup.json --dry-run\n  kubectl roster restore roster-backup.json",
		Args:    cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if *env.Flags.Namespace != "" {
				return errNamespace
			}
			f, err := o.open(args[0])
			if err != nil {
				return fmt.Errorf("nothing was restored from %s: %w", args[0], err)
			}
			return o.run(cmd.Context(), f)
		},
	}
	o.dryRun.AddFlag(cmd)
	cli.AddWaitFlags(cmd, &o.wait)
	return cmd
}

func (o *restoreOptions) open(path string) (*file, error) {
	if path == "-" {
		return read(o.In)
	}
	in, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return read(in)
}

func (o *restoreOptions) run(ctx context.Context, f *file) error {
	clients, directory, err := o.InDirectory(ctx)
	if err != nil {
		return err
	}
	r, err := newRestorer(ctx, clients.Editor(o.Now, o.dryRun, o.wait.Limit()), f, directory)
	if err != nil {
		return fmt.Errorf("nothing was restored: %w", err)
	}

	failures := restoreAll(ctx, o, "group", f.Groups, describe, r.group)
	failures = append(failures, restoreAll(ctx, o, "user", f.Users, describe, r.user)...)
	// A declared password that came back before its authenticator would be enough on its own.
	if len(failures) == 0 {
		name := func(name string) string { return directory + "/" + name }
		failures = restoreAll(ctx, o, "secret", slices.Sorted(maps.Keys(f.Passwords)), name, r.password)
	}
	if pages, err := history.Import(ctx, clients.Kube.CoreV1(), f.History, o.dryRun != cli.DryRunNone); err != nil {
		failures = append(failures, err)
	} else if pages > 0 {
		fmt.Fprintln(o.Out, "history restored"+o.dryRun.Suffix())
	}
	if more := len(failures) - failuresShown; more > 0 {
		failures = append(failures[:failuresShown], fmt.Errorf("and %d more", more))
	}
	if len(failures) > 0 {
		return fmt.Errorf("the restore is not complete; it is safe to run it again:\n%w", errors.Join(failures...))
	}
	o.Notef("The backup is from %s. Repeat whatever was revoked since then.", o.Moment(f.CreatedAt))
	o.Notef("Everyone signs in again. Kubeconfigs that were handed out, and invites not yet accepted, must be made again.")
	return nil
}

// restoreAll restores many things at once, and then prints what was done to each, in order.
func restoreAll[T any](ctx context.Context, o *restoreOptions, kind string, items []T, name func(T) string, restore func(context.Context, T) ([]string, error)) (failures []error) {
	done, errs := make([][]string, len(items)), make([]error, len(items))
	var running errgroup.Group
	running.SetLimit(workers)
	for i, item := range items {
		running.Go(func() error {
			done[i], errs[i] = restore(ctx, item)
			return nil
		})
	}
	_ = running.Wait() // Each error is in errs.
	for i, item := range items {
		if len(done[i]) > 0 {
			fmt.Fprintln(o.Out, safetext.Line(kind+" "+name(item)+" "+strings.Join(done[i], ", ")+o.dryRun.Suffix()))
		}
		if errs[i] != nil {
			failures = append(failures, fmt.Errorf("%s %s: %w", kind, name(item), errs[i]))
		}
	}
	return failures
}

func describe(document *edit.Document) string { return document.Namespace + "/" + document.Name }
