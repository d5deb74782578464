// Package people holds the commands that list and change Users and Groups.
package people

import (
	"context"
	"errors"
	"sync"

	"github.com/spf13/cobra"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

// Commands returns the commands.
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{
		newList(env), newCreate(env), newSet(env), newGrant(env), newUngrant(env), newGroup(env),
		newUninvite(env), newSuspend(env), newResume(env), newOffboard(env),
	}
}

// change is what the commands that write have in common.
type change struct {
	*cli.Env
	// onGroup is set for a command that changes a Group, and not a User.
	onGroup bool
	format  string
	dryRun  cli.DryRun
	wait    cli.Wait
	// editor is set by connect.
	editor *edit.Client
}

func (c *change) addFlags(cmd *cobra.Command) {
	cli.AddOutputFlag(cmd, &c.format, cli.FormatJSON, cli.FormatYAML, cli.FormatName)
	c.dryRun.AddFlag(cmd)
	cli.AddWaitFlags(cmd, &c.wait)
}

// connect also finds the Users' namespace, after which the Env is safe for concurrent use.
func (c *change) connect(ctx context.Context) error {
	clients, _, err := c.InNamespace(ctx)
	if err != nil {
		return err
	}
	c.editor = clients.Editor(c.Now, c.dryRun, c.wait.Limit())
	return nil
}

func (c *change) changeUser(ctx context.Context, name string, change func(*adminv1.User) error) (*outcome, error) {
	user, _, err := c.User(ctx, name)
	if err != nil {
		return nil, err
	}
	return outcomeOf(c.editor.ChangeUser(ctx, user, change))
}

// each changes several Users at once. One mistyped name is no reason to leave another's access alive.
func (c *change) each(ctx context.Context, names []string, do func(name string) (*outcome, error)) error {
	if err := c.connect(ctx); err != nil {
		return err
	}
	names = tidyList(names)
	outcomes, errs := make([]*outcome, len(names)), make([]error, len(names))
	var running sync.WaitGroup
	for i, name := range names {
		running.Go(func() {
			if outcomes[i], errs[i] = do(name); errs[i] == nil {
				errs[i] = c.confirm(ctx, outcomes[i])
			}
		})
	}
	running.Wait()
	separator := ""
	for i, done := range outcomes {
		if errs[i] == nil {
			errs[i], separator = c.print(done, separator), "---\n"
		}
	}
	return errors.Join(errs...)
}
