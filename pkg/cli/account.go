package cli

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/edit"
)

// Editor returns what changes Users and Groups for the caller. With a zero timeout it does not wait.
func (c *Clients) Editor(now func() time.Time, dryRun DryRun, timeout time.Duration) *edit.Client {
	modes := map[DryRun]edit.Mode{DryRunServer: edit.ServerDryRun, DryRunClient: edit.ClientDryRun}
	return &edit.Client{Kube: c.Kube, Roster: c.Roster, Now: now, Mode: modes[dryRun], Caller: edit.Caller(c.Kube), Directory: c.directory, Timeout: timeout}
}

// Account returns the ServiceAccount that has the User's name, whoever made it, or nil.
func (c *Clients) Account(ctx context.Context, user *adminv1.User) (*corev1.ServiceAccount, error) {
	return c.Editor(time.Now, DryRunNone, 0).Account(ctx, user)
}

// Condition returns a condition of the User's present generation, or nil.
func Condition(user *adminv1.User, conditionType string) *metav1.Condition {
	return edit.Condition(user, user.Status.Conditions, conditionType)
}

// Await reads the User again and again until done or out of patience, and returns the last reading
// either way.
func (c *Clients) Await(ctx context.Context, user *adminv1.User, patience time.Duration, done func(*adminv1.User) (bool, error)) (*adminv1.User, error) {
	return c.Editor(time.Now, DryRunNone, 0).Await(ctx, user, patience, done)
}

// Ref names a User in a suggested command, with -n if the caller gave one.
func (e *Env) Ref(user *adminv1.User) string {
	if *e.Flags.Namespace == "" {
		return user.Name
	}
	return user.Name + " -n " + user.Namespace
}
