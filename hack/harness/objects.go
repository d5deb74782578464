package harness

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Directory is the directory namespace of every test cluster.
const Directory = adminv1.DefaultDirectory

// Grant returns a grant of a ClusterRole in namespaces, named after the role.
func Grant(clusterRole string, namespaces ...string) adminv1.Grant {
	return adminv1.Grant{Name: clusterRole, ClusterRole: clusterRole, Namespaces: namespaces}
}

// Run runs kubectl as the administrator and returns all that it printed.
func (c *Cluster) Run(t testing.TB, args ...string) string {
	t.Helper()
	out, err := c.Kubectl(t.Context(), "", args...)
	Must(t, err)
	return out
}

// Apply applies manifests with kubectl.
func (c *Cluster) Apply(t testing.TB, manifests string) {
	t.Helper()
	_, err := c.Kubectl(t.Context(), manifests, "apply", "-f", "-")
	Must(t, err)
}

// Namespace creates a namespace with labels, which may be nil, and returns its name.
func (c *Cluster) Namespace(t testing.TB, name string, labels map[string]string) string {
	t.Helper()
	_, err := c.Kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}, metav1.CreateOptions{})
	Must(t, err)
	return name
}

// CreateUser creates a User and does not wait for it.
func (c *Cluster) CreateUser(t testing.TB, namespace, name string, spec adminv1.UserSpec) *adminv1.User {
	t.Helper()
	user, err := c.Roster.AdminV1().Users(namespace).Create(t.Context(), &adminv1.User{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	Must(t, err)
	return user
}

// CreateGroup creates a Group.
func (c *Cluster) CreateGroup(t testing.TB, namespace, name string, spec adminv1.GroupSpec) {
	t.Helper()
	_, err := c.Roster.AdminV1().Groups(namespace).Create(t.Context(), &adminv1.Group{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	Must(t, err)
}

// PatchUser applies a JSON merge patch to a User.
func (c *Cluster) PatchUser(t testing.TB, namespace, name, patch string) {
	t.Helper()
	_, err := c.Roster.AdminV1().Users(namespace).Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	Must(t, err)
}

// DeleteUser deletes a User.
func (c *Cluster) DeleteUser(t testing.TB, namespace, name string) {
	t.Helper()
	Must(t, c.Roster.AdminV1().Users(namespace).Delete(t.Context(), name, metav1.DeleteOptions{}))
}

// WaitCondition waits until a User's current generation has a condition with a reason, and returns it.
func (c *Cluster) WaitCondition(t testing.TB, namespace, name, conditionType, reason string) *metav1.Condition {
	t.Helper()
	var condition *metav1.Condition
	Eventually(t, func() error {
		user, err := c.Roster.AdminV1().Users(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		condition = meta.FindStatusCondition(user.Status.Conditions, conditionType)
		if condition == nil || condition.Reason != reason || condition.ObservedGeneration != user.Generation {
			return fmt.Errorf("want %s of %s (generation %d) to be %s, have %+v", conditionType, name, user.Generation, reason, condition)
		}
		return nil
	})
	return condition
}

// WaitReady waits until a User is Ready.
func (c *Cluster) WaitReady(t testing.TB, namespace, name string) {
	t.Helper()
	c.WaitCondition(t, namespace, name, adminv1.ConditionReady, adminv1.ReasonReady)
}

// WaitNoServiceAccount waits until a ServiceAccount is gone.
func (c *Cluster) WaitNoServiceAccount(t testing.TB, namespace, name string) {
	t.Helper()
	Eventually(t, func() error {
		_, err := c.Kube.CoreV1().ServiceAccounts(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		if err != nil {
			return err
		}
		return fmt.Errorf("ServiceAccount %s is still there", name)
	})
}

// Onboard creates a User, waits until it is Ready and returns a real token for it.
func (c *Cluster) Onboard(t testing.TB, namespace, name string, spec adminv1.UserSpec) string {
	t.Helper()
	c.CreateUser(t, namespace, name, spec)
	c.WaitReady(t, namespace, name)
	return c.Mint(t, namespace, name)
}

// Mint returns a real token for a ServiceAccount.
func (c *Cluster) Mint(t testing.TB, namespace, name string) string {
	t.Helper()
	token, err := c.Token(t.Context(), namespace, name)
	Must(t, err)
	return token
}
