package status

import (
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

// MemberChanged handles a MemberCluster's event: a remote grant may name it.
func (c *Controller) MemberChanged(before, after *adminv1.MemberCluster) {
	if caches.SpecChanged(before, after) {
		c.enqueueHolders(c.Caches.WithRemoteGrants())
	}
}
