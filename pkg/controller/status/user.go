package status

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

func (c *Controller) syncUser(ctx context.Context, name cache.ObjectName) error {
	c.yield(ctx)
	user := caches.Get(c.Caches.Users, name)
	if version, _ := c.superseded.Load(name); user != nil && version == user.ResourceVersion {
		return nil
	}
	ended := c.ended.of(name)
	if c.superseded.Delete(name); user == nil {
		c.ended.forget(name, ended)
		return nil
	}

	now := c.clock.Now()
	resolution := c.Caches.Policy().ResolveUser(user, now)
	c.users.AddAt(name, resolution.Next)
	ready, hasAccount := c.userReadiness(user, resolution, now)
	unsaid := user.Status.ServiceAccount != "" || user.Status.ObservedGeneration != user.Generation
	if ready != underWay && !hasAccount && unsaid && access.Inactive(user, now) != "" {
		// This status lets the User return, so the cache's word is not enough: it may have yet to show a new account.
		var err error
		if hasAccount, err = c.Caches.HasAccountOnServer(ctx, user); err != nil {
			return fmt.Errorf("looking for the ServiceAccount: %w", err)
		} else if hasAccount {
			ready = notReady(adminv1.ReasonRevocationPending, "the ServiceAccount is not deleted yet: the controller's watch has not shown it")
		}
	}
	if waits(ready) {
		c.users.AddAfter(name, recheck)
	}
	if ready.Reason == adminv1.ReasonRevocationPending {
		c.enqueueGroupsOf(user)
	}
	if ready == underWay {
		return nil
	}
	conditions := []metav1.Condition{ready, grantsResolved(resolution)}
	if user.Spec.KubeconfigSecret != nil {
		conditions = append(conditions, c.Secrets.Condition(user)...)
	}
	status := adminv1.UserStatus{ObservedGeneration: user.Generation, Conditions: stamp(conditions, user.Status.Conditions, user.Generation, now)}
	if status.SignIn = c.signIn(user, ended, now); hasAccount {
		status.ServiceAccount = user.Name
	}
	if status.ObservedGeneration == user.Status.ObservedGeneration && status.ServiceAccount == user.Status.ServiceAccount &&
		slices.Equal(status.Conditions, user.Status.Conditions) && equality.Semantic.DeepEqual(status.SignIn, user.Status.SignIn) {
		c.ended.forget(name, ended)
		return nil
	}

	// The status subresource takes nothing else from the object, so nothing else is sent.
	stored, err := c.client.Users(user.Namespace).UpdateStatus(ctx, &adminv1.User{ObjectMeta: identity(user), Status: status}, metav1.UpdateOptions{})
	if err != nil {
		return fmt.Errorf("writing the User's status: %w", err)
	}
	if c.ended.forget(name, ended); stored.ResourceVersion != user.ResourceVersion {
		c.superseded.Store(name, user.ResourceVersion)
	}
	c.warn(user, user.Status.Conditions, status.Conditions)
	if user.Status.ObservedGeneration == 0 {
		c.warnOfInheritance(user)
	}
	return nil
}

// warnOfInheritance tells of the bindings that others made for a new User's name, perhaps for a leaver.
func (c *Controller) warnOfInheritance(user *adminv1.User) {
	var inherited []string
	for _, binding := range c.Caches.OthersBindings(cache.MetaObjectToName(user)) {
		inherited = append(inherited, caches.TargetOf(binding).String()+" (binding "+binding.Name+")")
	}
	if slices.Sort(inherited); len(inherited) > 0 {
		c.recorder.Eventf(user, corev1.EventTypeWarning, "InheritedBindings", "Bindings that Roster did not make already name this account, and give it: %s",
			strings.Join(inherited[:min(len(inherited), problemsShown)], ", "))
	}
}
