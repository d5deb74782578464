package login

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

// inviteAll invites everyone who needs it, or only the members of a Group.
func inviteAll(ctx context.Context, env *cli.Env, group string) error {
	clients, namespace, err := env.InNamespace(ctx)
	if err != nil {
		return err
	}
	issuer, err := invite.NewIssuer(ctx, clients.Kube.CoreV1(), namespace)
	if err != nil {
		return err
	}
	list, err := clients.Roster.AdminV1().Users(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing Users: %w", err)
	}
	users := slices.DeleteFunc(list.Items, func(user adminv1.User) bool {
		return group != "" && !slices.ContainsFunc(user.Spec.Groups, func(m adminv1.Membership) bool {
			return m.Name == group && !access.Ended(m.ExpiresAt, env.Now())
		})
	})
	if group != "" && len(users) == 0 {
		return fmt.Errorf("nobody is in a Group named %q", group)
	}

	links := env.NewLinks(issuer)
	running, stopped := errgroup.WithContext(ctx)
	running.SetLimit(16)
	for i := 0; i < len(users) && stopped.Err() == nil; i++ {
		running.Go(func() error {
			// An invite that is stored must be printed, so an interrupt does not cut one short.
			if err := links.Invite(context.WithoutCancel(ctx), &users[i]); err != nil {
				return fmt.Errorf("%s: %w", users[i].Name, err)
			}
			return nil
		})
	}
	if err = running.Wait(); err == nil {
		err = context.Cause(ctx)
	}
	env.Notef("%d of %d invited. Bots, inactive people, and those with a way to sign in or a link that still works get none.", links.Close(), len(users))
	return err
}
