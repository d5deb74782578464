package faults

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	"github.com/kuberoster/roster/hack/model"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/controller/ledger"
	"github.com/kuberoster/roster/pkg/identity/session"
)

func TestRefusedWrites(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	c.RunController(t, "--workers=2")
	viewing := func(namespaces ...string) adminv1.UserSpec {
		return adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("view", namespaces...)}}
	}
	t.Run("a successor waits for a failing removal", func(t *testing.T) {
		c.Onboard(t, dir, "eve", viewing("default"))
		remove := webhook(t, c, bindingWrites(registrationv1.Update, registrationv1.Delete), func(*http.Request) bool { return false })
		c.DeleteUser(t, dir, "eve")
		c.WaitNoServiceAccount(t, dir, "eve")
		c.CreateUser(t, dir, "eve", adminv1.UserSpec{})
		c.WaitCondition(t, dir, "eve", adminv1.ConditionReady, adminv1.ReasonPending)
		harness.Consistently(t, ledger.DefaultHold+2*time.Second, func() error {
			if _, err := c.Token(t.Context(), dir, "eve"); !apierrors.IsNotFound(err) {
				return errors.Join(err, errors.New("she has a ServiceAccount while a binding has her name"))
			}
			return nil
		})
		remove()
		c.WaitReady(t, dir, "eve")
		c.WaitStatus(t, c.Mint(t, dir, "eve"), harness.Pods("default"), http.StatusForbidden)
	})

	t.Run("hanging additions give way to a removal", func(t *testing.T) {
		leaver := c.Onboard(t, dir, "leaver", viewing("default"))
		joiner := viewing(c.Namespace(t, "slow-1", nil), c.Namespace(t, "slow-2", nil), c.Namespace(t, "slow-3", nil))
		whileHanging(t, c, bindingWrites(registrationv1.Create), 2, func() { c.CreateUser(t, dir, "joiner", joiner) }, func() {
			c.PatchUser(t, dir, "leaver", `{"spec":{"grants":null}}`)
			c.WaitStatus(t, leaver, harness.Pods("default"), http.StatusForbidden)
		})
		c.DeleteUser(t, dir, "joiner")
	})

	t.Run("a hanging kubeconfig gives way to a bot's revocation", func(t *testing.T) {
		for _, name := range []string{"leaving-bot", "renewing-bot"} {
			c.CreateUser(t, dir, name, adminv1.UserSpec{KubeconfigSecret: &adminv1.KubeconfigSecret{Name: name}})
			c.WaitCondition(t, dir, name, adminv1.ConditionKubeconfigReady, "Issued")
		}
		sessions := func(name string) string {
			uid := c.Run(t, "get", "serviceaccount", "-n", dir, name, "-o", "jsonpath={.metadata.uid}")
			return "--selector=" + session.LabelAccountUID + "=" + uid
		}
		renewals := registrationv1.RuleWithOperations{
			Operations: []registrationv1.OperationType{registrationv1.Update},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"*"}, Resources: []string{"secrets"}},
		}
		whileHanging(t, c, renewals, 1, func() { c.Run(t, "delete", "secrets", "-n", dir, sessions("renewing-bot"), "--wait=false") }, func() {
			c.PatchUser(t, dir, "leaving-bot", `{"spec":{"kubeconfigSecret":null}}`)
			harness.Eventually(t, func() error {
				if left := c.Run(t, "get", "secrets", "-n", dir, sessions("leaving-bot"), "-o", "name"); left != "" {
					return fmt.Errorf("%s is still there", left)
				}
				return nil
			})
		})
		// The attempt that gave way has taken its session with it, so at most the next one's is there.
		harness.Consistently(t, time.Second, func() error {
			if left := c.Run(t, "get", "secrets", "-n", dir, sessions("renewing-bot"), "-o", "name"); strings.Count(left, "\n") > 1 {
				return fmt.Errorf("sessions are left behind: %s", left)
			}
			return nil
		})
		c.DeleteUser(t, dir, "renewing-bot")
	})

	t.Run("Ready returns when the refusing namespace stops matching", func(t *testing.T) {
		c.Namespace(t, "full", map[string]string{"team": "web"})
		c.Run(t, "create", "quota", "-n", "full", "none", "--hard=count/rolebindings.rbac.authorization.k8s.io=0")
		c.Run(t, "wait", "-n", "full", "quota/none", "--for=jsonpath={.status.used}")
		selector := &adminv1.NamespaceSelector{MatchLabels: map[string]adminv1.LabelValue{"team": "web"}}
		c.CreateUser(t, dir, "webber", adminv1.UserSpec{Grants: []adminv1.Grant{{Name: "web", ClusterRole: "view", NamespaceSelector: selector}}})
		c.WaitCondition(t, dir, "webber", adminv1.ConditionReady, adminv1.ReasonFailed)
		c.Run(t, "label", "namespace", "full", "team-")
		c.WaitReady(t, dir, "webber")
	})
}

// whileHanging has add tie up so many workers in writes under a rule. remove must finish before they do.
func whileHanging(t *testing.T, c *harness.Cluster, rule registrationv1.RuleWithOperations, workers int64, add, remove func()) {
	t.Helper()
	var hanging atomic.Int64
	var outlasted atomic.Bool
	webhook(t, c, rule, func(request *http.Request) bool {
		hanging.Add(1)
		select {
		case <-request.Context().Done():
		case <-time.After(20 * time.Second):
			outlasted.Store(true)
		}
		return false
	})
	add()
	harness.Eventually(t, func() error {
		if n := hanging.Load(); n < workers {
			return fmt.Errorf("%d of the %d workers hang", n, workers)
		}
		return nil
	})
	remove()
	if outlasted.Load() {
		t.Error("the removal came only after an addition had ended")
	}
}

// webhook has allow judge the controller's writes under a rule, until the test ends or remove is called.
func webhook(t testing.TB, c *harness.Cluster, rule registrationv1.RuleWithOperations, allow func(*http.Request) bool) (remove func()) {
	t.Helper()
	return webhookIn(t, c, "", rule, allow)
}

// webhookIn is webhook for the namespaces that start with a prefix.
func webhookIn(t testing.TB, c *harness.Cluster, prefix string, rule registrationv1.RuleWithOperations, allow func(*http.Request) bool) (remove func()) {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: allow(request)}
		_ = json.NewEncoder(w).Encode(review) // A lost answer is one more rejection.
	}))
	webhooks := c.Kube.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	_, err := webhooks.Create(t.Context(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "judge"},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "judge.model.test", SideEffects: ptr.To(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			Rules: []registrationv1.RuleWithOperations{rule}, TimeoutSeconds: ptr.To[int32](30),
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			MatchConditions: []registrationv1.MatchCondition{{
				Name: "controller", Expression: fmt.Sprintf("request.userInfo.username == %q", model.AccountName(adminv1.SystemNamespace, controlplane.ControllerAccount)),
			}, {
				Name: "place", Expression: fmt.Sprintf("request.?namespace.orValue('').startsWith(%q)", prefix),
			}},
		}},
	}, metav1.CreateOptions{})
	harness.Must(t, err)
	remove = sync.OnceFunc(func() {
		harness.Must(t, webhooks.Delete(context.WithoutCancel(t.Context()), "judge", metav1.DeleteOptions{}))
		server.CloseClientConnections()
		server.Close()
	})
	t.Cleanup(remove)
	time.Sleep(time.Second) // Nothing shows when the API server has taken it in.
	return remove
}
