package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/identity/session"
)

// AwaitMembers fails, and names each member cluster, unless all of them confirm the changes in time. The
// changes were made in that namespace. Only the directory's reach a member.
func (c *Client) AwaitMembers(ctx context.Context, namespace string, changes ...member.Change) error {
	if !c.Waits() || len(changes) == 0 {
		return nil
	}
	if copied, err := c.ReachesMembers(ctx, namespace); err != nil || !copied {
		return err
	}
	err := member.Await(ctx, c.Kube, c.Roster, c.Timeout, changes...)
	if !apierrors.IsForbidden(err) {
		return err
	}
	// A role that was made for a single cluster does not list members, and need not.
	if !c.OnHub && !c.seesRemoteGrants(ctx, namespace) {
		return nil
	}
	return fmt.Errorf("you cannot see whether the member clusters have confirmed: %w", err)
}

// AwaitRevokedEverywhere is AwaitRevoked for this cluster and its members.
func (c *Client) AwaitRevokedEverywhere(ctx context.Context, user *adminv1.User) (*adminv1.User, error) {
	latest, err := c.AwaitRevoked(ctx, user)
	return latest, errors.Join(err, c.after(err).AwaitCopiesEnded(ctx, user))
}

// AwaitGroupRevokedEverywhere is AwaitGroupRevoked for this cluster and its members.
func (c *Client) AwaitGroupRevokedEverywhere(ctx context.Context, group *adminv1.Group) (*adminv1.Group, error) {
	latest, err := c.AwaitGroupRevoked(ctx, group)
	return latest, errors.Join(err, c.after(err).AwaitMembers(ctx, group.Namespace, member.GroupChanged(group)))
}

// after returns the client for a second wait. If the first has failed, that one only looks.
func (c *Client) after(first error) *Client {
	next := *c
	if first != nil {
		next.Timeout = min(c.Timeout, time.Nanosecond)
	}
	return &next
}

// ReachesMembers reports whether the namespace is the one whose Users and Groups a hub would copy.
func (c *Client) ReachesMembers(ctx context.Context, namespace string) (bool, error) {
	if c.Directory == nil {
		return false, nil
	}
	directory, err := c.Directory(ctx)
	switch {
	case err != nil || directory != "":
		return namespace == directory, err
	case namespace == adminv1.DefaultDirectory:
		return true, nil
	}
	// A help desk may list the members, and a tenant may not.
	clusters, err := member.List(ctx, c.Roster.AdminV1())
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return len(clusters) > 0 && (c.OnHub || c.seesRemoteGrants(ctx, namespace)), err
}

// seesRemoteGrants reports whether any User or Group that the caller may list has one.
func (c *Client) seesRemoteGrants(ctx context.Context, directory string) bool {
	groups, err := c.Roster.AdminV1().Groups(directory).List(ctx, metav1.ListOptions{})
	if err == nil && slices.ContainsFunc(groups.Items, func(group adminv1.Group) bool { return len(group.Spec.RemoteGrants) > 0 }) {
		return true
	}
	users, err := c.Roster.AdminV1().Users(directory).List(ctx, metav1.ListOptions{})
	return err == nil && slices.ContainsFunc(users.Items, func(user adminv1.User) bool { return len(user.Spec.RemoteGrants) > 0 })
}

// AwaitCopiesEnded follows a change to a User into the member clusters, along with what was just deleted of its
// ServiceAccount and sessions.
func (c *Client) AwaitCopiesEnded(ctx context.Context, user *adminv1.User, deleted ...types.UID) error {
	changes := []member.Change{member.UserChanged(user)}
	for _, uid := range deleted {
		changes = append(changes, member.Deleted(user.Name, uid))
	}
	return c.about(user).AwaitMembers(ctx, user.Namespace, changes...)
}

func (c *Client) about(user *adminv1.User) *Client {
	editor := *c
	editor.OnHub = c.OnHub || len(user.Spec.RemoteGrants) > 0
	return &editor
}

// annotationRevoked has the time when a command last ended some of a User's tokens. Only a hub's Users get it.
const annotationRevoked = adminv1.GroupName + "/tokens-revoked"

// awaitTokensEnded follows the delete of a User's ServiceAccount or sessions into the member clusters. An earlier
// run may have deleted others.
func (c *Client) awaitTokensEnded(ctx context.Context, user *adminv1.User, deleted ...types.UID) error {
	// An inactive User has no copy once its own change is confirmed.
	if !c.active(user) {
		return c.AwaitCopiesEnded(ctx, user)
	}
	marked, err := c.markRevoked(ctx, user)
	if err != nil && len(deleted) == 0 && c.Waits() {
		return fmt.Errorf("cannot tell whether the member clusters have confirmed: %w", err)
	}
	return c.AwaitCopiesEnded(ctx, cmp.Or(marked, user), deleted...)
}

// markRevoked gives a hub's User a new version, and returns it or nil. A delete leaves nothing behind, so without
// that a later command would take the status that a stopped controller left for a confirmation.
func (c *Client) markRevoked(ctx context.Context, user *adminv1.User) (*adminv1.User, error) {
	if copied, err := c.about(user).ReachesMembers(ctx, user.Namespace); err != nil || !copied || c.Mode != Store {
		return nil, err
	}
	clusters, err := member.List(ctx, c.Roster.AdminV1())
	if apierrors.IsForbidden(err) { // AwaitMembers judges that.
		return nil, nil
	}
	if len(clusters) == 0 {
		return nil, err
	}
	result, err := c.ChangeUser(ctx, user, func(user *adminv1.User) error {
		metav1.SetMetaDataAnnotation(&user.ObjectMeta, annotationRevoked, c.Now().UTC().Format(time.RFC3339Nano))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result.After, nil
}

// Sessions returns a User's sessions, for a caller that is about to delete them all.
func (c *Client) Sessions(ctx context.Context, user *adminv1.User) ([]*session.Session, error) {
	sa, err := c.Account(ctx, user)
	if err != nil || sa == nil {
		return nil, err
	}
	return session.Store{Core: c.Kube.CoreV1()}.List(ctx, sa)
}

// AwaitSessionCopiesEnded follows the delete of a User's sessions into the member clusters.
func (c *Client) AwaitSessionCopiesEnded(ctx context.Context, user *adminv1.User, sessions []*session.Session) error {
	var deleted []types.UID
	for _, s := range sessions {
		deleted = append(deleted, s.UID())
	}
	return c.awaitTokensEnded(ctx, user, deleted...)
}

// EndAccount deletes the User's ServiceAccount, which ends every token for it, and waits until it has
// gone, here and in the member clusters. It reports whether there was one.
func (c *Client) EndAccount(ctx context.Context, user *adminv1.User) (bool, error) {
	deleted, err := c.endAccount(ctx, user)
	switch {
	case deleted != nil:
		return true, errors.Join(err, c.after(err).awaitTokensEnded(ctx, user, deleted.UID))
	case err != nil:
		return false, err
	}
	return false, c.awaitTokensEnded(ctx, user)
}
