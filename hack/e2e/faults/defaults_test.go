package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kuberoster/roster/hack/controlplane"
	"github.com/kuberoster/roster/hack/harness"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

func holding(grants ...adminv1.Grant) adminv1.UserSpec { return adminv1.UserSpec{Grants: grants} }

func bindingWrites(operations ...registrationv1.OperationType) registrationv1.RuleWithOperations {
	return registrationv1.RuleWithOperations{Operations: operations, Rule: registrationv1.Rule{
		APIGroups: []string{rbacv1.GroupName}, APIVersions: []string{"*"}, Resources: []string{"rolebindings"},
	}}
}

// The parts take turns on one cluster, each with a controller of its own.
func TestSafeByDefault(t *testing.T) {
	t.Parallel()
	c := harness.New(t, controlplane.Options{})
	t.Run("a pattern makes no administrator", func(t *testing.T) { testPatterns(t, c) })
	t.Run("a failing revocation is not Ready", func(t *testing.T) { testFailingRevocation(t, c) })
	t.Run("no return before the suspension", func(t *testing.T) { testEarlyReturn(t, c) })
	t.Run("nothing is lengthened without the policy", func(t *testing.T) { testLengthening(t, c) })
	t.Run("two controllers with two addresses", func(t *testing.T) { testTwoAddresses(t, c) })
	t.Run("hanging namespaces", func(t *testing.T) {
		c.RunController(t)
		for _, shape := range hangingShapes {
			whileRemovalsHang(t, c, shape, func() { grantAndRevoke(t, c, "meanwhile-"+shape.name) })
		}
	})
}

func testPatterns(t *testing.T, c *harness.Cluster) {
	c.RunController(t)
	flux, openShift := c.Namespace(t, "flux-system", nil), c.Namespace(t, "openshift-dns", nil)
	editor := c.Onboard(t, dir, "editor", holding(harness.Grant("edit", "*"), harness.Grant("view", "*")))
	named := c.Onboard(t, dir, "named", holding(harness.Grant("edit", flux)))
	c.WaitStatus(t, editor, harness.Secrets(flux), http.StatusOK)

	c.Run(t, "create", "clusterrolebinding", "flux", "--clusterrole=cluster-admin", "--serviceaccount=flux-system:kustomize-controller")
	c.WaitStatus(t, editor, harness.Secrets(flux), http.StatusForbidden)
	c.WaitStatus(t, editor, harness.Pods(openShift), http.StatusForbidden)
	c.WaitStatus(t, editor, harness.Pods(flux), http.StatusOK)
	c.WaitStatus(t, editor, harness.Secrets("default"), http.StatusOK)
	c.WaitStatus(t, named, harness.Secrets(flux), http.StatusOK)

	// Whoever can act as this one is two steps from cluster-admin.
	c.Run(t, "create", "rolebinding", "jenkins", "-n", flux, "--clusterrole=edit", "--serviceaccount=default:jenkins")
	c.WaitStatus(t, editor, harness.Secrets("default"), http.StatusForbidden)
	c.Run(t, "delete", "clusterrolebinding", "flux")
	c.WaitStatus(t, editor, harness.Secrets(flux), http.StatusOK)
	c.WaitStatus(t, editor, harness.Secrets("default"), http.StatusOK)
	c.DeleteUser(t, dir, "editor")
}

func testFailingRevocation(t *testing.T, c *harness.Cluster) {
	c.RunController(t)
	namespace := c.Namespace(t, "fail-closed", nil)
	for name, allow := range map[string]func(*http.Request) bool{
		"refused": func(*http.Request) bool { return false },
		"hanging": func(request *http.Request) bool { <-request.Context().Done(); return false },
	} {
		token := c.Onboard(t, dir, name, holding(harness.Grant("view", namespace)))
		remove := webhook(t, c, bindingWrites(registrationv1.OperationAll), allow)
		c.PatchUser(t, dir, name, `{"spec":{"grants":null}}`)
		if ready := c.WaitCondition(t, dir, name, adminv1.ConditionReady, "RevocationPending"); !strings.Contains(ready.Message, "view in "+namespace) {
			t.Errorf("the message is %q", ready.Message)
		}
		c.WaitStatus(t, token, harness.Pods(namespace), http.StatusOK)
		harness.Eventually(t, func() error {
			if c.Run(t, "get", "events", "-n", dir, "-o", "name", "--field-selector=type=Warning,reason=RevocationPending,involvedObject.name="+name) == "" {
				return errors.New("there is no Event")
			}
			return nil
		})
		remove()
		c.WaitReady(t, dir, name)
		c.WaitStatus(t, token, harness.Pods(namespace), http.StatusForbidden)
	}
}

func testEarlyReturn(t *testing.T, c *harness.Cluster) {
	controller := c.RunController(t)
	changes := map[string][2]string{
		"suspended": {`{"spec":{"isActive":false}}`, `{"spec":{"isActive":true}}`},
		"expired":   {`{"spec":{"expiresAt":"2020-01-01T00:00:00Z"}}`, `{"spec":{"expiresAt":null}}`},
		"bot":       {`{"spec":{"kubeconfigSecret":null}}`, `{"spec":{"kubeconfigSecret":{"name":"bot"}}}`},
	}
	tokens := map[string]string{"suspended": c.Onboard(t, dir, "suspended", holding()), "expired": c.Onboard(t, dir, "expired", holding())}
	c.CreateUser(t, dir, "bot", adminv1.UserSpec{KubeconfigSecret: &adminv1.KubeconfigSecret{Name: "bot"}})
	c.WaitCondition(t, dir, "bot", adminv1.ConditionKubeconfigReady, "Issued")
	config := c.Run(t, "get", "secret", "bot", "-n", dir, "-o", "go-template={{.data.config | base64decode}}")
	tokens["bot"] = strings.TrimSpace(config[strings.LastIndex(config, "token: ")+len("token: "):])
	controller.Kill()

	giveBack := func(name string) error {
		_, err := c.Roster.AdminV1().Users(dir).Patch(t.Context(), name, types.MergePatchType, []byte(changes[name][1]), metav1.PatchOptions{})
		return err
	}
	for name, patches := range changes {
		c.WaitStatus(t, tokens[name], "/api", http.StatusOK)
		c.PatchUser(t, dir, name, patches[0])
		if err := giveBack(name); err == nil || !strings.Contains(err.Error(), "has not carried out") {
			t.Fatalf("undoing %s gave %v", patches[0], err)
		}
	}
	c.RunController(t)
	for name := range changes {
		harness.Eventually(t, func() error { return giveBack(name) })
	}
	for name, token := range tokens {
		c.WaitStatus(t, token, "/api", http.StatusUnauthorized)
		c.DeleteUser(t, dir, name)
	}
}

func testLengthening(t *testing.T, c *harness.Cluster) {
	controller := c.RunController(t)
	token := c.Onboard(t, dir, "visitor", holding(harness.Grant("view", "default")))
	outliveThePolicy(t, c, "visitor", token, "default", func() {
		controller.Kill()
		c.RunController(t)
	})
}

// outliveThePolicy gives a User's first grant an end, and drops that end while the policy is missing.
func outliveThePolicy(t *testing.T, c *harness.Cluster, name, token, namespace string, meanwhile func()) {
	t.Helper()
	patch := func(operation string) {
		_, err := c.Roster.AdminV1().Users(dir).Patch(t.Context(), name, types.JSONPatchType, []byte(`[{"path":"/spec/grants/0/expiresAt",`+operation+`}]`), metav1.PatchOptions{})
		harness.Must(t, err)
	}
	patch(fmt.Sprintf(`"op":"add","value":%q`, time.Now().Add(6*time.Second).UTC().Format(time.RFC3339)))
	c.WaitReady(t, dir, name)
	harness.Must(t, c.Kube.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Delete(t.Context(), "roster", metav1.DeleteOptions{}))
	patch(`"op":"remove"`)
	meanwhile()
	c.WaitStatus(t, token, harness.Pods(namespace), http.StatusForbidden)
	c.WaitCondition(t, dir, name, adminv1.ConditionReady, adminv1.ReasonPolicyMissing)
	harness.Must(t, c.Install(t.Context()))
	c.WaitStatus(t, token, harness.Pods(namespace), http.StatusOK)
}

func testTwoAddresses(t *testing.T, c *harness.Cluster) {
	first, second := c.RunController(t, "--cluster-url=https://one.example"), c.RunController(t, "--cluster-url=https://two.example")
	harness.WaitLog(t, first, "Controller started")
	harness.WaitLog(t, second, "Controller started")
	time.Sleep(time.Second) // A session's age is in whole seconds.
	c.CreateUser(t, dir, "contested", adminv1.UserSpec{KubeconfigSecret: &adminv1.KubeconfigSecret{Name: "contested"}})
	c.WaitCondition(t, dir, "contested", adminv1.ConditionKubeconfigReady, "Issued")
	harness.Consistently(t, 3*time.Second, func() error {
		if issued := harness.CountLog(first, "Kubeconfig issued") + harness.CountLog(second, "Kubeconfig issued"); issued > 2 {
			return fmt.Errorf("%d kubeconfigs were issued", issued)
		}
		return nil
	})
}

// hangingShape is where the removals of one User's grants hang.
type hangingShape struct {
	name              string
	namespaces, roles int
}

var hangingShapes = []hangingShape{{"namespaces", 70, 1}, {"roles", 1, 70}}

// whileRemovalsHang runs meanwhile, which must finish before the server has given up on any of them.
func whileRemovalsHang(t testing.TB, c *harness.Cluster, shape hangingShape, meanwhile func()) {
	t.Helper()
	name := "hang-" + shape.name
	for i := range shape.namespaces {
		c.Namespace(t, fmt.Sprint(name, "-", i), nil)
	}
	spec := adminv1.UserSpec{Groups: []adminv1.Membership{{Name: name}}}
	var grants []adminv1.Grant
	for i := range shape.roles {
		role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(name, "-", i)}}
		_, err := c.Kube.RbacV1().ClusterRoles().Create(t.Context(), role, metav1.CreateOptions{})
		harness.Must(t, err)
		grants = append(grants, harness.Grant(role.Name, name+"-*"))
	}
	spec.Grants = grants[:len(grants)/2] // One list holds at most 64.
	c.CreateGroup(t, dir, name, adminv1.GroupSpec{Grants: grants[len(grants)/2:]})
	c.Onboard(t, dir, name, spec)

	var hanging atomic.Int64
	var outlasted atomic.Bool
	remove := webhookIn(t, c, name, bindingWrites(registrationv1.OperationAll), func(request *http.Request) bool {
		hanging.Add(1)
		select {
		case <-request.Context().Done():
		case <-time.After(25 * time.Second):
			outlasted.Store(true)
		}
		return false
	})
	c.PatchUser(t, dir, name, `{"spec":{"grants":null,"groups":null}}`)
	harness.Eventually(t, func() error {
		if n := hanging.Load(); n < 32 {
			return fmt.Errorf("%d removals hang", n)
		}
		return nil
	})
	if meanwhile(); outlasted.Load() {
		t.Error("the others were served only after a hanging write had ended")
	}
	remove()
	c.WaitReady(t, dir, name)
}

// grantAndRevoke takes a new User through both in a healthy namespace, and returns how long each took.
func grantAndRevoke(t testing.TB, c *harness.Cluster, name string) (grant, revocation time.Duration) {
	t.Helper()
	token := c.Onboard(t, dir, name, holding())
	return timeChange(t, c, name, token, `[{"name":"view","clusterRole":"view","namespaces":["default"]}]`, http.StatusOK),
		timeChange(t, c, name, token, "null", http.StatusForbidden)
}

func timeChange(t testing.TB, c *harness.Cluster, name, token, grants string, status int) time.Duration {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	start := time.Now()
	c.PatchUser(t, dir, name, `{"spec":{"grants":`+grants+`}}`)
	for c.Gets(ctx, token, harness.Pods("default"), status)() != nil {
		harness.Must(t, ctx.Err())
		time.Sleep(time.Since(start) / 20)
	}
	return time.Since(start)
}

func BenchmarkHangingWebhook(b *testing.B) {
	for _, shape := range hangingShapes {
		b.Run(shape.name, func(b *testing.B) {
			c := harness.New(b, controlplane.Options{})
			c.RunController(b)
			var worstGrant, worstRevocation time.Duration
			whileRemovalsHang(b, c, shape, func() {
				for i := 0; b.Loop(); i++ {
					grant, revocation := grantAndRevoke(b, c, fmt.Sprint("user-", i))
					worstGrant, worstRevocation = max(worstGrant, grant), max(worstRevocation, revocation)
				}
			})
			b.ReportMetric(worstGrant.Seconds()*1000, "worst-grant-ms")
			b.ReportMetric(worstRevocation.Seconds()*1000, "worst-revocation-ms")
		})
	}
}
