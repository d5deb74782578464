package importer

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
)

// Existing is what a namespace holds, by name. The zero value stands for no cluster.
type Existing struct {
	Users  map[string]*adminv1.User
	Groups map[string]*adminv1.Group
	// sorted has the Users in order of name, so that messages come out the same each time.
	sorted []*adminv1.User
}

// List reads what a namespace holds.
func List(ctx context.Context, client adminclient.AdminV1Interface, namespace string) (Existing, error) {
	users, err := list[*adminv1.User](ctx, client.Users(namespace).List)
	if err != nil {
		return Existing{}, fmt.Errorf("listing Users: %w", err)
	}
	groups, err := list[*adminv1.Group](ctx, client.Groups(namespace).List)
	if err != nil {
		return Existing{}, fmt.Errorf("listing Groups: %w", err)
	}
	return Existing{Users: users, Groups: groups}, nil
}

func list[T metav1.Object, L runtime.Object](ctx context.Context, page func(context.Context, metav1.ListOptions) (L, error)) (map[string]T, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return page(ctx, options)
	})
	pages.PageSize = 2000
	byName := map[string]T{}
	return byName, pages.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object := item.(T)
		// They are most of an object's size, and matter only where a manifest owns something.
		if !slices.ContainsFunc(object.GetManagedFields(), isApplied) {
			object.SetManagedFields(nil)
		}
		byName[object.GetName()] = object
		return nil
	})
}

func isApplied(entry metav1.ManagedFieldsEntry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}
