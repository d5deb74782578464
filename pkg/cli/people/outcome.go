package people

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/safetext"
)

// settleTime is how long a change that only adds waits to hear from the controller.
const settleTime = 3 * time.Second

// object is a User or a Group.
type object interface {
	metav1.Object
	runtime.Object
}

// outcome is a change that has been stored, and what to say of it.
type outcome struct {
	object  object
	changed bool
	// text follows the object's name, such as "granted dev".
	text     string
	warnings []string
	// takesAway makes the command fail unless the controller confirms that the access has gone.
	takesAway bool
	// confirmed says that there is nothing left to wait for.
	confirmed bool
}

func outcomeOf[T object](result edit.Result[T], err error) (*outcome, error) {
	if err != nil {
		return nil, err
	}
	done := &outcome{object: result.After, changed: result.Changed}
	for _, applied := range result.Applied {
		done.warnf("%s", cli.ManifestWarning(applied, done.object.GetName()))
	}
	return done, nil
}

func (o *outcome) warnf(format string, args ...any) {
	o.warnings = append(o.warnings, fmt.Sprintf(format, args...))
}

func (o *outcome) either(changed, unchanged string) string {
	if o.changed {
		return changed
	}
	return unchanged
}

func (c *change) finish(ctx context.Context, done *outcome) error {
	if err := c.confirm(ctx, done); err != nil {
		return err
	}
	return c.print(done, "")
}

// confirm waits for the controller. For a change that only adds, it only warns: the change is stored,
// and the controller will act on it when it can.
func (c *change) confirm(ctx context.Context, done *outcome) error {
	if c.dryRun.On() || done.confirmed {
		return nil
	}
	if !c.editor.Waits() {
		if done.takesAway {
			done.warnf("the change to %s is stored, but the access may not have gone yet.", done.object.GetName())
		}
		return nil
	}
	conditions, err := c.await(ctx, done)
	name := done.object.GetName()
	switch ready := edit.Condition(done.object, conditions, adminv1.ConditionReady); {
	case err != nil && done.takesAway:
		return fmt.Errorf("the change to %s is stored, but the access may still be in force: %w\n"+
			"The controller removes it as soon as it can. To end a User's tokens now, use: kubectl roster suspend NAME", name, err)
	case err != nil:
		done.warnf("the change is stored, but its effect could not be checked: %v", err)
	case ready == nil:
		done.warnf("the change is stored, but the controller has not acted on it yet. Is it running?")
	case ready.Status == metav1.ConditionTrue:
	case ready.Reason != adminv1.ReasonInactive && ready.Reason != adminv1.ReasonExpired:
		done.warnf("%s is not ready (%s): %s", name, ready.Reason, ready.Message)
	case !done.takesAway:
		done.warnf("%s has no access (%s); see: kubectl roster resume --help", name, ready.Reason)
	}
	if resolved := edit.Condition(done.object, conditions, adminv1.ConditionGrantsResolved); resolved != nil && resolved.Status == metav1.ConditionFalse {
		done.warnf("%s", resolved.Message)
	}
	return nil
}

// await brings the outcome's object up to date, and returns its conditions.
func (c *change) await(ctx context.Context, done *outcome) (conditions []metav1.Condition, err error) {
	settled := func(latest object, conditions []metav1.Condition) (bool, error) {
		ready := edit.Condition(latest, conditions, adminv1.ConditionReady)
		return ready != nil && ready.Reason != adminv1.ReasonPending, nil
	}
	switch latest := done.object.(type) {
	case *adminv1.User:
		if done.takesAway {
			latest, err = c.editor.AwaitRevokedEverywhere(ctx, latest)
		} else {
			latest, err = c.editor.Await(ctx, latest, settleTime, func(user *adminv1.User) (bool, error) { return settled(user, user.Status.Conditions) })
		}
		done.object, conditions = latest, latest.Status.Conditions
	case *adminv1.Group:
		if done.takesAway {
			latest, err = c.editor.AwaitGroupRevokedEverywhere(ctx, latest)
		} else {
			latest, err = c.editor.AwaitGroup(ctx, latest, settleTime, func(group *adminv1.Group) (bool, error) { return settled(group, group.Status.Conditions) })
		}
		done.object, conditions = latest, latest.Status.Conditions
	}
	return conditions, err
}

// print reports one outcome. The separator goes before a YAML document.
func (c *change) print(done *outcome, separator string) error {
	for _, warning := range done.warnings {
		c.Notef("Warning: %s", warning)
	}
	kind := "User"
	if c.onGroup {
		kind = "Group"
	}
	name := strings.ToLower(kind) + "." + adminv1.GroupName + "/" + done.object.GetName()
	line := name + " " + done.text + c.dryRun.Suffix()
	if c.format == "" {
		_, err := fmt.Fprintln(c.Out, safetext.Line(line))
		return err
	}
	c.Notef("%s", line) // It may say how a date was read.
	switch c.format {
	case cli.FormatName:
		_, err := fmt.Fprintln(c.Out, name)
		return err
	case cli.FormatYAML:
		fmt.Fprint(c.Out, separator)
	}
	done.object.GetObjectKind().SetGroupVersionKind(adminv1.SchemeGroupVersion.WithKind(kind))
	done.object.SetManagedFields(nil)
	return cli.Encode(c.Out, c.format, done.object)
}
