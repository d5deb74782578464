package people

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/request"
)

// roll is the Users of a namespace, read with no more than a help desk may read.
type roll struct {
	users []adminv1.User
	// asked has the memberships that requests give, by username.
	asked map[string][]access.Membership
	now   time.Time
}

func readRoll(ctx context.Context, env *cli.Env) (*roll, error) {
	clients, directory, err := env.InDirectory(ctx)
	if err != nil {
		return nil, err
	}
	namespace := cmp.Or(*env.Flags.Namespace, directory)
	users, err := clients.Roster.AdminV1().Users(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	r := &roll{users: users.Items, asked: map[string][]access.Membership{}, now: env.Now()}
	if namespace != directory {
		return r, nil
	}
	requests, err := request.Load(ctx, clients.Roster.AdminV1(), directory)
	if apierrors.IsForbidden(err) {
		env.Notef("You may not list requests, so memberships that were asked for are left out.")
	} else if err != nil && !apierrors.IsNotFound(err) { // The installed release may have no requests.
		return nil, err
	}
	for _, asked := range requests {
		if state := asked.State(r.now); state.Phase == adminv1.RequestActive {
			membership := access.Membership{Group: asked.Spec.Group, Until: state.End, Request: &access.Approval{ID: asked.Name}}
			r.asked[asked.Spec.User] = append(r.asked[asked.Spec.User], membership)
		}
	}
	return r, nil
}

// memberships returns those that have not ended. A suspended User's own count, since resume brings them back.
func (r *roll) memberships(user *adminv1.User) []access.Membership {
	return append(access.Policy{}.Memberships(access.AsActive(user), r.now), r.asked[user.Name]...)
}

// status uses the Ready condition where the spec does not tell, because a help desk cannot list ServiceAccounts.
func (r *roll) status(user *adminv1.User) string {
	status := adminv1.ReasonPending
	if ready := cli.Condition(user, adminv1.ConditionReady); ready != nil {
		status = ready.Reason
	}
	switch status {
	case adminv1.ReasonRevocationPending:
		return status
	case adminv1.ReasonReady:
		status = string(account.Active)
	}
	return cmp.Or(access.Inactive(user, r.now), status)
}
