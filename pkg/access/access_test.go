package access_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

var now = time.Date(2030, 1, 10, 0, 0, 0, 0, time.UTC)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func policy(t *testing.T) access.Policy {
	return access.Policy{Directory: "people", Cluster: access.NewSnapshot(
		parse[[]adminv1.Group](t, `[
  {metadata: {namespace: people, name: web}, spec: {grants: [{name: g, clusterRole: view, namespaces: [dev], expiresAt: "2030-01-20T00:00:00Z"}]}},
  {metadata: {namespace: people, name: going, deletionTimestamp: "2030-01-01T00:00:00Z"}, spec: {grants: [{name: g, clusterRole: view, clusterWide: true}]}}]`),
		parse[[]corev1.Namespace](t, `[{metadata: {name: dev, labels: {team: web}}}, {metadata: {name: prod, labels: {team: web, tier: top}}},
  {metadata: {name: people, labels: {team: web}}}, {metadata: {name: roster-system, labels: {team: web}}}, {metadata: {name: kube-system, labels: {team: web}}},
  {metadata: {name: dying, labels: {team: web}, deletionTimestamp: "2030-01-01T00:00:00Z"}}]`),
		parse[[]rbacv1.Role](t, `[{metadata: {namespace: dev, name: deployer}}]`),
		parse[[]rbacv1.ClusterRole](t, `[{metadata: {name: view}}, {metadata: {name: cluster-admin}}]`),
	)}
}

func TestResolveUser(t *testing.T) {
	grant := func(fields string) string { return "grants: [{name: g, " + fields + "}]" }
	for name, c := range map[string]struct{ home, spec, holds, problems, next string }{
		"nothing":      {},
		"admin":        {spec: "isAdmin: true", holds: "ClusterRole cluster-admin cluster-wide (isAdmin)"},
		"inactive":     {spec: "isAdmin: true, isActive: false, groups: [{name: web}]"},
		"expired now":  {spec: `isAdmin: true, expiresAt: "2030-01-10T00:00:00Z"`},
		"bare expires": {spec: `expiresAt: "2030-01-11T00:00:00Z"`, next: "01-11"},
		"glob":         {spec: grant("clusterRole: view, namespaces: ['*']"), holds: "ClusterRole view in dev (grant g); ClusterRole view in prod (grant g)"},
		"protected by name": {
			spec: grant("clusterRole: view, namespaces: ['kube-*', people, people]"), holds: "ClusterRole view in people (grant g)",
		},
		"selector": {
			spec:  grant("clusterRole: view, namespaceSelector: {matchLabels: {team: web}, matchExpressions: [{key: tier, operator: NotIn, values: [top]}]}"),
			holds: "ClusterRole view in dev (grant g)",
		},
		"empty selector":    {spec: grant("clusterRole: view, namespaceSelector: {}")},
		"negative selector": {spec: grant("clusterRole: view, namespaceSelector: {matchExpressions: [{key: x, operator: DoesNotExist}]}")},
		"no place":          {spec: grant("clusterRole: view")},
		"role where it is":  {spec: grant("role: deployer, namespaces: ['*']"), holds: "Role deployer in dev (grant g)"},
		"role nowhere":      {spec: grant("role: view, namespaces: ['*']"), problems: "grant g: Role view exists in no namespace"},
		"missing parts": {
			spec: grant("role: deployer, namespaces: [dev, prod, dying]"), holds: "Role deployer in dev (grant g)",
			problems: "grant g: Role deployer does not exist in namespace prod; grant g: namespace dying does not exist",
		},
		"group": {spec: "groups: [{name: web}]", holds: "ClusterRole view in dev (Group web, grant g)", next: "01-20"},
		"membership ends first": {
			spec: `groups: [{name: web, expiresAt: "2030-01-15T00:00:00Z"}]`, holds: "ClusterRole view in dev (Group web, grant g)", next: "01-15",
		},
		"membership over":     {spec: `groups: [{name: web, expiresAt: "2030-01-09T00:00:00Z"}]`},
		"group being deleted": {spec: "groups: [{name: going}]", problems: "Group going does not exist"},
		"tenant's admin":      {home: "dev", spec: "isAdmin: true", problems: "isAdmin: cluster-wide access is refused outside the directory namespace people"},
		"tenant's group":      {home: "prod", spec: "groups: [{name: web}]", problems: "Group web does not exist"},
		"tenant reaches out": {
			home: "dev", spec: grant("clusterRole: view, namespaces: ['*', prod]"), holds: "ClusterRole view in dev (grant g)",
			problems: "grant g: matching any namespace but dev is refused outside the directory namespace people; " +
				"grant g: access to namespace prod is refused outside the directory namespace people",
		},
	} {
		t.Run(name, func(t *testing.T) {
			user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(c.home, "people")}, Spec: parse[adminv1.UserSpec](t, "{"+c.spec+"}")}
			r := policy(t).ResolveUser(user, now)
			var holds, problems []string
			for _, e := range r.Entitlements {
				holds = append(holds, e.Target.String()+" ("+e.Claim.Source()+")")
			}
			for _, problem := range r.Problems {
				problems = append(problems, problem.Message)
			}
			if slices.Sort(holds); strings.Join(holds, "; ") != c.holds {
				t.Errorf("holds %q, want %q", holds, c.holds)
			}
			if strings.Join(problems, "; ") != c.problems {
				t.Errorf("problems %q, want %q", problems, c.problems)
			}
			if next := r.Next.UTC().Format("01-02"); r.Next.IsZero() != (c.next == "") || (c.next != "" && next != c.next) {
				t.Errorf("next changes at %s, want %q", r.Next, c.next)
			}
		})
	}
}

func TestProblemsPastTheLimitAreOnlyCounted(t *testing.T) {
	grant := adminv1.Grant{Name: "g", ClusterRole: "view", Namespaces: slices.Repeat([]string{"nowhere"}, 64)}
	user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: "people"}, Spec: adminv1.UserSpec{Grants: slices.Repeat([]adminv1.Grant{grant}, 64)}}
	r := policy(t).ResolveUser(user, now)
	if want := []string{"grant g: namespace nowhere does not exist", "and 4095 more"}; len(r.Problems) != access.MaxProblems || !slices.Equal(r.Messages(1), want) {
		t.Errorf("%d problems are kept, and the messages are %q", len(r.Problems), r.Messages(1))
	}
}
