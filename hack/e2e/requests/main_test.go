// Package requests tests asking and approving on a real control plane. People act with their own tokens, through
// the plugin and by hand with kubectl, and those tokens judge what they hold.
package requests

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/generated/clientset/versioned"
	adminclient "github.com/kuberoster/roster/pkg/generated/clientset/versioned/typed/admin/v1"
)

const dir = harness.Directory

var (
	shared     *harness.Cluster
	pluginPath = sync.OnceValues(func() (string, error) { return controlplane.Build("kubectl-roster") })
)

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	harness.Main(m, &shared)
}

// team is a Group that can be asked for. It gives view in the namespace of the same name. Alice may ask, Bob may
// approve, and Cat may do both.
type team struct {
	testing.TB
	*harness.Cluster
	name                   string
	admin, alice, bob, cat *person
}

func newTeam(t testing.TB, c *harness.Cluster, name string, approvals int32) *team {
	t.Helper()
	m := &team{TB: t, Cluster: c, name: c.Namespace(t, name, nil)}
	m.admin = &person{team: m, kubeconfig: c.Kubeconfig, client: c.Roster.AdminV1(), name: "admin"}
	m.admin.username = m.Run(t, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}")
	c.CreateGroup(t, dir, name+"-dev", adminv1.GroupSpec{})
	c.CreateGroup(t, dir, name+"-sre", adminv1.GroupSpec{})
	c.CreateGroup(t, dir, name, adminv1.GroupSpec{
		Grants:   []adminv1.Grant{harness.Grant("view", name)},
		Requests: &adminv1.RequestRules{From: []string{name + "-dev"}, Approvers: []string{name + "-sre"}, Approvals: &approvals, MaxDurationSeconds: 7200},
	})
	m.alice, m.bob, m.cat = m.hire("alice", m.in("dev")), m.hire("bob", m.in("sre")), m.hire("cat", m.in("dev", "sre"))
	m.alice.waitRight("request", name, true)
	m.bob.waitRight("approve", name, true)
	m.cat.waitRight("request", name, true)
	m.cat.waitRight("approve", name, true)
	return m
}

func (m *team) in(groups ...string) (spec adminv1.UserSpec) {
	for _, group := range groups {
		spec.Groups = append(spec.Groups, adminv1.Membership{Name: m.name + "-" + group})
	}
	return spec
}

func (m *team) patchGroup(patch string) {
	m.Helper()
	_, err := m.Roster.AdminV1().Groups(dir).Patch(m.Context(), m.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	harness.Must(m, err)
}

func (m *team) request(id string) *adminv1.AccessRequest {
	m.Helper()
	r, err := m.Roster.AdminV1().AccessRequests(dir).Get(m.Context(), id, metav1.GetOptions{})
	harness.Must(m, err)
	return r
}

// waitPhase waits until the controller reports the phase, with a message that has the phrases.
func (m *team) waitPhase(id string, phase adminv1.RequestPhase, phrases ...string) {
	m.Helper()
	var status adminv1.AccessRequestStatus
	harness.Eventually(m, func() error {
		if status = m.request(id).Status; status.Phase != phase && !status.Phase.Final() {
			return fmt.Errorf("want %s to be %s, have %+v", id, phase, status)
		}
		return nil
	})
	contains(m, string(status.Phase)+": "+status.Message, append(phrases, string(phase)+": ")...)
}

// person acts with one credential.
type person struct {
	team                              *team
	name, username, token, kubeconfig string
	uid                               types.UID
	kube                              kubernetes.Interface
	client                            adminclient.AdminV1Interface
}

func (m *team) hire(name string, spec adminv1.UserSpec) *person {
	m.Helper()
	m.Onboard(m, dir, m.name+"-"+name, spec)
	return m.signIn(dir, m.name+"-"+name)
}

func (m *team) signIn(namespace, name string) *person {
	m.Helper()
	config, err := m.ConfigFor(m.Context(), namespace, name)
	harness.Must(m, err)
	sa, err := m.Kube.CoreV1().ServiceAccounts(namespace).Get(m.Context(), name, metav1.GetOptions{})
	harness.Must(m, err)
	p := &person{team: m, name: name, username: "system:serviceaccount:" + namespace + ":" + name, token: config.BearerToken, uid: sa.UID}
	p.kubeconfig, err = m.WriteKubeconfig(config)
	harness.Must(m, err)
	p.kube, p.client = kubernetes.NewForConfigOrDie(config), versioned.NewForConfigOrDie(config).AdminV1()
	return p
}

func (p *person) command(args ...string) *exec.Cmd {
	p.team.Helper()
	path, err := pluginPath()
	harness.Must(p.team, err)
	return p.team.Command(p.team.Context(), path, append(args, "--kubeconfig", p.kubeconfig)...)
}

// run splits the line at spaces, adds the rest as they are, expects success, and returns all that was printed.
func (p *person) run(line string, rest ...string) string {
	p.team.Helper()
	out, err := p.command(append(strings.Fields(line), rest...)...).CombinedOutput()
	if err != nil {
		p.team.Fatalf("%s: %s: %v\n%s", p.name, line, err, out)
	}
	return string(out)
}

func (p *person) refused(line string, phrases ...string) {
	p.team.Helper()
	cmd := p.command(strings.Fields(line)...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		p.team.Fatalf("%s: %s: want a refusal, got %s\n%s", p.name, line, cmd.ProcessState, out)
	}
	contains(p.team, string(out), phrases...)
}

// ask asks for the team's Group with the plugin, and returns the ID.
func (p *person) ask(flags ...string) string {
	p.team.Helper()
	var stderr strings.Builder
	cmd := p.command(append([]string{"request", p.team.name, "--for=1h", "--reason=INC-204", "-o=name"}, flags...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		p.team.Fatalf("%s asks: %v\n%s", p.name, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// active has Bob approve a request of this person's, and checks that it gives access.
func (p *person) active() string {
	p.team.Helper()
	id := p.ask()
	p.team.bob.run("approve " + id)
	p.waitAccess(true)
	return id
}

func (p *person) access(has bool) func() error {
	if has {
		return p.team.Gets(p.team.Context(), p.token, harness.Pods(p.team.name), http.StatusOK)
	}
	return p.team.Gets(p.team.Context(), p.token, harness.Pods(p.team.name), http.StatusForbidden, http.StatusUnauthorized)
}

func (p *person) waitAccess(has bool) {
	p.team.Helper()
	harness.Eventually(p.team, p.access(has))
}

func (p *person) keepsAccess(has bool) {
	p.team.Helper()
	harness.Consistently(p.team, time.Second, p.access(has))
}

// waitRight waits until the token can, or cannot, use the verb on a Group.
func (p *person) waitRight(verb, group string, has bool) {
	p.team.Helper()
	harness.Eventually(p.team, func() error { return p.right(verb, group, has) })
}

func (p *person) right(verb, group string, has bool) error {
	review, err := p.kube.AuthorizationV1().SelfSubjectAccessReviews().Create(p.team.Context(), &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: verb, Group: adminv1.GroupName, Resource: "groups", Namespace: dir, Name: group,
		}},
	}, metav1.CreateOptions{})
	if err == nil && review.Status.Allowed != has {
		return fmt.Errorf("%s may %s %s: %t", p.name, verb, group, !has)
	}
	return err
}

// requestFor returns an honest request by this person, to be spoiled and created by hand.
func (p *person) requestFor(holder *person) *adminv1.AccessRequest {
	p.team.Helper()
	group, err := p.team.Roster.AdminV1().Groups(dir).Get(p.team.Context(), p.team.name, metav1.GetOptions{})
	harness.Must(p.team, err)
	return &adminv1.AccessRequest{
		TypeMeta:   metav1.TypeMeta{APIVersion: adminv1.SchemeGroupVersion.String(), Kind: "AccessRequest"},
		ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: p.freeName("accessrequests", 100)},
		Spec: adminv1.AccessRequestSpec{
			Author: p.username, User: holder.name, ServiceAccountUID: holder.uid, Group: group.Name, GroupUID: group.UID,
			Rules: *group.Spec.Requests, DurationSeconds: 3600, Reason: "by hand",
		},
	}
}

// decisionOn is requestFor for a decision.
func (p *person) decisionOn(id string, verdict adminv1.Verdict) *adminv1.AccessDecision {
	p.team.Helper()
	r := p.team.request(id)
	return &adminv1.AccessDecision{
		TypeMeta:   metav1.TypeMeta{APIVersion: adminv1.SchemeGroupVersion.String(), Kind: "AccessDecision"},
		ObjectMeta: metav1.ObjectMeta{Namespace: dir, Name: p.freeName("accessdecisions", 1000), Labels: map[string]string{adminv1.LabelRequest: string(r.UID)}},
		Spec:       adminv1.AccessDecisionSpec{Author: p.username, Verdict: verdict, Request: id, RequestUID: r.UID, Group: r.Spec.Group, User: r.Spec.User},
	}
}

func (p *person) freeName(resource string, lowest int) string {
	for {
		name := fmt.Sprint(p.name, "-", lowest+rand.IntN(9*lowest))
		if p.team.Roster.AdminV1().RESTClient().Get().Namespace(dir).Resource(resource).Name(name).Do(p.team.Context()).Error() != nil {
			return name
		}
	}
}

// kubectl gives an object to kubectl on standard input, if there is one.
func (p *person) kubectl(object metav1.Object, args ...string) error {
	p.team.Helper()
	manifest, err := json.Marshal(object)
	harness.Must(p.team, err)
	_, err = p.team.Kubectl(p.team.Context(), string(manifest), append(args, "--kubeconfig", p.kubeconfig)...)
	return err
}

func (p *person) create(object metav1.Object) string {
	p.team.Helper()
	harness.Must(p.team, p.kubectl(object, "create", "--validate=false", "-f", "-"))
	return object.GetName()
}

func (p *person) cannotCreate(object metav1.Object, phrase string) {
	p.team.Helper()
	contains(p.team, fmt.Sprint(p.kubectl(object, "create", "--validate=false", "-f", "-")), phrase)
}

func with[T any](object T, edit func(T)) T {
	edit(object)
	return object
}

func contains(t testing.TB, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("want %q in:\n%s", phrase, text)
		}
	}
}
