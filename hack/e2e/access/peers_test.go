// Package access tests grants on a real control plane, judged by what real tokens get.
package access

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const (
	dir       = harness.Directory
	ok        = http.StatusOK
	forbidden = http.StatusForbidden
	dead      = http.StatusUnauthorized
)

var (
	cluster       *harness.Cluster
	pods, secrets = harness.Pods, harness.Secrets
	grant         = harness.Grant
)

func TestMain(m *testing.M) { harness.Main(m, &cluster) }

func with(grants ...adminv1.Grant) adminv1.UserSpec { return adminv1.UserSpec{Grants: grants} }

func in(groups ...string) (spec adminv1.UserSpec) {
	for _, group := range groups {
		spec.Groups = append(spec.Groups, adminv1.Membership{Name: group})
	}
	return spec
}

func giving(grants ...adminv1.Grant) adminv1.GroupSpec { return adminv1.GroupSpec{Grants: grants} }

// never fails the test if the token gets anything but the statuses within half a second.
func never(t *testing.T, c *harness.Cluster, token, path string) {
	t.Helper()
	harness.Consistently(t, 500*time.Millisecond, c.Gets(t.Context(), token, path, forbidden, dead))
}

// pollWithoutPause checks that a token gets 200 until the returned function is called.
func pollWithoutPause(t *testing.T, token, path string) (stop func()) {
	t.Helper()
	cluster.WaitStatus(t, token, path, ok)
	done := make(chan struct{})
	var poller sync.WaitGroup
	poller.Go(func() {
		for {
			if err := cluster.Gets(t.Context(), token, path, ok)(); err != nil {
				t.Errorf("interrupted: %v", err)
				return
			}
			select {
			case <-done:
				return
			default:
			}
		}
	})
	stop = sync.OnceFunc(func() { close(done); poller.Wait() })
	t.Cleanup(stop)
	return stop
}

func bindingsIn(t *testing.T, c *harness.Cluster, namespace string) []rbacv1.RoleBinding {
	t.Helper()
	list, err := c.Kube.RbacV1().RoleBindings(namespace).List(t.Context(), metav1.ListOptions{})
	harness.Must(t, err)
	return list.Items
}

func waitSubjects(t *testing.T, c *harness.Cluster, namespace string, want int) {
	t.Helper()
	harness.Eventually(t, func() error {
		have := 0
		for _, binding := range bindingsIn(t, c, namespace) {
			if have += len(binding.Subjects); len(binding.Subjects) > 250 {
				t.Fatalf("%s has %d subjects", binding.Name, len(binding.Subjects))
			}
			if len(binding.Subjects) == 0 {
				return fmt.Errorf("%s is empty", binding.Name)
			}
		}
		if have != want {
			return fmt.Errorf("%d subjects in %s, want %d", have, namespace, want)
		}
		return nil
	})
}

func TestLaterNamespaces(t *testing.T) {
	t.Parallel()
	byLabel := adminv1.Grant{Name: "label", ClusterRole: "view", NamespaceSelector: &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{"team": "later"}}}
	cluster.CreateGroup(t, dir, "later", giving(grant("view", "later-named", "later-glob-*"), byLabel))
	token := cluster.Onboard(t, dir, "lena", in("later"))
	for name, labels := range map[string]map[string]string{"later-named": nil, "later-glob-1": nil, "labelled": {"team": "later"}} {
		cluster.WaitStatus(t, token, pods(cluster.Namespace(t, name, labels)), ok)
	}
	never(t, cluster, token, pods(cluster.Namespace(t, "later-other", map[string]string{"team": "other"})))
	cluster.Run(t, "label", "namespace", "labelled", "team-")
	cluster.WaitStatus(t, token, pods("labelled"), forbidden)
}

func TestPatternsSpareProtectedNamespaces(t *testing.T) {
	t.Parallel()
	cluster.Run(t, "create", "clusterrole", "pod-lister", "--verb=list", "--resource=pods")
	everyLabel := adminv1.Grant{Name: "label", ClusterRole: "pod-lister", NamespaceSelector: &adminv1.NamespaceSelector{
		MatchExpressions: []adminv1.LabelRequirement{{Key: "kubernetes.io/metadata.name", Operator: "In", Values: []adminv1.LabelValue{dir, "roster-system", "kube-system"}}},
	}}
	token := cluster.Onboard(t, dir, "wide", with(grant("pod-lister", "roster-*", "kube-*", "def*", "kube-public"), everyLabel))
	cluster.WaitStatus(t, token, pods("default"), ok)
	cluster.WaitStatus(t, token, pods("kube-public"), ok)
	for _, namespace := range []string{dir, adminv1.SystemNamespace, "kube-system"} {
		never(t, cluster, token, pods(namespace))
	}
}

func TestJoinersAndLeaversInterruptNobody(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "crowd", nil)
	cluster.CreateGroup(t, dir, "crowd", giving(grant("view", namespace)))
	// With a hundred there before her, the 200 who follow spill into a second binding.
	change := func(from, to int, do func(name string) error) {
		var group errgroup.Group
		group.SetLimit(4)
		for i := from; i < to; i++ {
			group.Go(func() error { return do(fmt.Sprint("crowd-", i)) })
		}
		harness.Must(t, group.Wait())
	}
	users := cluster.Roster.AdminV1().Users(dir)
	join := func(name string) error {
		_, err := users.Create(t.Context(), &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: in("crowd")}, metav1.CreateOptions{})
		return err
	}
	leave := func(name string) error {
		_, err := users.Patch(t.Context(), name, types.MergePatchType, []byte(`{"spec":{"groups":null}}`), metav1.PatchOptions{})
		return err
	}
	change(0, 100, join)
	stop := pollWithoutPause(t, cluster.Onboard(t, dir, "stayer", in("crowd")), pods(namespace))
	change(100, 300, join)
	waitSubjects(t, cluster, namespace, 301)
	cluster.Run(t, "wait", "-n", dir, "rgroup/crowd", "--for=jsonpath={.status.members}=301")
	change(0, 300, leave)
	waitSubjects(t, cluster, namespace, 1)
	stop()
	harness.Eventually(t, func() error {
		bound, unbound := harness.CountLog(cluster.Controller, "Subject bound", "view in crowd", "Group crowd, grant view"), harness.CountLog(cluster.Controller, "Subject unbound", "view in crowd")
		if bound != 301 || unbound != 300 {
			return fmt.Errorf("the audit log has %d bound and %d unbound", bound, unbound)
		}
		return nil
	})
}

func TestLeaveOneOfTwoTeams(t *testing.T) {
	t.Parallel()
	shared, own := cluster.Namespace(t, "teams-shared", nil), cluster.Namespace(t, "teams-own", nil)
	cluster.CreateGroup(t, dir, "left", giving(grant("view", shared, own)))
	cluster.CreateGroup(t, dir, "kept", giving(grant("view", shared)))
	token := cluster.Onboard(t, dir, "tom", in("left", "kept"))
	cluster.WaitStatus(t, token, pods(own), ok)
	stop := pollWithoutPause(t, token, pods(shared))
	cluster.PatchUser(t, dir, "tom", `{"spec":{"groups":[{"name":"kept"}]}}`)
	cluster.WaitStatus(t, token, pods(own), forbidden)
	cluster.WaitReady(t, dir, "tom")
	stop()
}

func TestEndsOnTime(t *testing.T) {
	t.Parallel()
	for _, what := range []string{"user", "membership", "grant", "group-grant"} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			name := cluster.Namespace(t, "until-"+what, nil)
			spec := in(name)
			if cluster.CreateGroup(t, dir, name, giving(grant("view", name))); what == "grant" {
				spec = with(grant("view", name))
			}
			token := cluster.Onboard(t, dir, name, spec)
			cluster.WaitStatus(t, token, pods(name), ok)

			kind, path := "ruser", map[string]string{"user": "", "membership": "/groups/0", "grant": "/grants/0", "group-grant": "/grants/0"}[what]
			if what == "group-grant" {
				kind = "rgroup"
			}
			end := time.Now().Add(4 * time.Second).Truncate(time.Second)
			cluster.Run(t, "patch", "-n", dir, kind, name, "--type=json", "-p", fmt.Sprintf(`[{"op":"add","path":"/spec%s/expiresAt","value":%q}]`, path, end.Format(time.RFC3339)))
			cluster.WaitStatus(t, token, pods(name), forbidden, dead)
			if time.Now().Before(end) {
				t.Error("access ended early")
			}
			harness.WaitLog(t, cluster.Controller, "Subject unbound", dir+"/"+name, "expired")
		})
	}
}

func TestRemoveTheLastRole(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "last", nil)
	token := cluster.Onboard(t, dir, "last", with(grant("edit", namespace)))
	cluster.WaitStatus(t, token, secrets(namespace), ok)
	cluster.PatchUser(t, dir, "last", `{"spec":{"grants":null}}`)
	cluster.WaitStatus(t, token, secrets(namespace), forbidden)
	waitSubjects(t, cluster, namespace, 0)
	never(t, cluster, token, harness.Nodes)
}

func TestDowngradeWithAMistake(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "downgrade", nil)
	token := cluster.Onboard(t, dir, "dora", with(grant("edit", namespace)))
	cluster.WaitStatus(t, token, secrets(namespace), ok)
	cluster.PatchUser(t, dir, "dora", `{"spec":{"grants":[{"name":"edit","clusterRole":"veiw","namespaces":["downgrade"]}]}}`)
	cluster.WaitStatus(t, token, secrets(namespace), forbidden)
	if have := cluster.WaitCondition(t, dir, "dora", adminv1.ConditionGrantsResolved, adminv1.ReasonRoleMissing).Message; have != "grant edit: ClusterRole veiw does not exist" {
		t.Errorf("the message is %q", have)
	}
}

func TestRoleBecomesClusterRole(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "switch", nil)
	cluster.Run(t, "create", "role", "x", "-n", namespace, "--verb=list", "--resource=secrets")
	cluster.Run(t, "create", "clusterrole", "x", "--verb=list", "--resource=pods")
	token := cluster.Onboard(t, dir, "xavier", with(adminv1.Grant{Name: "x", Role: "x", Namespaces: []string{namespace}}))
	cluster.WaitStatus(t, token, secrets(namespace), ok)
	cluster.PatchUser(t, dir, "xavier", `{"spec":{"grants":[{"name":"x","clusterRole":"x","namespaces":["switch"]}]}}`)
	cluster.WaitStatus(t, token, pods(namespace), ok)
	cluster.WaitStatus(t, token, secrets(namespace), forbidden)
	waitSubjects(t, cluster, namespace, 1)
}

func TestMissingThingsAreNamedThenBound(t *testing.T) {
	t.Parallel()
	there := cluster.Namespace(t, "there", nil)
	spec := with(grant("view", there, "not-yet"), adminv1.Grant{Name: "soon", Role: "soon", Namespaces: []string{there}})
	spec.Groups = in("unborn").Groups
	token := cluster.Onboard(t, dir, "mia", spec)
	cluster.WaitStatus(t, token, pods(there), ok)
	want := "grant view: namespace not-yet does not exist; grant soon: Role soon does not exist in namespace there; Group unborn does not exist"
	if have := cluster.WaitCondition(t, dir, "mia", adminv1.ConditionGrantsResolved, adminv1.ReasonNamespaceMissing).Message; have != want {
		t.Errorf("the message is %q", have)
	}

	cluster.WaitStatus(t, token, pods(cluster.Namespace(t, "not-yet", nil)), ok)
	cluster.Run(t, "create", "role", "soon", "-n", there, "--verb=list", "--resource=secrets")
	cluster.WaitStatus(t, token, secrets(there), ok)
	cluster.CreateGroup(t, dir, "unborn", giving(grant("node-lister", "unused"), adminv1.Grant{Name: "nodes", ClusterRole: "node-lister", ClusterWide: true}))
	cluster.Run(t, "wait", "-n", dir, "rgroup/unborn", "--for=condition=GrantsResolved=false")
	cluster.Run(t, "create", "clusterrole", "node-lister", "--verb=list", "--resource=nodes")
	cluster.WaitStatus(t, token, harness.Nodes, ok)
	cluster.Namespace(t, "unused", nil)
	cluster.WaitCondition(t, dir, "mia", adminv1.ConditionGrantsResolved, adminv1.ReasonResolved)
	cluster.Run(t, "wait", "-n", dir, "rgroup/unborn", "--for=condition=GrantsResolved")
}

func TestExistingServiceAccountIsUntouched(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "theirs", nil)
	cluster.Run(t, "create", "serviceaccount", "-n", dir, "theirs")
	before := cluster.Run(t, "get", "serviceaccount", "-n", dir, "theirs", "-o", "yaml")
	theirs := cluster.Mint(t, dir, "theirs")
	cluster.CreateUser(t, dir, "theirs", with(grant("view", namespace)))
	cluster.WaitCondition(t, dir, "theirs", adminv1.ConditionReady, adminv1.ReasonServiceAccountConflict)
	never(t, cluster, theirs, pods(namespace))
	if after := cluster.Run(t, "get", "serviceaccount", "-n", dir, "theirs", "-o", "yaml"); after != before {
		t.Errorf("the ServiceAccount became:\n%s", after)
	}
	cluster.Run(t, "delete", "serviceaccount", "-n", dir, "theirs", "--wait=false")
	neverUntilReady(t, cluster, theirs, "theirs", pods(namespace))
}

// neverUntilReady uses an old token, which keeps it in the server's cache, until its successor has access.
func neverUntilReady(t *testing.T, c *harness.Cluster, old, name, path string) {
	t.Helper()
	harness.Eventually(t, func() error {
		harness.Consistently(t, 200*time.Millisecond, c.Gets(t.Context(), old, path, forbidden, dead))
		successor, err := c.Token(t.Context(), dir, name)
		if err != nil {
			return err
		}
		return c.Gets(t.Context(), successor, path, ok)()
	})
	harness.Must(t, c.Gets(t.Context(), old, path, dead)())
}

func TestLeaversNameForANewHire(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "hire", nil)
	old := cluster.Onboard(t, dir, "sam", with(grant("view", namespace)))
	cluster.WaitStatus(t, old, pods(namespace), ok)
	cluster.DeleteUser(t, dir, "sam")
	cluster.CreateUser(t, dir, "sam", with(grant("edit", namespace)))
	cluster.WaitCondition(t, dir, "sam", adminv1.ConditionReady, adminv1.ReasonPending)
	neverUntilReady(t, cluster, old, "sam", secrets(namespace))
}

func TestHandEditsAreUndone(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "edited", nil)
	token := cluster.Onboard(t, dir, "eddie", with(grant("view", namespace)))
	for _, edit := range handEdits(namespace) {
		cluster.Run(t, edit...)
		waitRepaired(t, cluster, namespace, "eddie")
		cluster.WaitStatus(t, token, pods(namespace), ok)
	}

	cluster.Run(t, "patch", "rolebinding", "-n", namespace, viewBinding, "--type=merge", "-p", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	cluster.PatchUser(t, dir, "eddie", `{"spec":{"grants":null}}`)
	cluster.WaitStatus(t, token, pods(namespace), forbidden)
	waitSubjects(t, cluster, namespace, 0)
}

const viewBinding = "roster:clusterrole:view:0"

func handEdits(namespace string) [][]string {
	patch := func(body string) []string {
		return []string{"patch", "rolebinding", "-n", namespace, viewBinding, "--type=merge", "-p", body}
	}
	return [][]string{
		patch(`{"metadata":{"labels":null,"ownerReferences":null}}`),
		patch(`{"metadata":{"labels":null},"subjects":[{"kind":"User","name":"intruder"}]}`),
		{"create", "rolebinding", "-n", namespace, "roster:clusterrole:view:1", "--clusterrole=admin", "--user=intruder"},
		{"delete", "rolebinding", "-n", namespace, viewBinding, "--wait=false"},
	}
}

func waitRepaired(t *testing.T, c *harness.Cluster, namespace, user string) {
	t.Helper()
	harness.Eventually(t, func() error {
		bindings := bindingsIn(t, c, namespace)
		if len(bindings) != 1 || len(bindings[0].Subjects) != 1 || bindings[0].Subjects[0].Name != user ||
			bindings[0].Labels[adminv1.LabelNoBackup] != "true" || len(bindings[0].OwnerReferences) != 1 {
			return fmt.Errorf("the bindings are %+v", bindings)
		}
		return nil
	})
}

func TestExternalSubjects(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "external", nil)
	cluster.CreateGroup(t, dir, "external", adminv1.GroupSpec{
		Grants: []adminv1.Grant{grant("view", namespace)}, ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "oidc:web"}},
	})
	waitAnswer := func(want string) {
		harness.Eventually(t, func() error {
			if out, _ := cluster.Kubectl(t.Context(), "", "auth", "can-i", "list", "pods", "-n", namespace, "--as=ann", "--as-group=oidc:web"); strings.TrimSpace(out) != want {
				return fmt.Errorf("can-i says %q", out)
			}
			return nil
		})
	}
	waitAnswer("yes")
	// A finalizer keeps the Group, not its grants.
	cluster.Run(t, "patch", "rgroup", "-n", dir, "external", "--type=merge", "-p", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	cluster.Run(t, "delete", "rgroup", "-n", dir, "external", "--wait=false")
	waitAnswer("no")
}

func TestTenantIsConfined(t *testing.T) {
	t.Parallel()
	home, other := cluster.Namespace(t, "tenant-home", nil), cluster.Namespace(t, "tenant-other", nil)
	cluster.CreateGroup(t, dir, "tenant-bait", giving(grant("view", other)))
	cluster.CreateGroup(t, home, "local", giving(grant("admin", other)))
	spec := with(grant("view", home, other, "*"), adminv1.Grant{Name: "all", ClusterRole: "cluster-admin", ClusterWide: true})
	spec.IsAdmin, spec.Groups = true, in("tenant-bait", "local").Groups
	token := cluster.Onboard(t, home, "tess", spec)
	cluster.WaitStatus(t, token, pods(home), ok)
	for _, path := range []string{pods(other), secrets(home), harness.Nodes} {
		never(t, cluster, token, path)
	}
	cluster.WaitCondition(t, home, "tess", adminv1.ConditionGrantsResolved, adminv1.ReasonGrantRefused)
}
