package people

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	inherit bool
}

func newCreate(env *cli.Env) *cobra.Command {
	o := &createOptions{change: change{Env: env}}
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Create a User",
		Long:  "Create a User. It has no access until it gets a grant or joins a Group.",
		Example: `  kubectl roster create alice --nickname "Alice Liddell" --email alice@example.com --group developers
  kubectl roster create lena --identity google:lena@example.com
  kubectl roster create carol --expires 30d
  kubectl roster create dave --dry-run=client -o yaml > dave.yaml`,
		Args: cli.Args("NAME"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("expires") {
				if o.spec.ExpiresAt, err = parseEnd(env, "expires", o.expires); err != nil {
					return err
				}
			}
			return o.run(cmd.Context(), args[0])
		},
	}
	flags := cmd.Flags()
	addProfileFlags(flags, &o.spec)
	addIdentityFlag(flags, &o.spec)
	flags.StringSliceVar(&o.groups, "group", nil, "A Group to join; repeat it or use commas for more")
	flags.StringVar(&o.expires, "expires", "", "When the User ends: a date such as 2027-03-01 (through that day), or a time from now such as 30d")
	flags.BoolVar(&o.inherit, "inherit-bindings", false, "Take the name even though bindings that Roster does not manage give it access")
	cli.CompleteFlag(cmd, "group", cli.Complete(env.GroupNames))
	o.addFlags(cmd)
	return cmd
}

func (o *createOptions) run(ctx context.Context, name string) error {
	if !validation.IsName(name) {
		return cli.Usagef("%q cannot be a username: %s; --nickname and --email take any text", name, validation.NameRule)
	}
	if account.Reserved(name) {
		return cli.Usagef("the name %q belongs to Kubernetes; choose another", name)
	}
	user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: o.spec}
	for _, group := range tidyList(o.groups) {
		user.Spec.Groups = append(user.Spec.Groups, adminv1.Membership{Name: group})
	}
	var warning string
	done, err := create(ctx, &o.change, user, func() (_ *adminv1.User, err error) {
		if warning, err = o.checkInheritance(ctx, user); err != nil {
			return nil, err
		}
		return o.editor.CreateUser(ctx, user)
	})
	if err != nil {
		return err
	}
	if done.text += o.until(user.Spec.ExpiresAt); warning != "" {
		done.warnf("%s", warning)
	}
	return o.finish(ctx, done)
}

// checkInheritance refuses a name that bindings made by hand still give access to, as they do after
// its last holder has left.
func (o *createOptions) checkInheritance(ctx context.Context, user *adminv1.User) (warning string, err error) {
	byName, err := o.editor.HandMadeBindings(ctx, user.Namespace)
	if apierrors.IsForbidden(err) {
		return fmt.Sprintf("you may not list bindings, so any that an earlier %s left behind were not looked for.", user.Name), nil
	}
	if err != nil {
		return "", err
	}
	bindings := cli.Inherited(ctx, o.editor, user, byName)
	if len(bindings) == 0 {
		return "", nil
	}
	if _, _, err := o.User(ctx, user.Name); err == nil {
		return "", nil // The server's own refusal says more.
	}
	if o.inherit {
		return fmt.Sprintf("%s inherits %s.", user.Name, strings.Join(bindings, ", ")), nil
	}
	return "", fmt.Errorf("a new %s would inherit access from bindings that Roster does not manage:\n  %s\n"+
		"Take the name out of them, choose another name, or accept them with --inherit-bindings", user.Name, strings.Join(bindings, "\n  "))
}

// create puts a new User or Group in the Users' namespace and sends it. A client dry run needs no cluster.
func create[T object](ctx context.Context, c *change, wanted T, send func() (T, error)) (*outcome, error) {
	// Without a made-up UID and defaults, what a dry run prints is fit to keep as a manifest.
	done := &outcome{object: wanted, changed: true, text: "created"}
	if wanted.SetNamespace(c.OfflineNamespace()); c.dryRun == cli.DryRunClient {
		return done, nil
	}
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	namespace, err := c.Namespace(ctx)
	if err != nil {
		return nil, err
	}
	wanted.SetNamespace(namespace)
	created, err := send()
	if !c.dryRun.On() {
		done.object = created
	}
	return done, err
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
