package cli

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/invite"
)

// revocation is one way to end access, from the table in docs/security.md. NAME in a command stands for
// the User, and for its Group and namespace.
type revocation struct {
	name, command string
	// through is how the User holds its access, if not by a grant that names the namespace.
	through string
	// status is what the token gets in the end.
	status int
	// unattended says that the access ends with the controller down.
	unattended bool
}

var revocations = []revocation{
	{name: "grant", command: "roster ungrant NAME work --wait=false", status: http.StatusForbidden},
	{name: "membership", through: "group", command: "roster group remove NAME NAME --wait=false", status: http.StatusForbidden},
	{name: "group", through: "group", command: "delete rgroup NAME -n roster-users", status: http.StatusForbidden},
	{name: "label", through: "label", command: "label namespace NAME owner-", status: http.StatusForbidden},
	{name: "grant-ends", command: "roster grant NAME work --cluster-role view --in NAME --for 2s --overwrite --wait=false", status: http.StatusForbidden},
	{name: "membership-ends", through: "group", command: "roster group add NAME NAME --for 2s --overwrite --wait=false", status: http.StatusForbidden},
	{name: "user-ends", command: "roster set NAME --expires 2s --wait=false", status: http.StatusUnauthorized},
	{name: "inactive", command: `patch ruser NAME -n roster-users --type=merge -p {"spec":{"isActive":false}}`, status: http.StatusUnauthorized},
	{name: "suspend", command: "roster suspend NAME", status: http.StatusUnauthorized, unattended: true},
	{name: "revoke-all", command: "roster revoke NAME --all", status: http.StatusUnauthorized, unattended: true},
	{name: "session", command: "roster revoke NAME SESSION", status: http.StatusUnauthorized, unattended: true},
	{name: "deleted", command: "delete ruser NAME -n roster-users", status: http.StatusUnauthorized, unattended: true},
	{name: "orphaned", command: "delete ruser NAME -n roster-users --cascade=orphan", status: http.StatusUnauthorized},
	{name: "finalized", through: "finalizer", command: "delete ruser NAME -n roster-users --wait=false", status: http.StatusUnauthorized},
}

// holder has a token that works, and is in the API server's cache.
type holder struct {
	revocation
	user, token, session string
}

func (p plugin) holders(prefix string) (holders []holder) {
	for _, r := range revocations {
		name := p.Namespace(p, prefix+r.name, map[string]string{"owner": prefix + r.name})
		user := &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: name}}
		user.Spec.Grants = []adminv1.Grant{{Name: "work", ClusterRole: "view", Namespaces: []string{name}}}
		switch r.through {
		case "group":
			p.CreateGroup(p, directory, name, adminv1.GroupSpec{Grants: user.Spec.Grants})
			user.Spec = adminv1.UserSpec{Groups: []adminv1.Membership{{Name: name}}}
		case "label":
			selector := &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{"owner": adminv1.LabelValue(name)}}
			user.Spec.Grants[0].Namespaces, user.Spec.Grants[0].NamespaceSelector = nil, selector
		case "finalizer":
			user.Finalizers = []string{"example.com/hold"}
		}
		_, err := p.Roster.AdminV1().Users(directory).Create(p.Context(), user, metav1.CreateOptions{})
		harness.Must(p, err)
		c := p.kubeconfig(name)
		p.WaitStatus(p, c.BearerToken, harness.Pods(name), http.StatusOK)
		_, session, _ := strings.Cut(c.notes, "Session ")
		holders = append(holders, holder{r, name, c.BearerToken, strings.Fields(session)[0]})
	}
	return holders
}

func (p plugin) revoke(holders []holder) {
	for _, h := range holders {
		harness.Must(p, p.Gets(p.Context(), h.token, harness.Pods(h.user), http.StatusOK)())
		p.Run(p, strings.Fields(strings.NewReplacer("NAME", h.user, "SESSION", h.session).Replace(h.command))...)
	}
}

// The steps share a cluster, since each does to it what would disturb other tests.
func TestRevocation(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	harness.Must(t, c.RestartControllerManager(t.Context()))
	controller := c.RunController(t)
	p := plugin{t, c}
	attended, unattended := p.holders("up-"), p.holders("down-")

	t.Run("with the controller at work", func(t *testing.T) {
		p := plugin{t, c}
		config := p.kubeconfig("up-suspend").Config
		watcher, err := kubernetes.NewForConfigOrDie(config).CoreV1().ConfigMaps("up-suspend").Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=later"})
		harness.Must(t, err)
		defer watcher.Stop()

		p.revoke(attended)
		for _, h := range attended {
			p.WaitStatus(t, h.token, harness.Pods(h.user), h.status)
		}

		p.waitDead(config.BearerToken)
		p.Run(t, "create", "configmap", "later", "-n", "up-suspend")
		if event := <-watcher.ResultChan(); event.Type != "ADDED" {
			t.Errorf("the docs say that an open watch survives, but it gave %+v", event)
		}
	})

	t.Run("a User's expiry bounds only the tokens that Roster issues afterwards", func(t *testing.T) {
		p := plugin{t, c}
		p.ok("create bounded")
		earlier := p.kubeconfig("bounded").BearerToken
		p.ok("set bounded --expires 5m")
		for want, token := range map[time.Duration]string{
			8 * time.Hour: earlier, 10 * time.Minute: p.kubeconfig("bounded").BearerToken, 24 * time.Hour: p.Mint(t, directory, "bounded"),
		} {
			payload, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
			harness.Must(t, err)
			if claims := decode[struct{ Iat, Exp int64 }](t, string(payload)); (time.Duration(claims.Exp-claims.Iat) * time.Second).Round(time.Minute) != want {
				t.Errorf("a token lasts %d s, want %s", claims.Exp-claims.Iat, want)
			}
		}
	})

	t.Run("with etcd full", func(t *testing.T) {
		p := plugin{t, c}
		leaver, traveller := p.onboard("leaver"), p.onboard("traveller")
		harness.Must(t, c.FillEtcd(t.Context()))
		p.refused("ungrant leaver work", "database space exceeded")
		p.works(leaver, "leaver")
		p.refused("suspend leaver", "leaver is NOT suspended", "database space exceeded", "ends every token that it has now", "suspend it again")
		p.ok("revoke traveller " + p.sessions("traveller")[0].ID)
		p.waitDead(leaver.BearerToken, traveller.BearerToken)
		if !*p.user("leaver").Spec.IsActive {
			t.Error("the User is suspended after all")
		}

		harness.Must(t, c.FreeEtcd(t.Context()))
		contains(t, p.ok("suspend leaver").stdout, "leaver suspended")
	})

	t.Run("with the controller down", func(t *testing.T) {
		p := plugin{t, c}
		p.onboard("waiting")
		controller.Kill()
		p.revoke(unattended)
		p.refused("ungrant waiting work --timeout 1s", "may still be in force", "Is it running?")
		for _, h := range unattended {
			if h.unattended {
				p.waitDead(h.token)
			}
		}
		// Long enough that the server's cache of tokens cannot be what lets them in.
		harness.Consistently(t, 3*time.Second, func() error {
			for _, h := range unattended {
				if err := p.Gets(t.Context(), h.token, harness.Pods(h.user), http.StatusOK)(); err != nil && !h.unattended {
					return fmt.Errorf("the docs say that %s waits for the controller: %w", h.name, err)
				}
			}
			return nil
		})
		// resume is refused at first, and tries again once the controller has carried the suspension out.
		p.ok("suspend waiting")
		resumed := make(chan result)
		go func() { resumed <- p.try("resume", "waiting", "--timeout=90s") }()
		harness.Consistently(t, time.Second, func() error {
			if *p.user("waiting").Spec.IsActive {
				return errors.New("it returned with the controller down")
			}
			return nil
		})
		c.RunController(t)
		if r := <-resumed; r.code != 0 {
			t.Errorf("resume: %+v", r)
		}
		for _, h := range unattended {
			p.WaitStatus(t, h.token, harness.Pods(h.user), h.status)
		}
	})
}

// blockBindings makes every write of a RoleBinding in the namespace fail, as a webhook that is down does.
func (p plugin) blockBindings(namespace string) (lift func()) {
	p.Helper()
	nobody, err := controlplane.ReserveAddress()
	harness.Must(p, err)
	p.Apply(p, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: `+namespace+`}
webhooks:
- name: down.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: "https://`+nobody+`"}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: `+namespace+`}}
  rules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [rolebindings], operations: ["*"]}]`)
	harness.Eventually(p, func() error {
		out, _ := p.Kubectl(p.Context(), "", "create", "rolebinding", "probe", "--clusterrole=view", "-n", namespace, "--dry-run=server")
		if !strings.Contains(out, "down.example.com") {
			return fmt.Errorf("the webhook is not in force: %s", out)
		}
		return nil
	})
	return func() { p.Run(p, "delete", "validatingwebhookconfiguration", namespace) }
}

func TestNoSuccessWhileTheAccessLasts(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	stuck := p.Namespace(t, "stuck", nil)
	work := []adminv1.Grant{{Name: "work", ClusterRole: "view", Namespaces: []string{stuck}}}
	commands := map[string]string{
		"stuck-grant":     "ungrant stuck-grant work",
		"stuck-overwrite": "grant stuck-overwrite work --cluster-role view --in default --overwrite",
		"stuck-member":    "group remove stuck-member stuck-member",
		"stuck-group":     "group ungrant stuck-group work",
		"stuck-leaver":    "offboard stuck-leaver",
	}
	tokens := map[string]string{}
	for name, command := range commands {
		spec := adminv1.UserSpec{Grants: work}
		if strings.HasPrefix(command, "group") {
			p.CreateGroup(t, directory, name, adminv1.GroupSpec{Grants: work})
			spec = adminv1.UserSpec{Groups: []adminv1.Membership{{Name: name}}}
		}
		tokens[name] = p.Onboard(t, directory, name, spec)
		p.WaitStatus(t, tokens[name], harness.Pods(stuck), http.StatusOK)
	}

	lift := p.blockBindings(stuck)
	for name, command := range commands {
		p.refused(command+" --timeout 1s", name, "may still")
		contains(t, p.WaitCondition(t, directory, name, adminv1.ConditionReady, adminv1.ReasonRevocationPending).Message, "down.example.com")
		if name != "stuck-leaver" {
			harness.Must(t, p.Gets(t.Context(), tokens[name], harness.Pods(stuck), http.StatusOK)())
		}
	}
	p.refused(commands["stuck-overwrite"]+" --timeout 1s", "RevocationPending", "ClusterRole view in stuck is still bound", "down.example.com")
	hasLine(t, p.ok("list").stdout, "stuck-grant", "RevocationPending")
	p.ok("suspend stuck-grant")

	lift()
	p.ok(commands["stuck-leaver"])
	for _, token := range tokens {
		p.WaitStatus(t, token, harness.Pods(stuck), http.StatusForbidden, http.StatusUnauthorized)
	}
}

func TestAFinalizerIsNoRevocation(t *testing.T) {
	t.Parallel()
	p := plugin{t, shared}
	c := p.onboard("held")
	session := p.sessions("held")[0].ID
	const hold = `{"metadata": {"finalizers": ["example.com/hold"]}}`
	p.Run(t, "patch", "secret", "roster-session-"+session, "-n", directory, "-p", hold)
	p.Run(t, "patch", "serviceaccount", "held", "-n", directory, "-p", hold)

	p.refused("revoke held --timeout 1s "+session, "example.com/hold", "honours its tokens until")
	harness.Must(t, invite.Publish(t.Context(), p.Kube.CoreV1(), directory, "https://login.example.com"))
	if r := p.try("invite", "held", "--reset", "--timeout=1s"); r.code != 1 || !strings.Contains(r.stderr, "example.com/hold") {
		t.Errorf("a reset: %+v", r)
	}
	p.refused("revoke held --all --timeout 1s", "example.com/hold")
	p.refused("suspend held --timeout 1s", "marked inactive", "may still work", "example.com/hold")
	contains(t, p.ok("suspend held --wait=false").stderr, "may not have gone yet")

	p.Run(t, "patch", "serviceaccount", "held", "-n", directory, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	p.ok("suspend held")
	p.waitDead(c.BearerToken)
}
