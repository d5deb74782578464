package member

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/kubernetes"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	"github.com/kuberoster/roster/pkg/poll"
)

// Change is something that was done on the hub. A member has confirmed it once the hub's controller has seen
// it, and does not list the User or Group as pending there.
type Change struct {
	entry string
	seen  func(adminv1.SeenChanges) bool
}

// UserChanged is every change to a User up to this version of it.
func UserChanged(user *adminv1.User) Change {
	return Change{"User/" + user.Name, func(seen adminv1.SeenChanges) bool { return reached(seen.Users, user) }}
}

// GroupChanged is every change to a Group up to this version of it.
func GroupChanged(group *adminv1.Group) Change {
	return Change{"Group/" + group.Name, func(seen adminv1.SeenChanges) bool { return reached(seen.Groups, group) }}
}

// UsersDeleted is the deletion of every User that a list of the directory's lacks.
func UsersDeleted(users []adminv1.User) Change {
	return Change{seen: func(seen adminv1.SeenChanges) bool { return hasOnly(seen.Users, seen.UserCount, users) }}
}

// GroupsDeleted is UsersDeleted for Groups.
func GroupsDeleted(groups []adminv1.Group) Change {
	return Change{seen: func(seen adminv1.SeenChanges) bool { return hasOnly(seen.Groups, seen.GroupCount, groups) }}
}

// hasOnly reports whether the controller knows each of the listed objects, and no other.
func hasOnly[T any, P interface {
	*T
	metav1.Object
}](version string, count int64, listed []T) bool {
	for i := range listed {
		if !reached(version, P(&listed[i])) {
			return false
		}
	}
	return count == int64(len(listed))
}

// Decided is a decision on a User's request.
func Decided(user string, decision *adminv1.AccessDecision) Change {
	return Change{"User/" + user, func(seen adminv1.SeenChanges) bool { return reached(seen.Decisions, decision) }}
}

// Deleted is the deletion, just now, of a User, of an active User's ServiceAccount, or of one of its sessions.
func Deleted(user string, uid types.UID) Change {
	return Change{"User/" + user, func(seen adminv1.SeenChanges) bool { return slices.Contains(seen.Deleted, uid) }}
}

// Unseen is a change that the hub's controller is known not to have seen, so no member confirms it.
func Unseen() Change { return Change{seen: func(adminv1.SeenChanges) bool { return false }} }

func reached(version string, object metav1.Object) bool {
	order, err := resourceversion.CompareResourceVersion(version, object.GetResourceVersion())
	return err == nil && order >= 0
}

// ConfirmedBy reports whether the change is in force in a member, or does not concern it.
func (c Change) ConfirmedBy(cluster *adminv1.MemberCluster) bool {
	status := cluster.Status
	return c.seen(status.Seen) && !slices.Contains(status.Pending, c.entry) && !slices.Contains(status.Pending, adminv1.PendingAll)
}

// Problems returns what a member reports of the User or Group that was changed, such as a role that it lacks.
func (c Change) Problems(cluster *adminv1.MemberCluster) (problems []string) {
	for _, problem := range cluster.Status.Problems {
		if text, found := strings.CutPrefix(problem, c.entry+": "); found {
			problems = append(problems, text)
		}
	}
	return problems
}

// Lag is a member that has not confirmed, and why.
type Lag struct{ Name, Why string }

// Why says what keeps a member from confirming a change.
func Why(cluster *adminv1.MemberCluster) string {
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, adminv1.ConditionReady); ready != nil && ready.Status != metav1.ConditionTrue {
		return ready.Reason + ": " + ready.Message
	}
	return "the hub's controller has not reported on it. Is it running?"
}

// Unconfirmed waits, for no longer than patience, until every member has confirmed the changes, which must be
// in the directory. It returns the members that have not.
func Unconfirmed(ctx context.Context, kube kubernetes.Interface, roster versioned.Interface, patience time.Duration, changes ...Change) (lags []Lag, err error) {
	err = poll.Until(ctx, patience, func() (_ bool, err error) {
		lags, err = lagging(ctx, kube, roster, changes)
		return len(lags) == 0, err
	})
	return lags, err
}

// Await is Unconfirmed, as an error that names each member.
func Await(ctx context.Context, kube kubernetes.Interface, roster versioned.Interface, patience time.Duration, changes ...Change) error {
	lags, err := Unconfirmed(ctx, kube, roster, patience, changes...)
	for _, lag := range lags {
		err = errors.Join(err, fmt.Errorf("member cluster %s has not confirmed: %s", lag.Name, lag.Why))
	}
	return err
}

func lagging(ctx context.Context, kube kubernetes.Interface, roster versioned.Interface, changes []Change) (lags []Lag, _ error) {
	clusters, err := List(ctx, roster.AdminV1())
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	for i := range clusters {
		if slices.ContainsFunc(changes, func(c Change) bool { return !c.ConfirmedBy(&clusters[i]) }) {
			lags = append(lags, Lag{clusters[i].Name, Why(&clusters[i])})
		}
	}
	// While the controller is down, only its credential shows that a deleted MemberCluster still has copies. A help
	// desk reads no Secret, so this looks at the Role that each credential owns.
	roles, err := kube.RbacV1().Roles(adminv1.SystemNamespace).List(ctx, metav1.ListOptions{LabelSelector: adminv1.LabelKind + "=" + Kind})
	if apierrors.IsForbidden(err) {
		return lags, nil
	}
	if err != nil {
		return nil, fmt.Errorf("listing the member clusters' Roles: %w", err)
	}
	for _, role := range roles.Items {
		name := strings.TrimPrefix(role.Name, SecretPrefix)
		if !slices.ContainsFunc(clusters, func(cluster adminv1.MemberCluster) bool { return cluster.Name == name }) {
			lags = append(lags, Lag{name, "its MemberCluster was deleted, and the hub's controller has not removed its copies. Is it running?"})
		}
	}
	return lags, nil
}
