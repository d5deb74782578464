package controller

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/account"
	"github.com/kuberoster/roster/pkg/identity/session"
)

func createBot(t *testing.T, name string) {
	t.Helper()
	cluster.CreateUser(t, dir, name, adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("view", "default")}, KubeconfigSecret: &adminv1.KubeconfigSecret{Name: name}})
}

// botToken waits for a kubeconfig with another token than previous, and proves that it works.
func botToken(t *testing.T, name, previous string) (token string) {
	t.Helper()
	harness.Eventually(t, func() error {
		secret, err := cluster.Kube.CoreV1().Secrets(dir).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["config"])
		if err != nil {
			return err
		}
		if config.Host != cluster.Config.Host || string(config.CAData) != string(cluster.Config.CAData) {
			t.Fatalf("the kubeconfig is for %s, or lacks the CA", config.Host)
		}
		if token = config.BearerToken; token == previous {
			return errors.New("the token is the same")
		}
		return nil
	})
	cluster.WaitStatus(t, token, harness.Pods("default"), http.StatusOK)
	return token
}

func sessionsOf(t *testing.T, name string) (session.Store, []*session.Session) {
	t.Helper()
	store := session.Store{Core: cluster.Kube.CoreV1()}
	sessions, err := store.List(t.Context(), serviceAccount(t, cluster, dir, name))
	harness.Must(t, err)
	return store, sessions
}

func waitNoSecret(t *testing.T, name string) {
	t.Helper()
	harness.Eventually(t, func() error {
		if _, err := cluster.Kube.CoreV1().Secrets(dir).Get(t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(err, fmt.Errorf("Secret %s is still there", name))
		}
		return nil
	})
}

func TestBotIsReissuedAfterRevocation(t *testing.T) {
	t.Parallel()
	createBot(t, "ci")
	first := botToken(t, "ci", "")
	store, sessions := sessionsOf(t, "ci")
	if len(sessions) != 1 {
		t.Fatalf("want one session, have %d", len(sessions))
	}
	harness.Must(t, store.Delete(t.Context(), sessions[0]))
	second := botToken(t, "ci", first)
	cluster.WaitStatus(t, first, harness.Pods("default"), http.StatusUnauthorized)

	cluster.PatchUser(t, dir, "ci", `{"spec":{"kubeconfigSecret":null}}`)
	waitNoSecret(t, "ci")
	cluster.WaitStatus(t, second, harness.Pods("default"), http.StatusUnauthorized)
	if log := cluster.Controller.Log(); strings.Contains(log, first) || strings.Contains(log, second) {
		t.Error("a token is in the log")
	}
}

func TestBotIsRenewedHalfWay(t *testing.T) {
	t.Parallel()
	createBot(t, "nightly")
	first := botToken(t, "nightly", "")
	// No token is shorter than ten minutes, so the session is shortened in its place.
	store, sessions := sessionsOf(t, "nightly")
	sessions[0].Expires = time.Now().Add(time.Since(sessions[0].Created) + 14*time.Second)
	harness.Must(t, store.Update(t.Context(), sessions[0]))
	botToken(t, "nightly", first)
	if _, both := sessionsOf(t, "nightly"); len(both) != 2 && time.Now().Before(sessions[0].Expires) {
		t.Errorf("want the previous session beside the new one, have %d", len(both))
	}
	waitNoSecret(t, sessions[0].SecretName())
}

func TestBotNeverTakesOthersSecret(t *testing.T) {
	t.Parallel()
	cluster.Run(t, "create", "secret", "generic", "-n", dir, "theirs", "--from-literal=config=precious")
	createBot(t, "theirs")
	cluster.WaitCondition(t, dir, "theirs", adminv1.ConditionKubeconfigReady, "SecretConflict")
	if have := cluster.Run(t, "get", "secret", "-n", dir, "theirs", "-o", "jsonpath={.data.config}"); have != "cHJlY2lvdXM=" {
		t.Errorf("the Secret now holds %q", have)
	}
	cluster.Run(t, "delete", "secret", "-n", dir, "theirs", "--wait=false")
	first := botToken(t, "theirs", "")

	cluster.Run(t, "label", "secret", "-n", dir, "theirs", adminv1.LabelKind+"-")
	botToken(t, "theirs", first)
}

func TestAFailingBotBacksOff(t *testing.T) {
	t.Parallel()
	createBot(t, "stuck")
	botToken(t, "stuck", "")
	cluster.Run(t, "patch", "secret", "-n", dir, "stuck", "-p", `{"immutable":true}`)
	store, sessions := sessionsOf(t, "stuck")
	harness.Must(t, store.Delete(t.Context(), sessions[0]))
	cluster.WaitCondition(t, dir, "stuck", adminv1.ConditionKubeconfigReady, adminv1.ReasonFailed)
	time.Sleep(2 * time.Second)
	if attempts := harness.CountLog(cluster.Controller, "writing Secret stuck"); attempts == 0 || attempts > 12 {
		t.Errorf("%d attempts", attempts)
	}
}

func TestSecretsOfAGoneUserGo(t *testing.T) {
	t.Parallel()
	user := cluster.CreateUser(t, dir, "invited", adminv1.UserSpec{})
	secret := &corev1.Secret{ObjectMeta: account.OwnedMeta(user, "invited-secret")}
	secret.Labels[adminv1.LabelKind], secret.OwnerReferences = "invite", nil
	_, err := cluster.Kube.CoreV1().Secrets(dir).Create(t.Context(), secret, metav1.CreateOptions{})
	harness.Must(t, err)
	cluster.WaitReady(t, dir, "invited")
	cluster.Run(t, "get", "secret", "-n", dir, "invited-secret")
	cluster.DeleteUser(t, dir, "invited")
	waitNoSecret(t, "invited-secret")
}
