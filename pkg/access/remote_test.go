package access

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func TestWhoGetsACopy(t *testing.T) {
	const home = adminv1.DefaultDirectory
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	on := func(end *metav1.Time, clusters ...string) []adminv1.RemoteGrant {
		return []adminv1.RemoteGrant{{Grant: adminv1.Grant{Name: "a", ClusterRole: "view", ClusterWide: true, ExpiresAt: end}, Clusters: clusters}}
	}
	groups := []adminv1.Group{
		{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "askers"}},
		{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "approvers"}},
		{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "ops"}, Spec: adminv1.GroupSpec{
			RemoteGrants: on(nil, "prod-*"), Requests: &adminv1.RequestRules{From: []string{"askers"}, Approvers: []string{"approvers"}},
		}},
	}
	policy := Policy{Directory: home, Cluster: NewSnapshot(groups, nil, nil, nil), Requests: NewRequestSnapshot(groups, nil, func(*adminv1.User) types.UID { return "account" })}
	in := func(group string) []adminv1.Membership { return []adminv1.Membership{{Name: group}} }
	const none = -1
	for name, c := range map[string]struct {
		namespace string
		spec      adminv1.UserSpec
		entries   int
	}{
		"by name":             {home, adminv1.UserSpec{RemoteGrants: on(nil, "dev", "prod-eu")}, 1},
		"through a Group":     {home, adminv1.UserSpec{Groups: in("ops")}, 1},
		"one who may ask":     {home, adminv1.UserSpec{Groups: in("askers")}, 0},
		"an approver":         {home, adminv1.UserSpec{Groups: in("approvers")}, none},
		"the hub's admin":     {home, adminv1.UserSpec{IsAdmin: true}, none},
		"another cluster":     {home, adminv1.UserSpec{RemoteGrants: on(nil, "prod")}, none},
		"an ended grant":      {home, adminv1.UserSpec{RemoteGrants: on(&metav1.Time{Time: now}, "*")}, none},
		"a suspended User":    {home, adminv1.UserSpec{RemoteGrants: on(nil, "*"), IsActive: ptr.To(false)}, none},
		"a tenant":            {"shop", adminv1.UserSpec{RemoteGrants: on(nil, "*")}, none},
		"another hub's copy":  {home, adminv1.UserSpec{Groups: in("ops"), CopyOf: &adminv1.Original{Hub: "other"}}, none},
		"a copy that may ask": {home, adminv1.UserSpec{Groups: in("askers"), CopyOf: &adminv1.Original{Hub: "other"}}, none},
	} {
		user, entries := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Name: "lena"}, Spec: c.spec}, none
		copied, _ := policy.UserCopy(user, "hub", "prod-eu", now)
		if copied != nil {
			entries = len(copied.Groups) + len(copied.Grants)
		}
		if entries != c.entries || policy.MayUse(user, "prod-eu", now) != (copied != nil) {
			t.Errorf("%s: have %+v", name, copied)
		}
	}
}

func TestWithinOnlyTakesAway(t *testing.T) {
	soon, later := &metav1.Time{Time: time.Unix(1e9, 0)}, &metav1.Time{Time: time.Unix(2e9, 0)}
	grant := func(role string, end *metav1.Time, namespaces ...string) *Copy {
		return &Copy{Grants: []adminv1.Grant{{Name: "a", ClusterRole: role, ExpiresAt: end, Namespaces: namespaces, ClusterWide: namespaces == nil}}}
	}
	joined := func(end *metav1.Time) *Copy { return &Copy{Groups: []adminv1.Membership{{Name: "g", ExpiresAt: end}}} }
	for name, c := range map[string]struct{ have, limit, want *Copy }{
		"the same":             {grant("view", nil), grant("view", nil), grant("view", nil)},
		"another role":         {grant("edit", nil, "a"), grant("view", nil, "a"), &Copy{}},
		"other namespaces":     {grant("view", nil, "a", "b"), grant("view", nil, "b", "c"), grant("view", nil, "b")},
		"no longer everywhere": {grant("view", nil), grant("view", nil, "a"), &Copy{}},
		"a later end":          {grant("view", soon, "a"), grant("view", later, "a"), grant("view", soon, "a")},
		"an end":               {joined(nil), joined(soon), joined(soon)},
		"a new membership":     {&Copy{}, joined(nil), &Copy{}},
		"the User's end":       {&Copy{ExpiresAt: later}, &Copy{ExpiresAt: soon}, &Copy{ExpiresAt: soon}},
	} {
		if within := c.have.Within(c.limit); !within.Equal(c.want) || c.have.Exceeds(c.limit) == c.have.Equal(c.want) {
			t.Errorf("%s: have %+v", name, within)
		}
	}
}
