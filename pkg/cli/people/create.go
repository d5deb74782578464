package people

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/apis/admin/validation"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/account"
)

type createOptions struct {
	change
	spec    adminv1.UserSpec
	groups  []string
	expires string
}

func newCreate(env *cli.Env) *cobra.Command {
	o := &createOptions{change: change{Env: env}}
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Create a User",
		Long:  "Create a User. It has no access until it gets a grant or joins a Group.",
		Example: `  kubectl roster create alice --nickname "Alice Liddell" --email alice@example.com --group developers
  kubectl roster create carol --expires 30d
  kubectl roster create dave --dry-run=client -o yaml > dave.yaml`,
		Args: cli.Args("NAME"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("expires") {
				if o.spec.ExpiresAt, err = o.parseEnd("expires", o.expires); err != nil {
					return err
				}
			}
			return o.run(cmd.Context(), args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.spec.Nickname, "nickname", "", "The name to show, in any script")
	flags.StringVar(&o.spec.Email, "email", "", "An email address, for people to read")
	flags.StringVar(&o.spec.Tel, "tel", "", "A phone number")
	flags.BoolVar(&o.spec.IsAdmin, "admin", false, "Make the User a cluster-admin")
	flags.StringSliceVar(&o.groups, "group", nil, "A Group to join; repeat it or use commas for more")
	flags.StringVar(&o.expires, "expires", "", "When the User ends: a date such as 2027-03-01 (through that day), or a time from now such as 30d")
	cli.CompleteFlag(cmd, "group", cli.Complete(env.GroupNames))
	o.addFlags(cmd)
	o.addWaitFlag(cmd)
	return cmd
}

func (o *createOptions) run(ctx context.Context, name string) error {
	if !validation.IsName(name) {
		return cli.Usagef("%q cannot be a username: %s; --nickname and --email take any text", name, validation.NameRule)
	}
	if account.Reserved(name) {
		return cli.Usagef("the name %q belongs to Kubernetes; choose another", name)
	}
	user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: o.OfflineNamespace()}, Spec: o.spec}
	for _, group := range tidyList(o.groups) {
		user.Spec.Groups = append(user.Spec.Groups, adminv1.Membership{Name: group})
	}
	if o.dryRun != cli.DryRunClient {
		var err error
		if user, err = o.send(ctx, user); err != nil {
			return err
		}
	}
	return o.finish(ctx, user, "created"+o.until(user.Spec.ExpiresAt))
}

func (o *createOptions) send(ctx context.Context, user *adminv1.User) (*adminv1.User, error) {
	clients, err := o.Clients()
	if err != nil {
		return nil, err
	}
	if user.Namespace, err = o.Namespace(ctx); err != nil {
		return nil, err
	}
	options := metav1.CreateOptions{FieldManager: fieldManager, DryRun: o.dryRun.Options()}
	created, err := clients.Roster.AdminV1().Users(user.Namespace).Create(ctx, user, options)
	if o.dryRun.On() {
		return user, err // Without a made-up UID and defaults, it is fit to keep as a manifest.
	}
	return created, err
}

// tidyList drops the spaces, blanks and repeats of a list as people type it.
func tidyList(items []string) []string {
	var tidy []string
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" && !slices.Contains(tidy, item) {
			tidy = append(tidy, item)
		}
	}
	return tidy
}
