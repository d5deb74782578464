// Package people holds the commands that change a User: create, grant, ungrant, suspend and resume.
package people

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/safetext"
	"github.com/kuberoster/roster/pkg/when"
)

// settleTime is how long a change waits to hear from the controller.
const settleTime = 3 * time.Second

// Commands returns create, grant, ungrant, suspend and resume.
func Commands(env *cli.Env) []*cobra.Command {
	return []*cobra.Command{newCreate(env), newGrant(env), newUngrant(env), newSuspend(env), newResume(env)}
}

// change is what the commands have in common.
type change struct {
	*cli.Env
	format string
	dryRun cli.DryRun
	wait   bool
}

func (c *change) addFlags(cmd *cobra.Command) {
	cli.AddOutputFlag(cmd, &c.format, cli.FormatJSON, cli.FormatYAML, cli.FormatName)
	c.dryRun.AddFlag(cmd)
}

func (c *change) addWaitFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.wait, "wait", true, "Wait a moment for the controller, and pass on its warnings")
}

// finish reports a change that has been made.
func (c *change) finish(ctx context.Context, user *adminv1.User, outcome string) error {
	if c.wait && !c.dryRun.On() {
		user = c.settle(ctx, user)
	}
	name := "user." + adminv1.GroupName + "/" + user.Name
	line := name + " " + outcome + c.dryRun.Suffix()
	if c.format == "" {
		_, err := fmt.Fprintln(c.Out, safetext.Line(line))
		return err
	}
	c.Notef("%s", line) // It may say how a date was read.
	if c.format == cli.FormatName {
		_, err := fmt.Fprintln(c.Out, name)
		return err
	}
	user = user.DeepCopy()
	user.APIVersion, user.Kind, user.ManagedFields = adminv1.SchemeGroupVersion.String(), "User", nil
	return cli.Encode(c.Out, c.format, user)
}

// settle only warns: the change is stored, and the controller will act on it when it can.
func (c *change) settle(ctx context.Context, user *adminv1.User) *adminv1.User {
	clients, err := c.Clients()
	var latest *adminv1.User
	if err == nil {
		latest, err = clients.Await(ctx, user, settleTime, func(user *adminv1.User) (bool, error) {
			ready := cli.Condition(user, adminv1.ConditionReady)
			return ready != nil && ready.Reason != adminv1.ReasonPending, nil
		})
	}
	if err != nil {
		c.Notef("Warning: the change is stored, but its effect could not be checked: %v", err)
		return user
	}
	switch ready := cli.Condition(latest, adminv1.ConditionReady); {
	case ready == nil:
		c.Notef("Warning: the change is stored, but the controller has not acted on it yet. Is it running?")
	case ready.Reason == adminv1.ReasonInactive, ready.Reason == adminv1.ReasonExpired:
		c.Notef("Warning: %s has no access (%s); see: kubectl roster resume --help", user.Name, ready.Reason)
	case ready.Status != metav1.ConditionTrue:
		c.Notef("Warning: %s is not ready (%s): %s", user.Name, ready.Reason, ready.Message)
	}
	if resolved := cli.Condition(latest, adminv1.ConditionGrantsResolved); resolved != nil && resolved.Status == metav1.ConditionFalse {
		c.Notef("Warning: %s", resolved.Message)
	}
	return latest
}

// parseEnd reads a flag that says when something should end.
func (c *change) parseEnd(flag, text string) (*metav1.Time, error) {
	now := c.Now()
	end, err := when.Time(text, now)
	if err != nil {
		return nil, cli.Usagef("--%s: %w", flag, err)
	}
	if !end.After(now) {
		return nil, cli.Usagef("--%s: %s is in the past", flag, c.Moment(end))
	}
	return &metav1.Time{Time: end}, nil
}

// until is the end of an outcome, such as " until 2027-03-01 23:59:59 UTC (in 58d)".
func (c *change) until(end *metav1.Time) string {
	if end == nil {
		return ""
	}
	return " until " + c.Moment(end.Time)
}
