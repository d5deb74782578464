package access_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// rule takes lists with spaces between their entries.
func rule(verbs, group, resources string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources), ResourceNames: names}
}

type cluster struct{ access.RBAC }

func newCluster() *cluster {
	c := &cluster{}
	edit := []rbacv1.PolicyRule{rule("*", "", "pods secrets configmaps"), rule("create", "", "serviceaccounts/token")}
	c.role("", "cluster-admin", rule("*", "*", "*"))
	c.role("", "view", rule("get list watch", "", "pods pods/log configmaps serviceaccounts"))
	c.role("", "edit", edit...)
	c.role("", "admin", append(edit, rule("create", rbacv1.GroupName, "roles rolebindings"))...)
	return c
}

func (c *cluster) role(namespace, name string, rules ...rbacv1.PolicyRule) {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
	if namespace == "" {
		c.ClusterRoles = append(c.ClusterRoles, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules})
	} else {
		c.Roles = append(c.Roles, &rbacv1.Role{ObjectMeta: meta, Rules: rules})
	}
}

// bind takes a subject as "namespace/account", "User:name" or "Group:name".
func (c *cluster) bind(name string, target access.Target, subject string) {
	to := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind}
	if strings.Contains(subject, "/") {
		to.Namespace, to.Name, _ = strings.Cut(subject, "/")
	} else {
		to.Kind, to.Name, _ = strings.Cut(subject, ":")
	}
	meta, ref := metav1.ObjectMeta{Namespace: target.Namespace, Name: name}, rbacv1.RoleRef{Kind: target.Kind, Name: target.Role}
	if target.Namespace == "" {
		c.ClusterRoleBindings = append(c.ClusterRoleBindings, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: []rbacv1.Subject{to}})
	} else {
		c.RoleBindings = append(c.RoleBindings, &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: []rbacv1.Subject{to}})
	}
}

func in(namespace, clusterRole string) access.Target {
	return access.Target{Namespace: namespace, Kind: access.KindClusterRole, Role: clusterRole}
}

// busyCluster has what real clusters have.
func busyCluster() *cluster {
	c := newCluster()
	c.bind("cluster-reconciler", in("", "cluster-admin"), "flux-system/kustomize-controller")
	c.bind("argocd", in("", "cluster-admin"), "User:system:serviceaccount:argocd:controller")
	c.role("", "ingress", rule("list watch", "", "secrets"))
	c.bind("ingress", in("", "ingress"), "ingress/nginx")
	c.role("", "injector", rule("patch", "admissionregistration.k8s.io", "mutatingwebhookconfigurations", "sidecars"))
	c.bind("injector", in("", "injector"), "Group:system:serviceaccounts:mesh")
	c.bind("jenkins", in("flux-system", "edit"), "ci/jenkins")
	c.bind("runner", in("ci", "edit"), "build/runner")

	// None of these singles out a namespace.
	c.bind("metrics", in("", "view"), "monitoring/scraper")
	c.bind("everyone", in("", "cluster-admin"), "Group:system:serviceaccounts")
	c.bind("signed-in", in("flux-system", "edit"), "Group:system:authenticated")
	c.bind("owner", in("tenant", "cluster-admin"), "tenant/owner")
	c.bind("dangling", in("", "no-such-role"), "old/app")
	c.bind("ping", in("ping", "edit"), "pong/app")
	c.bind("pong", in("pong", "edit"), "ping/app")
	c.bind("ops", in("", "cluster-admin"), "Group:ops")
	return c
}

func TestWhereARoleMakesAnAdministrator(t *testing.T) {
	places := map[string][]string{}
	for target := range access.NewAdministrators("people", busyCluster().RBAC).Namespaced() {
		places[target.Role] = append(places[target.Role], target.Namespace)
		slices.Sort(places[target.Role])
	}
	homes := strings.Fields("argocd build ci flux-system ingress kube-system mesh people roster-system")
	if diff := cmp.Diff(map[string][]string{"cluster-admin": homes, "admin": homes, "edit": homes, "ingress": homes}, places); diff != "" {
		t.Error(diff)
	}
}

func TestThePathIsTheShortestInAnyOrder(t *testing.T) {
	c := busyCluster()
	c.bind("another", in("", "ingress"), "flux-system/a-reader")
	c.bind("detour", in("build", "edit"), "ci/a-detour")
	want := access.Path{
		"ClusterRole edit in build can mint tokens, and so act as ServiceAccount build/runner",
		"binding runner gives it ClusterRole edit in ci, which can mint tokens, and so act as ServiceAccount ci/jenkins",
		"binding jenkins gives it ClusterRole edit in flux-system, which can mint tokens, and so act as ServiceAccount flux-system/kustomize-controller",
		"binding cluster-reconciler gives it ClusterRole cluster-admin cluster-wide, which can do everything",
	}
	for range 2 {
		if diff := cmp.Diff(want, access.NewAdministrators("people", c.RBAC).Path(in("build", "edit"))); diff != "" {
			t.Error(diff)
		}
		slices.Reverse(c.RoleBindings)
		slices.Reverse(c.ClusterRoleBindings)
	}
}

func TestWhereEachPermissionCounts(t *testing.T) {
	const (
		certificates, admission = "certificates.k8s.io", "admissionregistration.k8s.io"
		withPods                = "* roster-system kube-system flux-system"
		everywhere              = withPods + " people"
	)
	for _, c := range []struct {
		rule rbacv1.PolicyRule
		want string
	}{
		{rule("get", "", "nodes/proxy"), "*"},
		{rule("get", "", "nodes nodes/metrics"), ""},
		{rule("update", certificates, "certificatesigningrequests/approval"), "*"},
		{rule("create get", certificates, "certificatesigningrequests"), ""},
		{rule("approve", certificates, "signers", "kubernetes.io/kube-apiserver-client"), "*"},
		{rule("approve", certificates, "signers", "kubernetes.io/*"), "*"},
		{rule("approve", certificates, "signers", "example.com/mesh"), ""},
		{rule("patch", "", "pods"), withPods},
		{rule("update", "", "pods"), withPods},
		{rule("patch", "", "pods/ephemeralcontainers"), withPods},
		{rule("get", "", "pods/exec"), withPods},
		{rule("create", "*", "*/exec"), withPods},
		{rule("update", "", "replicationcontrollers"), withPods},
		{rule("patch", "apps", "daemonsets"), withPods},
		{rule("patch", "apps", "deployments", "web"), "roster-system kube-system flux-system"},
		{rule("patch", "apps", "deployments/scale */scale"), ""},
		{rule("patch", "batch", "cronjobs"), withPods},
		{rule("patch", "", "configmaps"), "* roster-system people"},
		{rule("create", "", "serviceaccounts"), "* people"},
		{rule("create", rbacv1.GroupName, "rolebindings"), "* people"},
		{rule("delete", admission, "validatingadmissionpolicybindings"), "*"},
		{rule("delete", admission, "validatingadmissionpolicybindings", "other"), ""},
		{rule("create", admission, "mutatingwebhookconfigurations"), "*"},
		{rule("update", admission, "mutatingwebhookconfigurations", "one"), "*"},
		{rule("get list", admission, "*"), ""},
		{rule("patch", "apiextensions.k8s.io", "customresourcedefinitions"), "*"},
		{rule("get list", "", "configmaps serviceaccounts"), ""},
		{rule("get list delete", "", "pods pods/log"), ""},
		{rule("list", "", "secrets"), everywhere},
		{rule("list", "", "secrets", ""), everywhere}, // A list has the empty name.
		{rule("get", "", "secrets", "ci-kubeconfig"), ""},
		{rule("impersonate", "", "groups", "system:masters"), "*"},
		{rule("impersonate", "", "groups", "ops"), "*"},
		{rule("impersonate", "", "groups", "interns"), ""},
		{rule("impersonate", "", "users", "ops"), ""},
		{rule("impersonate", "", "serviceaccounts", "kustomize-controller"), "* flux-system"},
		{rule("create", "", "serviceaccounts/token", "kustomize-controller"), "* flux-system"},
		{rule("create", "", "serviceaccounts/token", "notifier"), ""},
		{rule("bind", rbacv1.GroupName, "clusterroles", "edit"), everywhere},
		{rule("bind", rbacv1.GroupName, "clusterroles", "view", "tried"), ""},
	} {
		cluster := newCluster()
		cluster.bind("flux", in("", "cluster-admin"), "flux-system/kustomize-controller")
		cluster.bind("ops", in("", "cluster-admin"), "Group:ops")
		cluster.role("", "tried", c.rule)
		administrators := access.NewAdministrators("people", cluster.RBAC)
		var got []string
		for _, place := range strings.Fields(everywhere + " web") {
			target := in(strings.Trim(place, "*"), "tried")
			if administrators.Makes(target) != (administrators.Path(target) != nil) {
				t.Errorf("%v in %s: Makes and Path disagree", &c.rule, place)
			}
			if administrators.Makes(target) {
				got = append(got, place)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%v counts in %q, want %q", &c.rule, got, c.want)
		}
	}
}

func TestOnlyAReviewFollowsRostersOwnBindings(t *testing.T) {
	c := busyCluster()
	c.role("people", "mint-root", rule("create", "", "serviceaccounts/token", "root"))
	c.role("people", "read-root", rule("get", "", "secrets", "root-config"))
	mint, read := access.Target{Namespace: "people", Kind: access.KindRole, Role: "mint-root"}, access.Target{Namespace: "people", Kind: access.KindRole, Role: "read-root"}
	c.bind("mint", mint, "tools/minter")
	without := access.NewAdministrators("people", c.RBAC).Namespaced()

	c.bind("roster:clusterrole:cluster-admin:0", in("", "cluster-admin"), "people/root")
	if with := access.NewAdministrators("people", c.RBAC).Namespaced(); !with.Equal(without) {
		t.Errorf("Roster's binding changes the answer for %v", with.SymmetricDifference(without))
	}
	root := adminv1.User{ObjectMeta: metav1.ObjectMeta{Namespace: "people", Name: "root"}}
	root.Spec.KubeconfigSecret = &adminv1.KubeconfigSecret{Name: "root-config"}
	if more := access.AllAdministrators("people", c.RBAC, []*adminv1.User{&root}).Namespaced().Difference(without); !more.HasAll(mint, read, in("tools", "edit")) {
		t.Errorf("a review finds only %v more", more)
	}
}

func TestAPatternPassesOverWhatMakesAnAdministrator(t *testing.T) {
	var namespaces []corev1.Namespace
	for _, name := range strings.Fields("flux-system kube-system monitoring openshift-dns people tenant") {
		namespaces = append(namespaces, corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"any": "yes"}}})
	}
	const always = "kube-system openshift-dns people"
	for _, c := range []struct {
		grant                  string
		list                   []string
		gives, protected, over string
	}{
		{"clusterRole: view, namespaces: ['*']", nil, "flux-system monitoring tenant", always, ""},
		{"clusterRole: edit, namespaces: ['*']", nil, "monitoring tenant", always, "flux-system"},
		{"clusterRole: edit, namespaceSelector: {matchLabels: {any: 'yes'}}", nil, "monitoring tenant", always, "flux-system"},
		{"clusterRole: edit, namespaces: ['*', flux-system, people]", nil, "flux-system monitoring people tenant", "kube-system openshift-dns", ""},
		{"clusterRole: view, namespaces: ['*']", []string{"mon*", "tenant"}, "flux-system kube-system openshift-dns", "monitoring people tenant", ""},
		{"clusterRole: edit, namespaces: ['*']", []string{}, "monitoring openshift-dns tenant", "people", "flux-system kube-system"},
		{"clusterRole: missing, namespaces: ['*']", nil, "", "", ""},
	} {
		roles := parse[[]rbacv1.ClusterRole](t, `[{metadata: {name: view}}, {metadata: {name: edit}}]`)
		policy := access.Policy{
			Directory: "people", Cluster: access.NewSnapshot(nil, namespaces, nil, roles),
			ProtectedNamespaces: c.list, Administrators: access.NewAdministrators("people", busyCluster().RBAC),
		}
		claim := access.Claim{Home: "people", Grant: new(parse[adminv1.Grant](t, "{"+c.grant+"}"))}
		gives := sets.New[string]()
		for _, target := range policy.Targets(claim) {
			gives.Insert(target.Namespace)
		}
		var protected, over []string
		for _, passed := range policy.PassedOver(claim) {
			if passed.Path == nil {
				protected = append(protected, passed.Target.Namespace)
			} else {
				over = append(over, passed.Target.Namespace)
			}
		}
		got := []string{strings.Join(sets.List(gives), " "), strings.Join(protected, " "), strings.Join(over, " ")}
		if diff := cmp.Diff([]string{c.gives, c.protected, c.over}, got); diff != "" {
			t.Errorf("%s with the list %q: %s", c.grant, c.list, diff)
		}
	}
}

// BenchmarkAdministrators is what the controller does on a change to a role or to another's binding.
func BenchmarkAdministrators(b *testing.B) {
	c := busyCluster()
	for i := range 500 {
		rules := slices.Repeat([]rbacv1.PolicyRule{rule("get list watch update", "example.com", "widgets gadgets widgets/status")}, 9)
		if i%5 == 0 {
			rules = append(rules, rule("get list", "", "secrets"))
		}
		c.role("", fmt.Sprint("role-", i), rules...)
	}
	for i := range 5000 {
		namespace := fmt.Sprint("team-", i%500)
		target := in(namespace, fmt.Sprint("role-", i/10))
		if i%50 == 0 {
			target.Namespace = ""
		}
		c.bind(fmt.Sprint("binding-", i), target, fmt.Sprint(namespace, "/app-", i))
	}
	for b.Loop() {
		if !access.NewAdministrators("people", c.RBAC).Namespaced().Has(in("team-50", "edit")) {
			b.Fatal("team-50 has an administrator")
		}
	}
}
