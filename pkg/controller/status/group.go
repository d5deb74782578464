package status

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

func (c *Controller) syncGroup(ctx context.Context, name cache.ObjectName) error {
	c.yield(ctx)
	group := caches.Get(c.Caches.Groups, name)
	if group == nil {
		return nil
	}
	now := c.clock.Now()
	resolution := c.Caches.Policy().ResolveGroup(group, now)
	ready := c.groupReadiness(group, resolution, now)
	if waits(ready) {
		c.groups.AddAfter(name, recheck)
	}
	if ready == underWay {
		return nil
	}
	status := adminv1.GroupStatus{
		ObservedGeneration: group.Generation,
		Conditions:         stamp([]metav1.Condition{grantsResolved(resolution), ready}, group.Status.Conditions, group.Generation, now),
	}
	next := resolution.Next
	for _, user := range c.Caches.Members(group) {
		held := c.Caches.Policy().Memberships(user, now)
		// If this one ends, the sync at its end finds any other.
		if i := slices.IndexFunc(held, func(m access.Membership) bool { return m.Group == group.Name }); i >= 0 {
			status.Members++
			next = access.Earlier(next, held[i].Until)
		}
	}
	c.groups.AddAt(name, next)
	if status.ObservedGeneration == group.Status.ObservedGeneration && status.Members == group.Status.Members &&
		slices.Equal(status.Conditions, group.Status.Conditions) {
		return nil
	}
	if _, err := c.client.Groups(group.Namespace).UpdateStatus(ctx, &adminv1.Group{ObjectMeta: identity(group), Status: status}, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("writing the Group's status: %w", err)
	}
	c.warn(group, group.Status.Conditions, status.Conditions)
	return nil
}
