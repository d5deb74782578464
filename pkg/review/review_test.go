package review

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
)

const directory = adminv1.DefaultDirectory

var now = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func newReviewer() Reviewer {
	o := &Objects{}
	for _, name := range []string{"a", "b", directory} {
		o.Namespaces = append(o.Namespaces, corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	for name, rules := range map[string][]rbacv1.PolicyRule{
		"view": {rule("", []string{"pods"}, "get")}, "edit": {rule("", []string{"pods", "secrets"}, "*")}, "discovery": baseline,
	} {
		o.ClusterRoles = append(o.ClusterRoles, rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules})
	}
	return Reviewer{Objects: o, Directory: directory, Now: now, Soon: 24 * time.Hour}
}

func (o *Objects) addUser(namespace, name string, spec adminv1.UserSpec) {
	user := adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(name)}, Spec: spec}
	o.Users, o.ServiceAccounts = append(o.Users, user), append(o.ServiceAccounts, *account.New(&user))
}

func (o *Objects) bind(namespace, name, role string, subjects ...rbacv1.Subject) {
	meta, ref := metav1.ObjectMeta{Namespace: namespace, Name: name}, rbacv1.RoleRef{Kind: "ClusterRole", Name: role}
	if namespace == "" {
		o.ClusterRoleBindings = append(o.ClusterRoleBindings, rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects})
	} else {
		o.RoleBindings = append(o.RoleBindings, rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects})
	}
}

func person(name string) rbacv1.Subject {
	return rbacv1.Subject{Kind: "ServiceAccount", Namespace: directory, Name: name}
}

func group(name string) rbacv1.Subject { return rbacv1.Subject{Kind: "Group", Name: name} }

func in(length time.Duration) *metav1.Time { return &metav1.Time{Time: now.Add(length)} }

func expect(t *testing.T, holders []*Holder, want ...string) {
	t.Helper()
	var got []string
	for _, holder := range holders {
		for _, row := range holder.Rows() {
			got = append(got, fmt.Sprintf("%s %s %v %s: %s", holder.ID, row.Role, row.Namespaces, row.State, row.Why))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestGrantsMeetBindings(t *testing.T) {
	r := newReviewer()
	r.Groups = []adminv1.Group{{
		ObjectMeta: metav1.ObjectMeta{Namespace: directory, Name: "web"},
		Spec:       adminv1.GroupSpec{Grants: []adminv1.Grant{{Name: "dev", ClusterRole: "edit", Namespaces: []string{"*"}}}},
	}}
	r.addUser(directory, "alice", adminv1.UserSpec{Groups: []adminv1.Membership{{Name: "web"}}, Grants: []adminv1.Grant{
		{Name: "own", ClusterRole: "edit", Namespaces: []string{"a"}},
		{Name: "new", ClusterRole: "view", Namespaces: []string{"a"}},
		{Name: "over", ClusterRole: "view", Namespaces: []string{"b"}, ExpiresAt: in(-time.Hour)},
	}})
	r.bind("a", "roster:clusterrole:edit:0", "edit", person("alice"))
	r.bind("b", "roster:clusterrole:edit:1", "edit", person("alice"), person("gone"))
	r.bind("b", "roster:clusterrole:view:0", "view", person("alice"))
	r.bind("a", "by-hand", "view", person("alice"), person("alice"), person("workload"))

	expect(t, r.Report(false),
		"alice edit [a b] Bound: Group web, grant dev",
		"alice edit [a] Bound: grant own",
		"alice view [a] Pending: grant new",
		"alice view [b] Stale: no grant, awaiting removal",
		"alice view [a] Unmanaged: not managed by Roster",
		"ServiceAccount:roster-users/gone edit [b] Stale: no grant, awaiting removal")
	expect(t, r.WhoCan(Question{Verb: "get", Resource: "pods", Namespace: "a"}),
		"alice edit [a] Bound: Group web, grant dev",
		"alice edit [a] Bound: grant own",
		"alice view [a] Unmanaged: not managed by Roster",
		"ServiceAccount:roster-users/workload view [a] Unmanaged: not managed by Roster")
}

func TestReportHidesOnlyWhatIsHarmless(t *testing.T) {
	r := newReviewer()
	r.addUser(directory, "alice", adminv1.UserSpec{})
	r.addUser("a", "bot", adminv1.UserSpec{})
	r.bind("", "system:discovery", "discovery", group("system:authenticated"))
	r.bind("", "system:basic-user", "view", group("system:serviceaccounts:a"), group("system:unauthenticated"), group("system:nodes"))

	expect(t, r.Report(false),
		"a/bot view [] Unmanaged: not managed by Roster, through system:serviceaccounts:a",
		"Group:system:serviceaccounts:a view [] Unmanaged: not managed by Roster",
		"Group:system:unauthenticated view [] Unmanaged: not managed by Roster")
}

func TestFlags(t *testing.T) {
	for name, c := range map[string]struct {
		grant   adminv1.Grant
		userEnd *metav1.Time
		want    Flags
	}{
		"edit cluster-wide":     {adminv1.Grant{ClusterRole: "edit", ClusterWide: true}, nil, Flags{Administrator: true, NeverEnds: true}},
		"edit in the directory": {adminv1.Grant{ClusterRole: "edit", Namespaces: []string{directory}}, in(48 * time.Hour), Flags{Administrator: true}},
		"edit by glob":          {adminv1.Grant{ClusterRole: "edit", Namespaces: []string{"*"}, ExpiresAt: in(time.Hour)}, nil, Flags{EndsSoon: true}},
		"the User ends first":   {adminv1.Grant{ClusterRole: "view", ClusterWide: true, ExpiresAt: in(48 * time.Hour)}, in(time.Hour), Flags{EndsSoon: true}},
	} {
		r := newReviewer()
		r.addUser(directory, "alice", adminv1.UserSpec{Grants: []adminv1.Grant{c.grant}, ExpiresAt: c.userEnd})
		if got := r.Report(false)[0].Flags; got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}

func TestMakesAdministratorSeesThroughResourceNames(t *testing.T) {
	named := func(resource, verb, name string) []rbacv1.PolicyRule {
		limited := rule("", []string{resource}, verb)
		limited.ResourceNames = []string{name}
		return []rbacv1.PolicyRule{limited}
	}
	if !MakesAdministrator(named("groups", "impersonate", "system:masters"), "", directory) {
		t.Error("impersonating system:masters is not flagged")
	}
	if MakesAdministrator(named("secrets", "get", "ci-kubeconfig"), directory, directory) {
		t.Error("reading one Secret is flagged")
	}
}

func TestMakesAdministratorDependsOnThePlace(t *testing.T) {
	const certificates = "certificates.k8s.io"
	signer := func(name string) rbacv1.PolicyRule {
		approve := rule(certificates, []string{"signers"}, "approve")
		approve.ResourceNames = []string{name}
		return approve
	}
	clusterWide, withPods := []string{""}, []string{"", adminv1.SystemNamespace, "kube-system"}
	for _, c := range []struct {
		rule rbacv1.PolicyRule
		want []string
	}{
		{rule("", []string{"nodes/proxy"}, "get"), clusterWide},
		{rule("", []string{"nodes", "nodes/metrics"}, "get"), nil},
		{rule(certificates, []string{"certificatesigningrequests/approval"}, "update"), clusterWide},
		{rule(certificates, []string{"certificatesigningrequests"}, "create", "get"), nil},
		{signer("kubernetes.io/kube-apiserver-client"), clusterWide},
		{signer("kubernetes.io/*"), clusterWide},
		{signer("example.com/mesh"), nil},
		{rule("", []string{"pods"}, "patch"), withPods},
		{rule("", []string{"pods"}, "update"), withPods},
		{rule("", []string{"pods/ephemeralcontainers"}, "patch"), withPods},
		{rule("", []string{"pods/exec"}, "get"), withPods},
		{rule("", []string{"replicationcontrollers"}, "update"), withPods},
		{rule("apps", []string{"daemonsets"}, "patch"), withPods},
		{rule("batch", []string{"cronjobs"}, "patch"), withPods},
		{rule("", []string{"configmaps"}, "patch"), []string{"", adminv1.SystemNamespace, directory}},
		{rule("", []string{"serviceaccounts"}, "create"), []string{"", directory}},
		{rule(rbacv1.GroupName, []string{"rolebindings"}, "create"), []string{"", directory}},
		{rule("admissionregistration.k8s.io", []string{"validatingadmissionpolicybindings"}, "delete"), clusterWide},
		{rule("apiextensions.k8s.io", []string{"customresourcedefinitions"}, "patch"), clusterWide},
		{rule("", []string{"configmaps", "serviceaccounts"}, "get", "list"), nil},
		{rule("", []string{"pods", "pods/log"}, "get", "list", "delete"), nil},
	} {
		var got []string
		for _, namespace := range []string{"", adminv1.SystemNamespace, "kube-system", directory, "a"} {
			if MakesAdministrator([]rbacv1.PolicyRule{c.rule}, namespace, directory) {
				got = append(got, namespace)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("where %v is flagged (-want +got):\n%s", &c.rule, diff)
		}
	}
}
