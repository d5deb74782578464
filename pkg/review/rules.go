package review

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/admission"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// roleRules holds each role's rules: a Role's under its namespace, a ClusterRole's under none. An
// aggregated ClusterRole needs no care, since Kubernetes copies the rules into it.
type roleRules map[access.Target][]rbacv1.PolicyRule

func (o *Objects) roleRules() roleRules {
	rules := roleRules{}
	for i := range o.Roles {
		role := &o.Roles[i]
		rules[access.Target{Namespace: role.Namespace, Kind: access.KindRole, Role: role.Name}] = role.Rules
	}
	for i := range o.ClusterRoles {
		role := &o.ClusterRoles[i]
		rules[access.Target{Kind: access.KindClusterRole, Role: role.Name}] = role.Rules
	}
	return rules
}

func (r roleRules) of(target access.Target) []rbacv1.PolicyRule {
	if target.Kind == access.KindClusterRole {
		target.Namespace = ""
	}
	return r[target]
}

// perTarget remembers a test's answers: thousands of people share a few targets.
func perTarget(test func(access.Target) bool) func(access.Target) bool {
	answers := map[access.Target]bool{}
	return func(target access.Target) bool {
		answer, known := answers[target]
		if !known {
			answer = test(target)
			answers[target] = answer
		}
		return answer
	}
}

func rule(group string, resources []string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: verbs}
}

func covers(rules []rbacv1.PolicyRule, wanted ...rbacv1.PolicyRule) bool {
	covered, _ := validation.Covers(rules, wanted)
	return covered
}

// MakesAdministrator reports whether rules bound in a namespace, or cluster-wide if it is empty, are a
// short step from cluster-admin: they yield the credentials of people or of the control plane, or any role.
func MakesAdministrator(rules []rbacv1.PolicyRule, namespace, directory string) bool {
	if !slices.Contains([]string{"", directory, adminv1.SystemNamespace, metav1.NamespaceSystem}, namespace) {
		return false
	}
	ways := []rbacv1.PolicyRule{
		rule("", []string{"secrets"}, "get", "list", "watch", "create", "update", "patch"),
		rule("", []string{"serviceaccounts/token"}, "create"),
		rule("", []string{"serviceaccounts"}, "impersonate"),
		rule(rbacv1.GroupName, []string{"roles", "clusterroles"}, "bind", "escalate"),
	}
	if namespace != directory { // A quota keeps pods out of the directory.
		ways = append(ways, rule("", []string{"pods", "replicationcontrollers"}, "create", "update", "patch"),
			rule("", []string{"pods/exec", "pods/attach"}, "create", "get"), // A WebSocket starts with a GET.
			rule("", []string{"pods/ephemeralcontainers"}, "update", "patch"),
			rule("apps", []string{"deployments", "daemonsets", "statefulsets", "replicasets"}, "create", "update", "patch"),
			rule("batch", []string{"jobs", "cronjobs"}, "create", "update", "patch"))
	}
	if namespace != metav1.NamespaceSystem { // They hold the ledger, and the address that invite links point at.
		ways = append(ways, rule("", []string{"configmaps"}, "create", "update", "patch", "delete", "deletecollection"))
	}
	if namespace == "" || namespace == directory {
		ways = append(ways, rule("", []string{"serviceaccounts"}, "create"), rule(rbacv1.GroupName, []string{"rolebindings"}, "create"))
	}
	if namespace == "" {
		policy := rule(admissionv1.GroupName, []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings"}, "update", "patch", "delete", "deletecollection")
		crds := rule("apiextensions.k8s.io", []string{"customresourcedefinitions"}, "update", "patch")
		policy.ResourceNames, crds.ResourceNames = []string{admission.Name}, []string{adminv1.UserCRD, "groups." + adminv1.GroupName}
		masters, topRole := rule("", []string{"groups"}, "impersonate"), rule(rbacv1.GroupName, []string{"clusterroles"}, "bind")
		masters.ResourceNames, topRole.ResourceNames = []string{"system:masters"}, []string{"cluster-admin"}
		ways = append(ways, rule("", []string{"users"}, "impersonate"), masters, topRole, policy, crds,
			rule("", []string{"nodes/proxy"}, "get", "create")) // The kubelet runs commands in any of its pods.
		if approvesClientCertificates(rules) {
			return true
		}
	}
	return slices.ContainsFunc(ways, func(way rbacv1.PolicyRule) bool { return coversAny(rules, way) })
}

// approvesClientCertificates counts either half of an approval, the write or the signer's consent, since
// another role may hold the other.
func approvesClientCertificates(rules []rbacv1.PolicyRule) bool {
	signers := rule(certificatesv1.GroupName, []string{"signers"}, "approve")
	signers.ResourceNames = []string{"kubernetes.io/*", certificatesv1.KubeAPIServerClientSignerName, certificatesv1.KubeAPIServerClientKubeletSignerName}
	return coversAny(rules, signers) ||
		coversAny(rules, rule(certificatesv1.GroupName, []string{"certificatesigningrequests/approval"}, "update", "patch"))
}

// coversAny reports whether rules allow any one of way's verbs on any one of its resources.
func coversAny(rules []rbacv1.PolicyRule, way rbacv1.PolicyRule) bool {
	return slices.ContainsFunc(validation.BreakdownRule(way), func(one rbacv1.PolicyRule) bool { return covers(rules, one) })
}

// baseline is what Kubernetes lets every account do. It is told by the rules and not by a binding's
// name or labels, which would hide a stock role that someone has widened.
var baseline = []rbacv1.PolicyRule{
	{Verbs: []string{"get"}, NonResourceURLs: []string{
		"/api", "/api/*", "/apis", "/apis/*", "/openapi", "/openapi/*", "/version", "/version/", "/healthz", "/livez", "/readyz",
		"/.well-known/*", "/openid/*",
	}},
	rule("authorization.k8s.io", []string{"selfsubjectaccessreviews", "selfsubjectrulesreviews"}, "create"),
	rule("authentication.k8s.io", []string{"selfsubjectreviews"}, "create"),
	rule("certificates.k8s.io", []string{"clustertrustbundles"}, "get", "list", "watch"),
}
