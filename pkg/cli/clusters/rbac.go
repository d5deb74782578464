package clusters

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	rbacv1apply "k8s.io/client-go/applyconfigurations/rbac/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/identity/member"
)

// loginAccount is the login service's ServiceAccount in the hub's roster-system.
const loginAccount = "roster-login"

var applying = metav1.ApplyOptions{FieldManager: "roster-cli", Force: true}

// newAccountName differs each time, because RBAC goes by name and the API server trusts a dead token for 10 seconds.
// So no earlier token, of this hub or another, gets the new one's rights.
func newAccountName() string { return member.HubRole + "-" + strings.ToLower(rand.Text()[:8]) }

func rule(group, resource string, verbs ...string) *rbacv1apply.PolicyRuleApplyConfiguration {
	return rbacv1apply.PolicyRule().WithAPIGroups(group).WithResources(resource).WithVerbs(verbs...)
}

// admitHub makes the hub's ServiceAccount in the member, and its rights. The ClusterRole owns the rest.
func (j *joining) admitHub(ctx context.Context) error {
	c, rbac := j.credential, j.member.Kube.RbacV1()
	failed := func(err error) error { return fmt.Errorf("giving the hub access to the member: %w", err) }
	labels := adminv1.DerivedLabels()
	labels[adminv1.LabelKind] = "hub"

	clusterRole, err := rbac.ClusterRoles().Apply(ctx, rbacv1apply.ClusterRole(member.HubRole).WithLabels(labels).
		WithAnnotations(map[string]string{annotationHub: string(c.Hub), annotationName: c.Name}).WithRules(
		// The member's admission policy asks this of whoever adds access.
		rule(rbacv1.GroupName, "clusterroles", "bind"),
		rule(rbacv1.GroupName, "clusterroles", "delete").WithResourceNames(member.HubRole),
	), applying)
	if err != nil {
		return failed(err)
	}
	owner := metav1apply.OwnerReference().WithAPIVersion(rbacv1.SchemeGroupVersion.String()).WithKind("ClusterRole").WithName(clusterRole.Name).WithUID(clusterRole.UID)
	subject := rbacv1apply.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(adminv1.SystemNamespace).WithName(c.Account)
	ref := func(kind string) *rbacv1apply.RoleRefApplyConfiguration {
		return rbacv1apply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind(kind).WithName(member.HubRole)
	}

	accounts := j.member.Kube.CoreV1().ServiceAccounts(adminv1.SystemNamespace)
	earlier, err := accounts.List(ctx, metav1.ListOptions{LabelSelector: adminv1.LabelKind + "=hub"})
	if err != nil {
		return failed(err)
	}
	for _, sa := range earlier.Items {
		if err := accounts.Delete(ctx, sa.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return failed(err)
		}
	}
	if _, err := accounts.Apply(ctx, corev1apply.ServiceAccount(c.Account, adminv1.SystemNamespace).WithLabels(labels).WithOwnerReferences(owner), applying); err != nil {
		return failed(err)
	}
	if _, err := rbac.ClusterRoleBindings().Apply(ctx, rbacv1apply.ClusterRoleBinding(member.HubRole).WithLabels(labels).WithOwnerReferences(owner).
		WithRoleRef(ref("ClusterRole")).WithSubjects(subject), applying); err != nil {
		return failed(err)
	}

	keep := []string{"get", "list", "watch", "create", "patch", "delete"}
	for namespace, rules := range map[string][]*rbacv1apply.PolicyRuleApplyConfiguration{
		adminv1.SystemNamespace: {rule("", "serviceaccounts/token", "create").WithResourceNames(c.Account)},
		c.Directory: {
			rule(adminv1.GroupName, "users", keep...), rule(adminv1.GroupName, "groups", keep...),
			rule("", "serviceaccounts", "get", "delete"), rule("", "serviceaccounts/token", "create"),
			rule("", "secrets", "get", "list", "watch", "create", "update", "delete"),
		},
	} {
		if _, err := rbac.Roles(namespace).Apply(ctx, rbacv1apply.Role(member.HubRole, namespace).WithLabels(labels).WithOwnerReferences(owner).WithRules(rules...), applying); err != nil {
			return failed(err)
		}
		if _, err := rbac.RoleBindings(namespace).Apply(ctx, rbacv1apply.RoleBinding(member.HubRole, namespace).WithLabels(labels).WithOwnerReferences(owner).
			WithRoleRef(ref("Role")).WithSubjects(subject), applying); err != nil {
			return failed(err)
		}
	}
	return nil
}

// admitLogin lets the hub's login service read the stored credential, and so no other Secret in roster-system.
// The Secret owns that right, so it goes when the member does.
func (j *joining) admitLogin(ctx context.Context) error {
	name, rbac := member.SecretPrefix+j.credential.Name, j.hub.Kube.RbacV1()
	owner := metav1apply.OwnerReference().WithAPIVersion("v1").WithKind("Secret").WithName(name).WithUID(j.credential.UID())
	labels := adminv1.DerivedLabels()
	labels[adminv1.LabelKind] = member.Kind
	_, err := rbac.Roles(adminv1.SystemNamespace).Apply(ctx, rbacv1apply.Role(name, adminv1.SystemNamespace).WithOwnerReferences(owner).
		WithLabels(labels).WithRules(rule("", "secrets", "get").WithResourceNames(name)), applying)
	if err == nil {
		_, err = rbac.RoleBindings(adminv1.SystemNamespace).Apply(ctx, rbacv1apply.RoleBinding(name, adminv1.SystemNamespace).WithOwnerReferences(owner).
			WithLabels(labels).WithRoleRef(rbacv1apply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("Role").WithName(name)).
			WithSubjects(rbacv1apply.Subject().WithKind(rbacv1.ServiceAccountKind).WithNamespace(adminv1.SystemNamespace).WithName(loginAccount)), applying)
	}
	if err != nil {
		return fmt.Errorf("letting the login service read the credential: %w", err)
	}
	return nil
}
