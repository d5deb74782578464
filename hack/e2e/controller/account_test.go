// Package controller tests the User loop, the schema and the process on a real control plane.
package controller

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

const dir = harness.Directory

var cluster *harness.Cluster

func TestMain(m *testing.M) { harness.Main(m, &cluster) }

func serviceAccount(t *testing.T, c *harness.Cluster, namespace, name string) (sa *corev1.ServiceAccount) {
	t.Helper()
	harness.Eventually(t, func() (err error) {
		sa, err = c.Kube.CoreV1().ServiceAccounts(namespace).Get(t.Context(), name, metav1.GetOptions{})
		return err
	})
	return sa
}

func waitReplaced(t *testing.T, name string, old types.UID) {
	t.Helper()
	harness.Eventually(t, func() error {
		if serviceAccount(t, cluster, dir, name).UID == old {
			return fmt.Errorf("%s still has its old ServiceAccount", name)
		}
		return nil
	})
}

func waitEvent(t *testing.T, name, reason string) {
	t.Helper()
	harness.Eventually(t, func() error {
		events, err := cluster.Kube.CoreV1().Events(dir).List(t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + name + ",reason=" + reason})
		if err == nil && len(events.Items) == 0 {
			return fmt.Errorf("%s has no %s Event", name, reason)
		}
		return err
	})
}

func TestUserBecomesServiceAccount(t *testing.T) {
	t.Parallel()
	cluster.Apply(t, `{apiVersion: admin.kuberoster.io/v1, kind: User, metadata: {name: ada, namespace: roster-users, labels: {team: web}},
  spec: {nickname: 爱达, email: ada@example.com, password: {secretKeyRef: {name: ada, key: password}}}}`)
	cluster.Run(t, "wait", "-n", dir, "--for=condition=Ready", "ruser/ada")

	sa := serviceAccount(t, cluster, dir, "ada")
	if ref := metav1.GetControllerOf(sa); ref == nil || ref.Kind != "User" || ref.Name != "ada" || sa.Labels["team"] != "" {
		t.Errorf("want the User as controller and none of its labels, have %+v", sa.ObjectMeta)
	}
	row := strings.Fields(cluster.Run(t, "get", "-n", dir, "ruser", "ada", "--no-headers"))
	if have := strings.Join(row[:6], " "); have != "ada 爱达 ada@example.com false true True" {
		t.Errorf("kubectl get shows %q", have)
	}
	if n := harness.CountLog(cluster.Controller, `username="ada"`, `email="ada@example.com"`, "passwordDeclared=true"); n != 1 {
		t.Errorf("want one log line for one change, have %d", n)
	}
	if events := cluster.Run(t, "get", "events", "-n", dir, "--field-selector=involvedObject.name=ada", "-o", "name"); events != "" {
		t.Errorf("a routine success made Events: %s", events)
	}

	cluster.Run(t, "delete", "-n", dir, "serviceaccount", "ada", "--wait=false")
	waitReplaced(t, "ada", sa.UID)
}

func TestLongestName(t *testing.T) {
	t.Parallel()
	name := strings.Repeat("a", 253)
	token := cluster.Onboard(t, dir, name, adminv1.UserSpec{Grants: []adminv1.Grant{harness.Grant("view", "default")}, KubeconfigSecret: &adminv1.KubeconfigSecret{Name: name}})
	cluster.WaitStatus(t, token, harness.Pods("default"), http.StatusOK)
	cluster.WaitCondition(t, dir, name, adminv1.ConditionKubeconfigReady, "Issued")
	cluster.PatchUser(t, dir, name, `{"spec":{"isActive":false}}`)
	cluster.WaitNoServiceAccount(t, dir, name)
	waitEvent(t, name, adminv1.ReasonInactive)
}

func TestUserNamedDefault(t *testing.T) {
	t.Parallel()
	before := serviceAccount(t, cluster, dir, "default")
	cluster.CreateUser(t, dir, "default", adminv1.UserSpec{IsAdmin: true})
	cluster.WaitCondition(t, dir, "default", adminv1.ConditionReady, adminv1.ReasonServiceAccountConflict)
	harness.Consistently(t, time.Second, cluster.Gets(t.Context(), cluster.Mint(t, dir, "default"), harness.Nodes, http.StatusForbidden))
	cluster.DeleteUser(t, dir, "default")
	harness.Consistently(t, time.Second, func() error {
		if after := serviceAccount(t, cluster, dir, "default"); after.ResourceVersion != before.ResourceVersion {
			return fmt.Errorf("the default ServiceAccount became %+v", after)
		}
		return nil
	})
}

func TestConflictClearsByItself(t *testing.T) {
	t.Parallel()
	cluster.Run(t, "create", "serviceaccount", "-n", dir, "taken")
	cluster.CreateUser(t, dir, "taken", adminv1.UserSpec{})
	cluster.WaitCondition(t, dir, "taken", adminv1.ConditionReady, adminv1.ReasonServiceAccountConflict)
	waitEvent(t, "taken", adminv1.ReasonServiceAccountConflict)
	cluster.Run(t, "delete", "serviceaccount", "-n", dir, "taken", "--wait=false")
	cluster.WaitReady(t, dir, "taken")
}

func TestOrphaningKeepsNoServiceAccount(t *testing.T) {
	t.Parallel()
	cluster.Onboard(t, dir, "orphan", adminv1.UserSpec{})
	cluster.Run(t, "delete", "-n", dir, "ruser", "orphan", "--cascade=orphan", "--wait=false")
	cluster.WaitNoServiceAccount(t, dir, "orphan")
}

func TestFinalizerKeepsNoAccess(t *testing.T) {
	t.Parallel()
	token := cluster.Onboard(t, dir, "held", adminv1.UserSpec{IsAdmin: true})
	cluster.WaitStatus(t, token, harness.Nodes, http.StatusOK)
	cluster.PatchUser(t, dir, "held", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	cluster.DeleteUser(t, dir, "held")
	cluster.WaitNoServiceAccount(t, dir, "held")
	cluster.WaitStatus(t, token, harness.Nodes, http.StatusUnauthorized)
	cluster.WaitCondition(t, dir, "held", adminv1.ConditionReady, adminv1.ReasonInactive)
}

func TestExpiry(t *testing.T) {
	t.Parallel()
	cluster.Onboard(t, dir, "temp", adminv1.UserSpec{})
	end := time.Now().Add(3 * time.Second).Truncate(time.Second)
	cluster.PatchUser(t, dir, "temp", fmt.Sprintf(`{"spec":{"expiresAt":%q}}`, end.Format(time.RFC3339)))
	cluster.WaitNoServiceAccount(t, dir, "temp")
	if time.Now().Before(end) {
		t.Error("the ServiceAccount went early")
	}
	cluster.WaitCondition(t, dir, "temp", adminv1.ConditionReady, adminv1.ReasonExpired)
	waitEvent(t, "temp", adminv1.ReasonExpired)
}

func TestOthersFieldsStayAndTheOwnerReturns(t *testing.T) {
	t.Parallel()
	cluster.Onboard(t, dir, "pulls", adminv1.UserSpec{})
	cluster.Run(t, "patch", "serviceaccount", "-n", dir, "pulls", "--type=merge", "-p",
		`{"imagePullSecrets":[{"name":"registry"}],"metadata":{"labels":{"theirs":"yes"},"ownerReferences":null}}`)
	var sa *corev1.ServiceAccount
	harness.Eventually(t, func() error {
		if sa = serviceAccount(t, cluster, dir, "pulls"); metav1.GetControllerOf(sa) == nil {
			return fmt.Errorf("no owner: %+v", sa.ObjectMeta)
		}
		return nil
	})
	harness.Consistently(t, time.Second, func() error {
		if now := serviceAccount(t, cluster, dir, "pulls"); now.ResourceVersion != sa.ResourceVersion || len(now.ImagePullSecrets) != 1 || now.Labels["theirs"] != "yes" {
			return fmt.Errorf("the ServiceAccount became %+v", now)
		}
		return nil
	})
}

func TestRefusedServiceAccountIsReported(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t, "full", nil)
	cluster.Run(t, "create", "quota", "-n", namespace, "none", "--hard=count/serviceaccounts=0")
	cluster.Run(t, "wait", "-n", namespace, "quota/none", "--for=jsonpath={.status.used}")
	cluster.CreateUser(t, namespace, "late", adminv1.UserSpec{})
	if failed := cluster.WaitCondition(t, namespace, "late", adminv1.ConditionReady, adminv1.ReasonFailed); !strings.Contains(failed.Message, "quota") {
		t.Errorf("the message does not name the cause: %s", failed.Message)
	}
	cluster.Run(t, "delete", "-n", namespace, "quota/none")
	cluster.WaitReady(t, namespace, "late")
}
