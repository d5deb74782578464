// Package request asks for access and decides on requests, with the caller's own credential. The plugin and the
// page share it. It refuses early, to give the reason; the API server and the controller have the last word.
package request

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

// notEnded selects the requests that the controller has not marked as over.
const notEnded = "!" + adminv1.LabelEnded

// Load returns a namespace's requests that are not marked as over, with their decisions.
func Load(ctx context.Context, admin adminclient.AdminV1Interface, namespace string) ([]access.Request, error) {
	return list(ctx, admin, namespace, func(*adminv1.AccessRequest) bool { return true })
}

// AnyTakes reports whether one of the Groups takes requests. If none does, there is nothing to load.
func AnyTakes(groups ...adminv1.Group) bool {
	return slices.ContainsFunc(groups, func(group adminv1.Group) bool { return group.Spec.Requests != nil })
}

// Snapshot returns the value for access.Policy.Requests.
func Snapshot(groups []adminv1.Group, requests []access.Request, accounts []corev1.ServiceAccount) access.Requests {
	byOwner := map[types.UID]*corev1.ServiceAccount{}
	for i := range accounts {
		byOwner[account.Owner(&accounts[i])] = &accounts[i]
	}
	return access.NewRequestSnapshot(groups, requests, func(user *adminv1.User) types.UID { return AccountUID(user, byOwner[user.UID]) })
}

// AccountUID returns the ServiceAccount's UID if it is the User's own, else "". Either may be nil.
func AccountUID(user *adminv1.User, sa *corev1.ServiceAccount) types.UID {
	if user == nil || sa == nil || !account.BelongsTo(sa, user) {
		return ""
	}
	return sa.UID
}

// OpenFor returns the requests that give a User access, or may yet.
func OpenFor(ctx context.Context, admin adminclient.AdminV1Interface, user *adminv1.User, now time.Time) ([]access.Request, error) {
	requests, err := list(ctx, admin, user.Namespace, func(r *adminv1.AccessRequest) bool { return r.Spec.User == user.Name })
	if apierrors.IsNotFound(err) {
		return nil, nil // The installed release has no requests.
	}
	return slices.DeleteFunc(requests, func(r access.Request) bool { return !r.State(now).Phase.Open() }), err
}

// list returns the wanted requests that are not marked as over, with their decisions.
func list(ctx context.Context, admin adminclient.AdminV1Interface, directory string, wanted func(*adminv1.AccessRequest) bool) ([]access.Request, error) {
	requests, err := admin.AccessRequests(directory).List(ctx, metav1.ListOptions{LabelSelector: notEnded})
	if err != nil {
		return nil, fmt.Errorf("listing requests: %w", err)
	}
	return withDecisions(ctx, admin, directory, slices.DeleteFunc(requests.Items, func(r adminv1.AccessRequest) bool { return !wanted(&r) }))
}

// withDecisions reads the decisions after the requests, so a verified request never lacks its approvals.
func withDecisions(ctx context.Context, admin adminclient.AdminV1Interface, directory string, requests []adminv1.AccessRequest) ([]access.Request, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	var uids []types.UID
	for i := range requests {
		uids = append(uids, requests[i].UID)
	}
	decisions, err := admin.AccessDecisions(directory).List(ctx, metav1.ListOptions{LabelSelector: DecisionsOn(uids...)})
	if err != nil {
		return nil, fmt.Errorf("listing decisions: %w", err)
	}
	return access.Join(requests, decisions.Items), nil
}

// DecisionsOn returns a label selector that finds at least the decisions on some requests.
func DecisionsOn(requests ...types.UID) string {
	// The selector travels in the URL, which proxies limit to a few kilobytes.
	if len(requests) > 100 {
		return ""
	}
	uids := make([]string, len(requests))
	for i, uid := range requests {
		uids[i] = string(uid)
	}
	return adminv1.LabelRequest + " in (" + strings.Join(uids, ",") + ")"
}
