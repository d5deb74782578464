package login

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli/login/client"
	"github.com/kuberoster/roster/pkg/identity/credential"
	"github.com/kuberoster/roster/pkg/login/protocol"
)

// race makes an attempt twice at each replica at once, and wants one winner.
func race(t *testing.T, replicas []*replica, losers protocol.Kind, attempt func(*replica) (protocol.Session, error)) {
	t.Helper()
	var winners atomic.Int32
	var attempts sync.WaitGroup
	for i := range 2 * len(replicas) {
		attempts.Go(func() {
			session, err := attempt(replicas[i%len(replicas)])
			if err == nil {
				winners.Add(1)
				_, err = replicas[(i+1)%len(replicas)].Token(t.Context(), session.Ticket)
			}
			if err != nil && !client.Is(err, losers) {
				t.Error(err)
			}
		})
	}
	if attempts.Wait(); winners.Load() != 1 {
		t.Fatalf("%d winners", winners.Load())
	}
}

func TestReplicasRace(t *testing.T) {
	t.Parallel()
	replicas, dana := []*replica{startReplica(t), startReplica(t)}, newPerson(t, "dana")
	for range 3 {
		acceptance := dana.acceptance(dana.invite("--reset"))
		race(t, replicas, protocol.NotFound, func(r *replica) (protocol.Session, error) { return r.Accept(t.Context(), acceptance) })
		signIn := protocol.SignIn{User: "dana", Password: password, Code: dana.unusedCode()}
		race(t, replicas, protocol.Denied, func(r *replica) (protocol.Session, error) { return r.SignIn(t.Context(), signIn) })
	}
}

func TestReplicasShareTheThrottle(t *testing.T) {
	t.Parallel()
	first, second, erin := startReplica(t), startReplica(t), newPerson(t, "erin")
	existing := erin.enrol(first)
	code := erin.unusedCode()
	var guesses sync.WaitGroup
	for range 8 {
		guesses.Go(func() {
			_, _ = first.SignIn(t.Context(), protocol.SignIn{User: "erin", Password: "a wrong guess", Code: code})
		})
	}
	guesses.Wait()
	_, err := second.SignIn(t.Context(), protocol.SignIn{User: "erin", Password: password, Code: code})
	refused(t, err, protocol.Denied)
	if tried := strings.Count(first.Log(), `reason="WrongPassword"`); tried != 5 || !strings.Contains(second.Log(), `reason="AccountThrottled"`) {
		t.Errorf("%d guesses were judged, want 5 and then a throttled account", tried)
	}
	must(t, cluster.Gets(t.Context(), second.mint(t, existing), harness.Pods("erin"), http.StatusOK)())
}

func TestPlainHTTPAndProxies(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		replica *replica
		status  int
		logged  string
	}{
		{startReplica(t), http.StatusBadRequest, "HTTP request to an HTTPS server"},
		{launch(t, "http", []string{"--insecure-http"}), http.StatusUnauthorized, `address="127.0.0.1"`},
		{launch(t, "http", []string{"--insecure-http", "--trusted-proxy=127.0.0.0/8"}), http.StatusUnauthorized, `address="203.0.113.9"`},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, strings.Replace(c.replica.url, "https", "http", 1)+protocol.PathToken, strings.NewReader("{}"))
		must(t, err)
		request.Header.Set("X-Forwarded-For", "203.0.113.9")
		response, err := c.replica.http.Do(request)
		must(t, err)
		response.Body.Close()
		harness.Eventually(t, func() error {
			if response.StatusCode != c.status || !strings.Contains(c.replica.Log(), c.logged) {
				return fmt.Errorf("have %d, want %d and %s in the log", response.StatusCode, c.status, c.logged)
			}
			return nil
		})
	}
}

func TestServiceReachesOnlyTheDirectory(t *testing.T) {
	t.Parallel()
	for _, attributes := range []authorizationv1.ResourceAttributes{
		{Verb: "get", Resource: "secrets", Namespace: "default"},
		{Verb: "get", Resource: "secrets", Namespace: adminv1.SystemNamespace},
		{Verb: "create", Resource: "serviceaccounts", Subresource: "token", Namespace: adminv1.SystemNamespace},
		{Verb: "get", Group: adminv1.GroupName, Resource: "users", Namespace: "default"},
		{Verb: "update", Group: adminv1.GroupName, Resource: "users", Namespace: directory},
		{Verb: "create", Resource: "configmaps", Namespace: directory},
		{Verb: "list", Resource: "namespaces"},
	} {
		review, err := cluster.Kube.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: "system:serviceaccount:roster-system:roster-login", ResourceAttributes: &attributes},
		}, metav1.CreateOptions{})
		must(t, err)
		if review.Status.Allowed {
			t.Errorf("the service may %+v", attributes)
		}
	}
}

func TestHelpDeskGainsNoCredential(t *testing.T) {
	t.Parallel()
	r, frank := startReplica(t), newPerson(t, "frank")
	session := frank.enrol(r)
	cluster.Run(t, "create", "rolebinding", "help-desk", "-n", directory, "--clusterrole=roster-help-desk", "--user=help-desk")
	// Knowing the service's URL is no obstacle worth testing.
	cluster.Run(t, "create", "role", "read-url", "-n", directory, "--verb=get", "--resource=configmaps")
	cluster.Run(t, "create", "rolebinding", "read-url", "-n", directory, "--role=read-url", "--user=help-desk")
	asHelpDesk := func(args ...string) (string, error) {
		return cluster.Kubectl(t.Context(), "", append(args, "--as=help-desk", "-n", directory)...)
	}
	harness.Eventually(t, func() error {
		_, err := asHelpDesk("get", "configmap/roster-login", "ruser/frank")
		return err
	})
	for _, args := range [][]string{
		{"roster", "invite", "frank", "--reset"},
		{"patch", "ruser", "frank", "--type=merge", "-p", `{"spec":{"password":{"secretKeyRef":{"name":"known","key":"password"}}}}`},
	} {
		if out, err := asHelpDesk(args...); err == nil || !strings.Contains(out, "forbidden") {
			t.Errorf("%v: %s", args, out)
		}
	}
	_, err := asHelpDesk("patch", "ruser", "frank", "--type=merge", "-p", `{"spec":{"email":"help-desk@example.com"}}`)
	must(t, err)
	r.mint(t, session)

	// Deleting the User ends its sessions and its credential, even if they are orphaned.
	_, err = asHelpDesk("delete", "ruser", "frank", "--cascade=orphan", "--wait=false")
	must(t, err)
	_, err = r.Token(t.Context(), session.Ticket)
	refused(t, err, protocol.Ended)
	harness.Eventually(t, func() error {
		_, err := cluster.Kube.CoreV1().Secrets(directory).Get(t.Context(), credential.SecretName(frank.uid), metav1.GetOptions{})
		if !apierrors.IsNotFound(err) {
			return fmt.Errorf("the credential outlives its User (%w)", err)
		}
		return nil
	})
}

func TestInviteNeedsOnlyTheDocumentedRole(t *testing.T) {
	t.Parallel()
	r, gina := startReplica(t), newPerson(t, "gina")
	gina.enrol(r)
	cluster.Apply(t, `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: inviter, namespace: `+directory+`}
rules:
- {apiGroups: ["", admin.kuberoster.io], resources: [users, configmaps, serviceaccounts], verbs: [get]}
- {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update, delete]}`)
	cluster.Run(t, "create", "rolebinding", "inviter", "-n", directory, "--role=inviter", "--user=inviter")
	harness.Eventually(t, func() error {
		_, err := cluster.Kubectl(t.Context(), "", "roster", "invite", "gina", "--reset", "--as=inviter")
		return err
	})
}
