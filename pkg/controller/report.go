package controller

import (
	"cmp"

	"k8s.io/klog/v2"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/controller/metrics"
	"github.com/kuberoster/roster/pkg/safetext"
)

// State is what the metrics report.
func (l *Loops) State() metrics.State {
	_, unguarded := l.Caches.View().Guard()
	state := metrics.State{
		Requests:             l.requests.Count(),
		Members:              l.members.Metrics(),
		Leading:              true,
		PolicyInstalled:      unguarded == nil,
		OldestRemovalSeconds: max(l.accounts.OldestRemoval(), l.bindings.Queue.OldestRemoval(), l.secrets.Queue.OldestRemoval()).Seconds(),
	}
	now := l.Clock.Now()
	for _, user := range caches.List(l.Caches.Users) {
		switch access.Inactive(user, now) {
		case adminv1.ReasonInactive:
			state.Inactive++
		case adminv1.ReasonExpired:
			state.Expired++
		default:
			state.Active++
		}
	}
	return state
}

// logChange writes the audit line for a change to a User.
func logChange(logger klog.Logger, before, after *adminv1.User) {
	if !caches.SpecChanged(before, after) {
		return
	}
	message, user := "User changed", cmp.Or(after, before)
	switch {
	case before == nil:
		message = "User created"
	case after == nil:
		message = "User deleted"
	}
	logger.Info(message, "namespace", user.Namespace, "username", user.Name, "email", safetext.Line(user.Spec.Email), "passwordDeclared", user.Spec.Password != nil)
}
