package tokens

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
	"github.com/kuberoster/roster/pkg/identity/request"
	"github.com/kuberoster/roster/pkg/identity/session"
)

type revokeOptions struct {
	*cli.Env
	all    bool
	dryRun cli.DryRun
	wait   cli.Wait
}

func newRevoke(env *cli.Env) *cobra.Command {
	o := &revokeOptions{Env: env}
	cmd := &cobra.Command{
		Use:   "revoke NAME (SESSION... | --all)",
		Short: "End one of a User's sessions, or every token",
		Long: "End a session and leave the others, or with --all replace the User's ServiceAccount, which also ends\n" +
			"tokens that were minted by other means. The API server honours a revoked token for up to 10 more\n" +
			"seconds. The User stays active and can get new credentials: suspend stops that too.",
		Example: "  kubectl roster revoke alice k3v7q2m4xw5a\n  kubectl roster revoke alice --all",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && o.all == (len(args) > 1) {
				return cli.Usagef("name either a SESSION or --all; list them with: kubectl roster sessions %s", args[0])
			}
			return cli.Args("NAME")(cmd, args[:min(len(args), 1)])
		},
		ValidArgsFunction: cli.Complete(o.candidates),
		RunE: func(cmd *cobra.Command, args []string) error {
			user, clients, err := o.User(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			editor := clients.Editor(o.Now, o.dryRun, o.wait.Limit())
			if o.all {
				return o.revokeAll(cmd.Context(), editor, user)
			}
			return o.revoke(cmd.Context(), editor, user, args[1:])
		},
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "End every token by replacing the ServiceAccount")
	o.dryRun.AddFlag(cmd)
	cli.AddWaitFlags(cmd, &o.wait)
	return cmd
}

func (o *revokeOptions) candidates(ctx context.Context, args []string) ([]string, error) {
	if len(args) == 0 {
		return o.UserNames(ctx, args)
	}
	sessions, err := liveSessions(ctx, o.Env, args[0])
	var ids []string
	for _, s := range sessions {
		if !slices.Contains(args[1:], s.ID) {
			ids = append(ids, s.ID)
		}
	}
	return ids, err
}

// revoke goes on after an error: one mistyped id is no reason to leave another session alive.
func (o *revokeOptions) revoke(ctx context.Context, editor *edit.Client, user *adminv1.User, ids []string) error {
	store := session.Store{Core: editor.Kube.CoreV1()}
	var errs []error
	var ended []*session.Session
	for _, id := range ids {
		s, err := store.Get(ctx, user.Namespace, id)
		if errors.Is(err, session.ErrNotFound) || err == nil && s.User != user.Name {
			// The id is cut short in case it is a token, pasted by mistake.
			err = fmt.Errorf("%s has no session %.20q; list them with: kubectl roster sessions %s", user.Name, id, o.Ref(user))
		}
		if err == nil {
			err = o.end(ctx, store, s)
		}
		if err != nil {
			errs = append(errs, err)
			continue
		}
		ended = append(ended, s)
	}
	if len(ended) > 0 {
		if err := editor.AwaitSessionCopiesEnded(ctx, user, ended); err != nil {
			return errors.Join(append(errs, fmt.Errorf("the session is deleted, but its tokens may still work: %w", err))...)
		}
	}
	for _, s := range ended {
		if err := editor.AwaitSessionEnded(ctx, s); err != nil {
			errs = append(errs, err)
			continue
		}
		fmt.Fprintf(o.Out, "session %s of %s revoked%s\n", s.ID, user.Name, o.dryRun.Suffix())
	}
	return errors.Join(errs...)
}

func (o *revokeOptions) end(ctx context.Context, store session.Store, s *session.Session) error {
	switch o.dryRun {
	case cli.DryRunClient:
		return nil
	case cli.DryRunServer:
		return store.Core.Secrets(s.Namespace).Delete(ctx, s.SecretName(), metav1.DeleteOptions{DryRun: o.dryRun.Options()})
	}
	return store.Delete(ctx, s)
}

func (o *revokeOptions) revokeAll(ctx context.Context, editor *edit.Client, user *adminv1.User) error {
	// They can only be read beforehand, but a failure to read them must not keep the tokens alive.
	requests, readErr := request.OpenFor(ctx, editor.Roster.AdminV1(), user, o.Now())
	deleted, err := editor.EndAccount(ctx, user)
	if err != nil && deleted {
		return fmt.Errorf("the ServiceAccount of %s is deleted, but tokens may still work: %w", user.Name, err)
	}
	if err != nil {
		return err
	}
	if !deleted {
		fmt.Fprintf(o.Out, "%s has no ServiceAccount of its own, so no tokens to revoke\n", user.Name)
		return nil
	}
	fmt.Fprintf(o.Out, "every token of %s revoked%s\n", user.Name, o.dryRun.Suffix())
	for _, r := range requests {
		fmt.Fprintf(o.Out, "request %s for %s ends too%s\n", r.Name, r.Spec.Group, o.dryRun.Suffix())
	}
	if readErr != nil && !apierrors.IsForbidden(readErr) {
		o.Notef("Any open requests end too, but they could not be listed: %v", readErr)
	}
	if o.dryRun.On() {
		return nil
	}
	// A kubeconfig command that follows must not find the Ready of the old ServiceAccount. The tokens are
	// dead whatever comes of the wait.
	before := cli.Condition(user, adminv1.ConditionReady)
	_, _ = editor.Await(ctx, user, min(statusLag, o.wait.Limit()), func(user *adminv1.User) (bool, error) {
		ready := cli.Condition(user, adminv1.ConditionReady)
		return ready == nil || before == nil || ready.Status != metav1.ConditionTrue || !ready.LastTransitionTime.Equal(&before.LastTransitionTime), nil
	})
	o.Notef("The grants return in about 16 seconds, for new credentials only. The person can still sign in; to change that: kubectl roster invite %s --reset", o.Ref(user))
	return nil
}
