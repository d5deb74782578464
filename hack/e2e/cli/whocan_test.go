package cli

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

var seed = flag.Uint64("seed", 0, "repeat a run of TestWhoCanAgreesWithSubjectAccessReview")

// principal is someone as the API server sees them, and the ids under which who-can may list them.
type principal struct {
	user        string
	groups, ids []string
}

func newPrincipal(user, id string, groups ...string) principal {
	p := principal{user, groups, []string{id}}
	for _, group := range groups {
		p.ids = append(p.ids, "Group:"+group)
	}
	return p
}

func accountPrincipal(namespace, name string) principal {
	return newPrincipal("system:serviceaccount:"+namespace+":"+name, "ServiceAccount:"+namespace+"/"+name,
		"system:serviceaccounts", "system:serviceaccounts:"+namespace, "system:authenticated")
}

// world is a random set of roles, bindings and Users.
type world struct {
	plugin
	*rand.Rand
	principals []principal
}

var (
	worldNamespaces = []string{"dice-a", "dice-b"}
	worldVerbs      = []string{"get", "list", "delete"}
	worldLabel      = map[string]string{"dice": "true"}
)

func pick[T any](w *world, from ...T) T { return from[w.IntN(len(from))] }

func some[T any](w *world, from ...T) []T {
	return []T{pick(w, from...), pick(w, from...)}[:1+w.IntN(2)]
}

func (w *world) rules(urls bool) []rbacv1.PolicyRule {
	rules := make([]rbacv1.PolicyRule, 1+w.IntN(2))
	for i := range rules {
		rules[i].Verbs = some(w, append(worldVerbs, "*")...)
		if urls && w.IntN(5) == 0 {
			rules[i].NonResourceURLs = some(w, "/dice", "/dice/*", "/dice/one", "*")
			continue
		}
		rules[i].APIGroups = some(w, "", "", "apps", "*")
		rules[i].Resources = some(w, "pods", "pods/log", "pods/*", "secrets", "deployments", "deployments/scale", "*/scale", "*/status", "nodes", "*")
		if w.IntN(3) == 0 {
			rules[i].ResourceNames = some(w, "one", "two", "*", "")
		}
	}
	return rules
}

func (w *world) subject(namespaced bool) rbacv1.Subject {
	person := fmt.Sprint("dice-", w.IntN(4))
	subject := pick(w,
		rbacv1.Subject{Kind: "ServiceAccount", Namespace: directory, Name: person},
		rbacv1.Subject{Kind: "User", Name: "system:serviceaccount:" + directory + ":" + person},
		rbacv1.Subject{Kind: "ServiceAccount", Namespace: pick(w, worldNamespaces...), Name: "bot"},
		rbacv1.Subject{Kind: "User", Name: pick(w, "dice-0", "outsider")},
		rbacv1.Subject{Kind: "Group", Name: pick(w, "oidc:dice", "dice-1")},
		rbacv1.Subject{Kind: "Group", Name: pick(w, "system:serviceaccounts", "system:serviceaccounts:"+directory, "system:serviceaccounts:dice-a", "system:authenticated")},
	)
	if namespaced && subject.Name == "bot" && w.IntN(2) == 0 {
		subject.Namespace = ""
	}
	return subject
}

func (w *world) build() {
	ctx, rbac, options := w.Context(), w.Kube.RbacV1(), metav1.CreateOptions{}
	must := func(_ any, err error) { harness.Must(w, err) }
	meta := func(i int) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: fmt.Sprint("dice-", i), Labels: worldLabel}
	}
	clusterRole := func() string { return fmt.Sprint("dice-", w.IntN(10)) } // The last does not exist.

	for i := range 9 {
		role := &rbacv1.ClusterRole{ObjectMeta: meta(i)}
		if part := map[string]string{"dice": "true", "part": fmt.Sprint(i % 3)}; i < 7 {
			role.Labels, role.Rules = part, w.rules(true)
		} else {
			role.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: part}}}
		}
		must(rbac.ClusterRoles().Create(ctx, role, options))
	}
	for i := range 4 {
		must(rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta(i), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: clusterRole()}, Subjects: []rbacv1.Subject{w.subject(false)},
		}, options))
	}
	// The bindings reach every ServiceAccount, so they must be gone before other tests start.
	w.Cleanup(func() {
		harness.Must(w, rbac.ClusterRoleBindings().DeleteCollection(context.WithoutCancel(ctx), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "dice"}))
		for _, namespace := range worldNamespaces {
			harness.Must(w, rbac.RoleBindings(namespace).DeleteCollection(context.WithoutCancel(ctx), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "dice"}))
		}
	})
	for _, namespace := range worldNamespaces {
		w.Namespace(w, namespace, nil)
		for i := range 8 {
			must(rbac.Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: meta(i), Rules: w.rules(false)}, options))
			must(rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
				ObjectMeta: meta(i), RoleRef: rbacv1.RoleRef{Kind: pick(w, "Role", "ClusterRole"), Name: clusterRole()},
				Subjects: some(w, w.subject(true), w.subject(true)),
			}, options))
		}
	}
	w.addPeople(clusterRole)
	harness.Eventually(w, func() error {
		for _, name := range []string{"dice-7", "dice-8"} {
			if role, err := rbac.ClusterRoles().Get(ctx, name, metav1.GetOptions{}); err != nil || len(role.Rules) == 0 {
				return cmp.Or(err, fmt.Errorf("%s is not aggregated yet", name))
			}
		}
		return nil
	})
}

func (w *world) addPeople(clusterRole func() string) {
	grants := func() []adminv1.Grant {
		return some(w,
			adminv1.Grant{Name: "g", ClusterRole: clusterRole(), Namespaces: []string{pick(w, "dice-a", "dice-*")}},
			adminv1.Grant{Name: "g", Role: clusterRole(), Namespaces: []string{"dice-b"}},
			adminv1.Grant{Name: "g", ClusterRole: clusterRole(), ClusterWide: true})[:1]
	}
	w.CreateGroup(w, directory, "dice", adminv1.GroupSpec{Grants: grants(), ExternalSubjects: []adminv1.ExternalSubject{{Kind: "Group", Name: "oidc:dice"}}})
	// A Roster User must be listed under its own id, even for what it holds through a group.
	person := func(namespace, name, id string, spec adminv1.UserSpec) {
		w.CreateUser(w, namespace, name, spec)
		w.WaitReady(w, namespace, name)
		p := accountPrincipal(namespace, name)
		p.ids = []string{id}
		w.principals = append(w.principals, p)
	}
	for i := range 4 {
		name := fmt.Sprint("dice-", i)
		person(directory, name, name, adminv1.UserSpec{Grants: grants(), Groups: []adminv1.Membership{{Name: "dice"}}[:i%2]})
	}
	person("dice-a", "bot", "dice-a/bot", adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant(clusterRole(), "dice-a")}})
	w.principals = append(w.principals, accountPrincipal("dice-b", "bot"),
		newPrincipal("dice-0", "User:dice-0", "system:authenticated"),
		newPrincipal("outsider", "User:outsider", "oidc:dice", "system:authenticated"),
		newPrincipal("system:anonymous", "User:system:anonymous", "system:unauthenticated"))
}

// question returns a command line and, worked out apart from the plugin, the request that it means.
func (w *world) question() (string, authorizationv1.SubjectAccessReviewSpec) {
	verb := pick(w, worldVerbs...)
	if w.IntN(8) == 0 {
		path := pick(w, "/dice", "/dice/one", "/dice/two", "/healthz")
		return "get " + path, authorizationv1.SubjectAccessReviewSpec{NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: path}}
	}
	type request = authorizationv1.ResourceAttributes
	r := pick(w, request{Resource: "pods"}, request{Resource: "pods", Subresource: "log"}, request{Resource: "pods", Subresource: "status"},
		request{Resource: "secrets"}, request{Group: "apps", Resource: "deployments"},
		request{Group: "apps", Resource: "deployments", Subresource: "scale"}, request{Resource: "nodes"})
	r.Verb, r.Name = verb, pick(w, "", "one", "three")
	line := verb + " " + r.Resource
	for _, part := range []string{r.Name, r.Subresource} {
		if part != "" {
			line += "/" + part
		}
	}
	if r.Namespace = pick(w, "", "dice-a", "dice-b"); r.Namespace == "" || r.Resource == "nodes" {
		r.Namespace, line = "", line+" --cluster-wide"
	} else {
		line += " -n " + r.Namespace
	}
	return line, authorizationv1.SubjectAccessReviewSpec{ResourceAttributes: &r}
}

// compare returns how many principals the server allows, or where who-can differs from it.
func (w *world) compare(line string, spec authorizationv1.SubjectAccessReviewSpec) (allowed int, _ error) {
	r := w.try(strings.Fields("who-can -o name " + line)...)
	if r.code != 0 {
		return 0, fmt.Errorf("who-can %s: %s", line, r.stderr)
	}
	for _, p := range w.principals {
		spec.User, spec.Groups = p.user, p.groups
		verdict, err := w.Kube.AuthorizationV1().SubjectAccessReviews().Create(w.Context(), &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
		if err != nil {
			return 0, err
		}
		listed := slices.ContainsFunc(strings.Fields(r.stdout), func(id string) bool { return slices.Contains(p.ids, id) })
		if listed != verdict.Status.Allowed {
			return 0, fmt.Errorf("who-can %s: %s is listed: %t, but the server says %+v", line, p.user, listed, verdict.Status)
		}
		if listed {
			allowed++
		}
	}
	return allowed, nil
}

func TestWhoCanAgreesWithSubjectAccessReview(t *testing.T) {
	used := cmp.Or(*seed, rand.Uint64())
	t.Logf("-seed=%d", used)
	w := &world{plugin: plugin{t, shared}, Rand: rand.New(rand.NewPCG(used, 0))}
	w.build()

	const questions = 120
	var total atomic.Int64
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(4)
	for range questions {
		line, spec := w.question()
		group.Go(func() error {
			// The authorizer's own cache may lag for a moment.
			return retry.OnError(wait.Backoff{Steps: 5, Duration: time.Second}, func(error) bool { return ctx.Err() == nil }, func() error {
				allowed, err := w.compare(line, spec)
				total.Add(int64(allowed))
				return err
			})
		})
	}
	harness.Must(t, group.Wait())
	allowed, asked := int(total.Load()), questions*len(w.principals)
	if t.Logf("%d of %d allowed", allowed, asked); allowed == 0 || allowed == asked {
		t.Error("the questions told nobody apart")
	}
}
