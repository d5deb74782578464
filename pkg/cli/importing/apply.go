package importing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/cli/importer"
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

func (o *options) apply(ctx context.Context, b *batch.Batch) error {
	clients, namespace, err := o.env.InNamespace(ctx)
	if err != nil {
		return err
	}
	o.rules.Namespace = namespace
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
	editor := clients.Editor(o.env.Now, o.dryRun, o.wait.Limit())
	write := plan.HandOver
	if !o.handOver {
		write = plan.Apply
		if err := o.checkInheritance(ctx, editor, plan); err != nil {
			return err
		}
		if err := plan.Err(); err != nil {
			return err
		}
		o.notify(&plan.Report)
	}

	progress := newProgress(o.env, plan.Len(), issuer, o.dryRun)
	err = write(ctx, *editor, progress.done)
	started := progress.finish()
	if err != nil && started && !o.dryRun.On() && !errors.Is(err, importer.ErrAccessRemains) {
		return fmt.Errorf("the import is not complete; it is safe to run it again:\n%w", err)
	}
	return err
}

// checkInheritance refuses new names that bindings made by hand still give access to, as they do after
// a name's last holder has left.
func (o *options) checkInheritance(ctx context.Context, editor *edit.Client, plan *importer.Plan) error {
	names := plan.NewNames()
	if len(names) == 0 {
		return nil
	}
	byName, err := editor.HandMadeBindings(ctx, o.rules.Namespace)
	if apierrors.IsForbidden(err) {
		plan.Notef("new Users", "you may not list bindings, so any that earlier holders of these names left behind were not looked for")
		return nil
	}
	for _, name := range names {
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: o.rules.Namespace, Name: name}}
		bindings := cli.Inherited(ctx, editor, user, byName)
		if len(bindings) == 0 {
			continue
		}
		if o.inherit {
			plan.Notef(name, "inherits %s", strings.Join(bindings, ", "))
		} else {
			plan.Refusef(name, "a new User would inherit access from %s; take the name out, choose another name, or pass --inherit-bindings", strings.Join(bindings, ", "))
		}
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
