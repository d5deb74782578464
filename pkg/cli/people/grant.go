package people

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/review"
)

type grantOptions struct {
	change
	grant     adminv1.Grant
	selector  string
	length    time.Duration
	end       string
	overwrite bool
}

func newGrant(env *cli.Env) *cobra.Command {
	o := &grantOptions{change: change{Env: env}}
	cmd := &cobra.Command{
		Use:   "grant NAME GRANT (--cluster-role R | --role R) (--in NS,... | --selector S | --cluster-wide)",
		Short: "Give a User a role, for good or for a while",
		Long: "Give a User a role. GRANT is a name of your choice, by which ungrant takes it away again.\n" +
			"The grant survives a server-side apply of the User. Repeat a temporary one to move its end.",
		Example: `  kubectl roster grant alice dev --cluster-role edit --in 'dev,preview-*'
  kubectl roster grant alice hotfix --cluster-role edit --in prod --for 4h --reason INC-204
  kubectl roster grant alice web --role deployer --selector team=web`,
		Args: cli.Args("NAME", "GRANT"), ValidArgsFunction: cli.CompleteArgs(env.UserNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(args[1], cmd.Flags().Changed("until")); err != nil {
				return err
			}
			return o.run(cmd.Context(), args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.grant.ClusterRole, "cluster-role", "", "A ClusterRole, such as view, edit or admin")
	flags.StringVar(&o.grant.Role, "role", "", "A Role, bound in each of the namespaces that has it")
	flags.StringSliceVar(&o.grant.Namespaces, "in", nil, "Namespaces or globs, with commas between them")
	flags.StringVarP(&o.selector, "selector", "l", "", "The namespaces with these labels, such as team=web")
	flags.BoolVar(&o.grant.ClusterWide, "cluster-wide", false, "The whole cluster, the directory included; --in '*' is safer")
	cli.AddDurationFlag(cmd, &o.length, "for", "End the grant after this long, such as 4h or 30d")
	flags.StringVar(&o.end, "until", "", `End the grant at a date, such as 2027-03-01 (through that day) or "2027-03-01 17:00"`)
	flags.StringVar(&o.grant.Reason, "reason", "", "Why, for the audit log and access reviews")
	flags.BoolVar(&o.overwrite, "overwrite", false, "Replace a different grant of the same name")
	cmd.MarkFlagsMutuallyExclusive("for", "until")
	cli.CompleteFlag(cmd, "cluster-role", cli.Complete(env.NamesOf(rbacv1.SchemeGroupVersion.WithResource("clusterroles"))))
	cli.CompleteFlag(cmd, "role", cli.Complete(env.NamesOf(rbacv1.SchemeGroupVersion.WithResource("roles"))))
	cli.CompleteFlag(cmd, "in", cli.Complete(env.NamesOf(corev1.SchemeGroupVersion.WithResource("namespaces"))))
	o.addFlags(cmd)
	o.addWaitFlag(cmd)
	return cmd
}

func (o *grantOptions) complete(name string, hasEnd bool) (err error) {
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
	if o.selector != "" {
		if grant.NamespaceSelector, err = parseSelector(o.selector); err != nil {
			return cli.Usagef("--selector: %w", err)
		}
	}
	if o.length > 0 {
		grant.ExpiresAt = &metav1.Time{Time: o.Now().Add(o.length).Truncate(time.Second)}
	}
	if hasEnd {
		grant.ExpiresAt, err = o.parseEnd("until", o.end)
	}
	return err
}

func exactlyOne(choices ...bool) bool {
	first := slices.Index(choices, true)
	return first >= 0 && !slices.Contains(choices[first+1:], true)
}

func (o *grantOptions) run(ctx context.Context, name string) error {
	var outcome, appliedBy string
	user, clients, err := o.edit(ctx, name, func(user *adminv1.User) ([]operation, error) {
		operations, err := o.put(user)
		outcome, appliedBy = "granted "+o.grant.Name, applier(user, grantField(o.grant.Name))
		if operations == nil {
			outcome, appliedBy = "already has "+o.grant.Name, ""
		}
		return operations, err
	})
	if err != nil {
		return err
	}
	o.warnApplied(appliedBy, "grant "+o.grant.Name)
	if end := user.Spec.ExpiresAt; end.Before(o.grant.ExpiresAt) {
		o.Notef("Warning: %s expires sooner, at %s.", name, o.Moment(end.Time))
	}
	if o.grant.ClusterWide && o.grant.ClusterRole != "cluster-admin" {
		// Only advice, so a role that cannot be read is no error.
		role, err := clients.Kube.RbacV1().ClusterRoles().Get(ctx, o.grant.ClusterRole, metav1.GetOptions{})
		if err == nil && review.MakesAdministrator(role.Rules, "", user.Namespace) {
			o.Notef("Warning: %s cluster-wide lets %s become a cluster administrator; --in '*' leaves out the namespaces that lead there.", role.Name, name)
		}
	}
	return o.finish(ctx, user, outcome+o.until(o.grant.ExpiresAt))
}

// put is the editor that adds the grant.
func (o *grantOptions) put(user *adminv1.User) ([]operation, error) {
	grants, grant := user.Spec.Grants, o.grant
	ended := func(old adminv1.Grant) bool { return access.Ended(old.ExpiresAt, o.Now()) }
	i := slices.IndexFunc(grants, func(old adminv1.Grant) bool { return old.Name == grant.Name })
	switch {
	case len(grants) == 0:
		user.Spec.Grants = []adminv1.Grant{grant}
		return []operation{{"add", "/spec/grants", user.Spec.Grants}}, nil
	case i < 0 && len(grants) < validation.MaxGrants:
		user.Spec.Grants = append(user.Spec.Grants, grant)
		return []operation{{"add", "/spec/grants/-", grant}}, nil
	case i < 0:
		if i = slices.IndexFunc(grants, ended); i < 0 {
			return nil, fmt.Errorf("%s has %d grants, the most that a User can; ungrant one, or move some to a Group", user.Name, validation.MaxGrants)
		}
	case equality.Semantic.DeepEqual(grants[i], grant):
		return nil, nil
	case o.overwrite, ended(grants[i]):
	case renews(grant, grants[i]):
		if grant.Reason == "" {
			grant.Reason = grants[i].Reason
		}
	default:
		return nil, fmt.Errorf("%s has a different grant named %s; choose another name, or replace it with --overwrite", user.Name, grant.Name)
	}
	grants[i] = grant
	return []operation{{"replace", grantPath(i), grant}}, nil
}

// renews reports whether both grants are temporary and give the same.
func renews(grant, old adminv1.Grant) bool {
	temporary := grant.ExpiresAt != nil && old.ExpiresAt != nil
	grant.ExpiresAt, grant.Reason = old.ExpiresAt, old.Reason
	return temporary && equality.Semantic.DeepEqual(grant, old)
}
