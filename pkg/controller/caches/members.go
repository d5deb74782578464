package caches

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/queue"
)

var memberClusters = adminv1.SchemeGroupVersion.WithResource("memberclusters")

// MemberCluster returns nil if there is none.
func (c *Caches) MemberCluster(name string) *adminv1.MemberCluster {
	return Get(c.MemberClusters, cache.NewObjectName(adminv1.SystemNamespace, name))
}

func (c *Caches) hasMember(name string) bool {
	cluster := c.MemberCluster(name)
	return cluster != nil && !cluster.Spec.Leaving
}

// HubID is how members know this cluster: by the UID of roster-system, which a restore from manifests changes.
func (c *Caches) HubID() types.UID {
	if namespace := Get(c.Namespaces, cache.ObjectName{Name: adminv1.SystemNamespace}); namespace != nil {
		return namespace.UID
	}
	return ""
}

// WithRemoteGrants returns the Users and Groups that have some. It scans the caches, so it is for rare events.
func (c *Caches) WithRemoteGrants() (h Holders) {
	for _, user := range List(c.Users) {
		if len(user.Spec.RemoteGrants) > 0 {
			h.Users = append(h.Users, user)
		}
	}
	for _, group := range List(c.Groups) {
		if len(group.Spec.RemoteGrants) > 0 {
			h.Groups = append(h.Groups, group)
		}
	}
	return h
}

// VerifyMemberCluster returns an error unless the admission policy is in force, and the server has it and the
// MemberCluster as this view does.
func (v *View) VerifyMemberCluster(ctx context.Context, cluster *adminv1.MemberCluster) error {
	if _, err := v.Guard(); err != nil {
		return err
	}
	stale, err := v.c.verifier.stale(ctx, map[input]bool{
		inputOf(admissionPolicies, v.admissionPolicy): true, inputOf(admissionBindings, v.admissionBinding): true, inputOf(memberClusters, cluster): true,
	}, nil, nil)
	if err == nil && len(stale) > 0 {
		return queue.ErrRetry
	}
	return err
}
