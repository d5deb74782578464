package cli

import (
	"context"
	"fmt"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

// ManifestWarning says that a field which was just changed on the named object also comes from a manifest.
func ManifestWarning(applied edit.Applied, name string) string {
	return fmt.Sprintf("%s applies %s of %s from a manifest. Change it there too, or the next apply may undo this.", applied.Manager, applied.Field, name)
}

// Inherited describes the hand-made bindings that a new User would get by taking its name. byName is the
// result of editor.HandMadeBindings.
func Inherited(ctx context.Context, editor *edit.Client, user *adminv1.User, byName map[string][]edit.Binding) []string {
	if len(byName[user.Name]) == 0 {
		return nil
	}
	if sa, err := editor.Account(ctx, user); err == nil && sa != nil && account.Owner(sa) == "" {
		return nil // They belong to someone else's ServiceAccount, which the User does not get.
	}
	var described []string
	for _, binding := range byName[user.Name] {
		described = append(described, binding.String())
	}
	return described
}
