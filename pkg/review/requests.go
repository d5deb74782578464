package review

import (
	"context"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	"github.com/kuberoster/roster/pkg/identity/request"
)

// loadRequests reads nothing unless one of the Groups takes requests.
func (o *Objects) loadRequests(ctx context.Context, roster versioned.Interface, namespace string) (err error) {
	if request.AnyTakes(o.Groups...) {
		o.Requests, err = request.Load(ctx, roster.AdminV1(), namespace)
	}
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w\nA Group takes requests, so a review also needs list on Roster's AccessRequests and AccessDecisions", err)
	}
	return err
}

// loadRequestsOf adds the Groups that a User may have asked for or have a say over, and the requests. The Roles, which
// are read already, tell whether there are any.
func (o *Objects) loadRequestsOf(ctx context.Context, roster versioned.Interface, user *adminv1.User) error {
	if !slices.ContainsFunc(o.Roles, func(role rbacv1.Role) bool {
		_, group := access.Policy{Directory: user.Namespace}.RightOf(access.Target{Namespace: role.Namespace, Kind: access.KindRole, Role: role.Name})
		return group != ""
	}) {
		return nil
	}
	groups, err := roster.AdminV1().Groups(user.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	o.Groups = groups.Items
	return o.loadRequests(ctx, roster, user.Namespace)
}

func (o *Objects) requests() access.Requests {
	if !request.AnyTakes(o.Groups...) {
		return nil
	}
	return request.Snapshot(o.Groups, o.Requests, o.ServiceAccounts)
}
