package bindings

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacclient "k8s.io/client-go/kubernetes/typed/rbac/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/controller/caches"
)

// write is the outcome of a change: the binding as the server stored it, or as it was when deleted.
type write struct {
	binding *rbacv1.RoleBinding
	deleted bool
}

// client writes both kinds of binding, taking a RoleBinding with no namespace for a ClusterRoleBinding.
type client struct{ rbac rbacclient.RbacV1Interface }

type bindingInterface[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

func (c client) apply(ctx context.Context, ch change) (w write, err error) {
	w.deleted = ch.verb == remove
	if ch.binding.Namespace == "" {
		var stored *rbacv1.ClusterRoleBinding
		stored, err = send(ctx, c.rbac.ClusterRoleBindings(), ch.verb, (*rbacv1.ClusterRoleBinding)(ch.binding))
		w.binding = (*rbacv1.RoleBinding)(stored)
	} else {
		w.binding, err = send(ctx, c.rbac.RoleBindings(ch.binding.Namespace), ch.verb, ch.binding)
	}
	if err != nil {
		return w, fmt.Errorf("writing binding %s: %w", cache.MetaObjectToName(ch.binding), err)
	}
	caches.TrimBinding(w.binding)
	return w, nil
}

// list reads a target's bindings from the server.
func (c client) list(ctx context.Context, target access.Target) (bindings []*rbacv1.RoleBinding, err error) {
	keep := func(binding *rbacv1.RoleBinding) {
		if caches.TargetOf(binding) == target && wellNamed(binding, target) {
			caches.TrimBinding(binding)
			bindings = append(bindings, new(*binding))
		}
	}
	if target.Namespace == "" {
		list, err := c.rbac.ClusterRoleBindings().List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("reading the bindings: %w", err)
		}
		for i := range list.Items {
			keep((*rbacv1.RoleBinding)(&list.Items[i]))
		}
		return bindings, nil
	}
	list, err := c.rbac.RoleBindings(target.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the bindings: %w", err)
	}
	for i := range list.Items {
		keep(&list.Items[i])
	}
	return bindings, nil
}

// send always carries the resourceVersion that the change was planned from.
func send[T metav1.Object](ctx context.Context, client bindingInterface[T], verb verb, binding T) (T, error) {
	switch verb {
	case create:
		return client.Create(ctx, binding, metav1.CreateOptions{})
	case update:
		// One empty entry stops the server tracking who owns each field, up to a third of an update's cost.
		binding.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
		return client.Update(ctx, binding, metav1.UpdateOptions{})
	}
	err := client.Delete(ctx, binding.GetName(), *metav1.NewRVDeletionPrecondition(binding.GetResourceVersion()))
	if apierrors.IsNotFound(err) {
		err = nil
	}
	return binding, err
}

// current returns a target's bindings by name: the cache's, overlaid with the writes that it has not
// caught up with. It drops the others from written. A slow watch thus delays no removal.
func (c *Controller) current(target access.Target, written map[string]write) []*rbacv1.RoleBinding {
	var informer cache.SharedIndexInformer = c.caches.RoleBindings
	if target.Namespace == "" {
		informer = c.caches.ClusterRoleBindings
	}
	// Read before the objects, so that it promises no more than they show.
	seen := informer.GetStore().LastStoreSyncResourceVersion()
	named := map[string]*rbacv1.RoleBinding{}
	for _, binding := range c.caches.Bindings(target) {
		named[binding.Name] = binding
	}
	for name, w := range written {
		version, cached := w.binding.ResourceVersion, named[name]
		switch {
		case w.deleted && (caches.Newer(version, seen) || (cached != nil && cached.ResourceVersion == version)):
			delete(named, name)
		case !w.deleted && caches.Newer(version, seen):
			named[name] = w.binding
		default:
			delete(written, name)
		}
	}
	return byName(slices.Collect(maps.Values(named)))
}

func byName(bindings []*rbacv1.RoleBinding) []*rbacv1.RoleBinding {
	slices.SortFunc(bindings, func(a, b *rbacv1.RoleBinding) int { return strings.Compare(a.Name, b.Name) })
	return bindings
}
