package people

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
	membercluster "github.com/kuberoster/roster/pkg/identity/member"
)

const grantUsage = "(--cluster-role R | --role R) (--in NS,... | --selector S | --cluster-wide)"

type grantOptions struct {
	change
	ending
	grant     adminv1.Grant
	selector  string
	clusters  []string
	overwrite bool
}

func newGrant(env *cli.Env) *cobra.Command {
	return withGrantFlags(change{Env: env}, &cobra.Command{
		Use:   "grant NAME GRANT " + grantUsage,
		Short: "Give a User a role, for good or for a while",
		Long: "Give a User a role. GRANT is a name of your choice, by which ungrant takes it away again.\n" +
			"The grant survives a server-side apply of the User. Repeat a temporary one to move its end.",
		Example: `  kubectl roster grant alice dev --cluster-role edit --in 'dev,preview-*'
  kubectl roster grant alice hotfix --cluster-role edit --in prod --for 4h --reason INC-204
  kubectl roster grant alice web --role deployer --selector team=web
  kubectl roster grant alice work --cluster-role edit --in web --on 'prod,staging-*'`,
		Args: cli.Args("NAME", "GRANT"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
	})
}

// withGrantFlags completes the grant command of a User or a Group.
func withGrantFlags(c change, cmd *cobra.Command) *cobra.Command {
	o, env := &grantOptions{change: c}, c.Env
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := o.complete(cmd, args[1]); err != nil {
			return err
		}
		return o.run(cmd.Context(), args[0])
	}
	flags := cmd.Flags()
	flags.StringVar(&o.grant.ClusterRole, "cluster-role", "", "A ClusterRole, such as view, edit or admin")
	flags.StringVar(&o.grant.Role, "role", "", "A Role, bound in each of the namespaces that has it")
	flags.StringSliceVar(&o.grant.Namespaces, "in", nil, "Namespaces or globs, with commas between them")
	flags.StringVarP(&o.selector, "selector", "l", "", "The namespaces with these labels, such as team=web")
	flags.BoolVar(&o.grant.ClusterWide, "cluster-wide", false, "The whole cluster, the directory included; --in '*' is safer")
	flags.StringSliceVar(&o.clusters, "on", nil, "Member clusters or globs, with commas between them, in place of this cluster")
	cli.CompleteFlag(cmd, "on", cli.Complete(env.NamesOf(adminv1.SchemeGroupVersion.WithResource("memberclusters"))))
	o.addEndFlags(cmd, "grant")
	flags.StringVar(&o.grant.Reason, "reason", "", "Why, for the audit log and access reviews")
	flags.BoolVar(&o.overwrite, "overwrite", false, "Replace a different grant of the same name")
	cli.CompleteFlag(cmd, "cluster-role", cli.Complete(env.NamesOf(rbacv1.SchemeGroupVersion.WithResource("clusterroles"))))
	cli.CompleteFlag(cmd, "role", cli.Complete(env.NamesOf(rbacv1.SchemeGroupVersion.WithResource("roles"))))
	cli.CompleteFlag(cmd, "in", cli.Complete(env.NamesOf(corev1.SchemeGroupVersion.WithResource("namespaces"))))
	o.addFlags(cmd)
	return cmd
}

func (o *grantOptions) complete(cmd *cobra.Command, name string) (err error) {
	grant := &o.grant
	grant.Name, grant.Namespaces = name, tidyList(grant.Namespaces)
	switch {
	case !exactlyOne(grant.ClusterRole != "", grant.Role != ""):
		return cli.Usagef("name the role with one of --cluster-role and --role")
	case !exactlyOne(len(grant.Namespaces) > 0, o.selector != "", grant.ClusterWide):
		return cli.Usagef("say where with one of --in, --selector and --cluster-wide (-n is where the User lives)")
	case grant.ClusterWide && grant.Role != "":
		return cli.Usagef("a Role belongs to a namespace; use --cluster-role with --cluster-wide")
	}
	// An empty variable in a script must not turn a remote grant into one on the hub.
	if o.clusters = tidyList(o.clusters); cmd.Flags().Changed("on") && len(o.clusters) == 0 {
		return cli.Usagef("--on needs the name of a member cluster; list them with: kubectl roster cluster list")
	}
	for _, cluster := range o.clusters {
		if err := validation.ClusterPattern(cluster); err != nil {
			return cli.Usagef("--on: %w", err)
		}
	}
	if o.selector != "" {
		if grant.NamespaceSelector, err = parseSelector(o.selector); err != nil {
			return cli.Usagef("--selector: %w", err)
		}
	}
	grant.ExpiresAt, err = o.end(o.Env, cmd)
	return err
}

func exactlyOne(choices ...bool) bool {
	first := slices.Index(choices, true)
	return first >= 0 && !slices.Contains(choices[first+1:], true)
}

func (o *grantOptions) run(ctx context.Context, name string) error {
	var replaced bool
	done, err := o.changeGrants(ctx, name, func(grants edit.Grants) (err error) {
		o.editor.OnHub = grants.HasRemote(o.grant.Name)
		replaced, err = grants.Put(o.grant, o.clusters, o.overwrite, o.Now())
		if errors.Is(err, edit.ErrDiffers) {
			return fmt.Errorf("%s has a different grant named %s; choose another name, or replace it with --overwrite", name, o.grant.Name)
		}
		return err
	})
	if err != nil {
		return err
	}
	// A second try with --overwrite finds nothing to replace, but the old access may still be there.
	done.takesAway = replaced || o.overwrite && !done.changed
	done.text = done.either("granted ", "already has ") + o.grant.Name
	if len(o.clusters) > 0 {
		done.text += " on " + strings.Join(o.clusters, ", ")
	}
	done.text += o.until(o.grant.ExpiresAt)
	if user, ok := done.object.(*adminv1.User); ok && user.Spec.ExpiresAt.Before(o.grant.ExpiresAt) {
		done.warnf("%s expires sooner, at %s.", name, o.Moment(user.Spec.ExpiresAt.Time))
	}
	if o.warnOfReach(ctx, done); len(o.clusters) > 0 && !done.takesAway {
		o.warnOfMembers(ctx, done)
	}
	return o.finish(ctx, done)
}

// warnOfMembers gives the member clusters a moment to take a new grant, and passes on what they cannot give.
func (o *grantOptions) warnOfMembers(ctx context.Context, done *outcome) {
	editor := *o.editor
	editor.Timeout = min(editor.Timeout, settleTime)
	var change membercluster.Change
	switch object := done.object.(type) {
	case *adminv1.User:
		change = membercluster.UserChanged(object)
	case *adminv1.Group:
		change = membercluster.GroupChanged(object)
	}
	if err := editor.AwaitMembers(ctx, done.object.GetNamespace(), change); err != nil {
		for line := range strings.SplitSeq(err.Error(), "\n") {
			done.warnf("%s", line)
		}
	}
	if !editor.Waits() {
		return
	}
	clusters, _ := membercluster.List(ctx, editor.Roster.AdminV1()) // The wait has said why, if it matters.
	for i := range clusters {
		for _, problem := range change.Problems(&clusters[i]) {
			done.warnf("in member cluster %s: %s", clusters[i].Name, problem)
		}
	}
}

// changeGrants changes the grants of a User, or for a group command those of a Group.
func (c *change) changeGrants(ctx context.Context, name string, change func(edit.Grants) error) (*outcome, error) {
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	if !c.onGroup {
		return c.changeUser(ctx, name, func(user *adminv1.User) error { return change(edit.UserGrants(user)) })
	}
	group, _, err := c.Group(ctx, name)
	if err != nil {
		return nil, err
	}
	return outcomeOf(c.editor.ChangeGroup(ctx, group, func(group *adminv1.Group) error { return change(edit.GroupGrants(group)) }))
}
