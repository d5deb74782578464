package review

import (
	"fmt"
	"slices"
	"strings"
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
	return Reviewer{Objects: o, Directory: directory, Now: now, Soon: 24 * time.Hour, Idle: 90 * 24 * time.Hour}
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

func (o *Objects) addAccount(namespace, name string) rbacv1.Subject {
	o.ServiceAccounts = append(o.ServiceAccounts, corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})
	return rbacv1.Subject{Kind: "ServiceAccount", Namespace: namespace, Name: name}
}

// markStock labels the ClusterRoleBindings so far as the API server labels its own.
func (o *Objects) markStock() {
	for i := range o.ClusterRoleBindings {
		o.ClusterRoleBindings[i].Labels = map[string]string{"kubernetes.io/bootstrapping": "rbac-defaults"}
	}
}

func report(r Reviewer, scope Scope) []*Holder {
	holders, _ := r.Report(scope)
	return slices.Collect(holders)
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
	r.bind("a", "by-hand", "view", person("alice"), person("alice"), r.addAccount(directory, "workload"))

	expect(t, report(r, Scope{}),
		"alice edit [a b] Bound: Group web, grant dev",
		"alice edit [a] Bound: grant own",
		"alice view [a] Pending: grant new",
		"alice view [b] Stale: no grant, awaiting removal",
		"alice view [a] Unmanaged: not managed by Roster",
		"ServiceAccount:roster-users/gone edit [b] Stale: no grant, awaiting removal",
		"ServiceAccount:roster-users/workload view [a] Unmanaged: not managed by Roster")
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
	r.markStock()

	expect(t, report(r, Scope{}),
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
		if got := report(r, Scope{})[0].Flags; got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}

func TestBindingsThatGiveNothing(t *testing.T) {
	r := newReviewer()
	r.addUser(directory, "away", adminv1.UserSpec{IsActive: new(false)})
	r.ServiceAccounts = nil
	r.addUser(directory, "here", adminv1.UserSpec{})
	r.addUser(directory, "leaving", adminv1.UserSpec{IsActive: new(false)}) // The controller has yet to delete the account.
	r.bind("", "favour", "edit", person("away"), person("deleted"), person("leaving"))
	r.bind("", "typo", "eddit", person("here"))

	holders := report(r, Scope{})
	expect(t, holders,
		"away edit [] Dormant: not managed by Roster",
		"here eddit [] NoRole: not managed by Roster",
		"leaving edit [] Unmanaged: not managed by Roster",
		"ServiceAccount:roster-users/deleted edit [] Dormant: not managed by Roster")
	for _, holder := range holders {
		if (holder.Flags != Flags{}) != (holder.ID == "leaving") {
			t.Errorf("%s has the flags %+v", holder.ID, holder.Flags)
		}
	}
	expect(t, r.WhoCan(Question{Verb: "get", Resource: "pods"}), "leaving edit [] Unmanaged: not managed by Roster")
	if gone := r.Holder(Subject{Kind: KindRosterUser, Namespace: directory, Name: "deleted"}); gone.Status != StatusNoUser || len(gone.Access) != 1 {
		t.Errorf("the deleted User's name has %+v", gone)
	}
}

func TestAnAccountOnItsWayOutIsNotActive(t *testing.T) {
	r := newReviewer()
	r.addUser(directory, "alice", adminv1.UserSpec{})
	r.ServiceAccounts[0].DeletionTimestamp = in(-time.Second)
	if status := report(r, Scope{})[0].Status; status != string(account.NoAccount) {
		t.Errorf("the status is %s", status)
	}
}

func TestOnlyKubernetesItselfIsLeftOut(t *testing.T) {
	r := newReviewer()
	system := func(name string) rbacv1.Subject { return r.addAccount("kube-system", name) }
	r.bind("", "system:controller:job-controller", "edit", system("job-controller"), system("slipped-in"))
	r.bind("", "system:controller:ttl-controller", "view", system("ttl-controller"))
	r.bind("", "cluster-admin", "edit", group("system:masters"), group("system:friends"))
	r.markStock()
	r.bind("", "admin-user", "edit", system("admin-user"), system("ttl-controller"))
	r.bind("a", "jenkins", "edit", r.addAccount("ci", "jenkins"))

	holders, leftOut := r.Report(Scope{})
	var shown []string
	for holder := range holders {
		shown = append(shown, strings.TrimPrefix(holder.ID, "ServiceAccount:"))
	}
	want := [][]string{
		{"Group:system:friends", "ci/jenkins", "kube-system/admin-user", "kube-system/slipped-in", "kube-system/ttl-controller"},
		{"Group:system:masters", "ServiceAccount:kube-system/job-controller"},
	}
	if diff := cmp.Diff(want, [][]string{shown, leftOut}); diff != "" {
		t.Error(diff)
	}
}

func TestWhatAPatternPassesOver(t *testing.T) {
	r := newReviewer()
	r.addUser(directory, "alice", adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "all", ClusterRole: "edit", Namespaces: []string{"*"}}}})
	r.bind("", "flux", "edit", r.addAccount("b", "flux"))
	r.bind("a", "roster:clusterrole:edit:0", "edit", person("alice"))
	r.bind("b", "roster:clusterrole:edit:0", "edit", person("alice")) // An earlier release made it.

	alice := report(r, Scope{})[0]
	expect(t, []*Holder{alice}, "alice edit [a] Bound: grant all", "alice edit [b] Stale: passed over by grant all, awaiting removal")
	if !alice.Administrator || alice.Access[0].Pattern != "*" || len(*alice.Access[1].Path) != 2 {
		t.Errorf("alice is %+v", alice)
	}
	if got, want := fmt.Sprint(alice.PassedOver), "[ClusterRole edit in b: it would make an administrator ClusterRole edit in roster-users: protected]"; got != want {
		t.Errorf("passed over %s, want %s", got, want)
	}
}

func TestInKeepsWhatAppliesThere(t *testing.T) {
	r := newReviewer()
	r.addUser(directory, "both", adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "g", ClusterRole: "edit", Namespaces: []string{"a", "b"}}}})
	r.addUser(directory, "other", adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "g", ClusterRole: "edit", Namespaces: []string{"b"}}}})
	r.bind("", "wide", "view", group("auditors"))
	holders := report(r, Scope{In: "a"})
	if expect(t, holders, "both edit [a] Pending: grant g", "Group:auditors view [] Unmanaged: not managed by Roster"); len(holders) != 2 {
		t.Errorf("%d subjects are listed", len(holders))
	}
}

func TestAllows(t *testing.T) {
	one := rule("", []string{"secrets"}, "get")
	one.ResourceNames = []string{"db"}
	for _, c := range []struct {
		rules []rbacv1.PolicyRule
		want  string
	}{
		{nil, ""},
		{baseline, "read"},
		{[]rbacv1.PolicyRule{rule(adminv1.GroupName, []string{"groups"}, "get", adminv1.VerbRequest)}, "read,request"},
		{[]rbacv1.PolicyRule{rule(adminv1.GroupName, []string{"groups"}, "get", adminv1.VerbApprove)}, "read,request"},
		{[]rbacv1.PolicyRule{one}, "read,secrets"},
		{[]rbacv1.PolicyRule{rule("", []string{"secrets"}, "delete")}, "write"},
		{[]rbacv1.PolicyRule{rule("", []string{"pods/exec"}, "get")}, "read,write"},
		{[]rbacv1.PolicyRule{rule("apps", []string{"*"}, "*")}, "read,write"},
		{[]rbacv1.PolicyRule{rule("*", []string{"*"}, "*")}, "read,write,secrets"},
	} {
		if got := allowsOf(c.rules).Words(); got != c.want {
			t.Errorf("%v allows %q, want %q", c.rules, got, c.want)
		}
	}
}

func TestUseThatCannotBeSeenIsUnknown(t *testing.T) {
	const day = 24 * time.Hour
	r := newReviewer()
	for name, status := range map[string]*adminv1.SignInStatus{
		"daily":  {Password: true, Code: true, LastSignInAt: in(-day)},
		"lapsed": {Password: true, LastSignInAt: in(-200 * day)},
		"static": {LongLived: []adminv1.LongLivedCredential{{Kind: "kubeconfig", ExpiresAt: in(30 * day)}}},
	} {
		r.addUser(directory, name, adminv1.UserSpec{})
		r.Users[len(r.Users)-1].Status.SignIn = status
	}
	var got []SignIn
	for _, holder := range report(r, Scope{}) {
		got = append(got, *holder.SignIn)
	}
	if diff := cmp.Diff([]SignIn{
		{Ways: []string{"password and code"}, SecondFactor: "yes", LastSignIn: now.Add(-day), LastSeen: "yesterday", Use: "used"},
		{Ways: []string{"password"}, SecondFactor: "no", LastSignIn: now.Add(-200 * day), LastSeen: "200 days ago", Use: "idle"},
		{LastSeen: "unknown", Use: "unknown", LongLived: []string{"kubeconfig until 2027-01-31"}},
	}, got); diff != "" {
		t.Error(diff)
	}
}
