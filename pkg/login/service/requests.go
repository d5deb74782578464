package service

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/request"
)

// Claims returns the grants in force, also those that were asked for. They are as they are written: the service can
// see no namespaces or roles.
func (l *Login) Claims(ctx context.Context) ([]access.Claim, error) {
	now := time.Now()
	policy, err := l.policy(ctx, now)
	if err != nil {
		return nil, err
	}
	return policy.UserClaims(l.user, now), nil
}

// policy knows the Groups and the person's own requests.
func (l *Login) policy(ctx context.Context, now time.Time) (access.Policy, error) {
	options := l.service.options
	groups, err := l.directoryGroups(ctx)
	if err != nil {
		return access.Policy{}, err
	}
	policy := access.Policy{Directory: options.Directory, Cluster: access.NewSnapshot(groups, nil, nil, nil)}
	if request.AnyTakes(groups...) {
		open, err := request.OpenFor(ctx, options.Admin, l.user, now)
		if err != nil {
			return access.Policy{}, err
		}
		policy.Requests = request.Snapshot(groups, open, []corev1.ServiceAccount{*l.account})
	}
	return policy, nil
}

// TakesPartInRequests reports whether the person is likely to have any use for the page of requests.
func (l *Login) TakesPartInRequests(ctx context.Context) bool {
	groups, _ := l.directoryGroups(ctx) // On an error the page only lacks a link.
	claims := access.Policy{Cluster: access.NewSnapshot(groups, nil, nil, nil)}.UserClaims(l.user, time.Now())
	if request.AnyTakes(groups...) && slices.ContainsFunc(claims, access.Claim.IsClusterAdmin) {
		return true
	}
	return slices.ContainsFunc(groups, func(group adminv1.Group) bool {
		named := access.NamedGroups(&group)
		return slices.ContainsFunc(l.user.Spec.Groups, func(m adminv1.Membership) bool { return slices.Contains(named, m.Name) })
	})
}

func (l *Login) directoryGroups(ctx context.Context) ([]adminv1.Group, error) {
	if l.groups == nil {
		list, err := l.service.options.Admin.Groups(l.service.options.Directory).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("listing Groups: %w", err)
		}
		l.groups = list
	}
	return l.groups.Items, nil
}
