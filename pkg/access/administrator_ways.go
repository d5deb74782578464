package access

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// place is a set of the kinds of namespace in which a permission makes an administrator. Whatever does
// so in some namespace does so cluster-wide too.
type place uint8

const (
	inDirectory place = 1 << iota
	inRosterSystem
	// inHome is kube-system, or another namespace where an administrator's ServiceAccount lives.
	inHome

	wholeCluster place = 0
	anywhere           = inDirectory | inRosterSystem | inHome
	withPods           = inRosterSystem | inHome // A quota keeps pods out of the directory.
)

// permission is any one of the verbs on any one of the resources.
type permission struct {
	group            string
	resources, verbs []string
}

func may(verbs, group, resources string) permission {
	return permission{group, strings.Fields(resources), strings.Fields(verbs)}
}

func (p permission) in(rule *rbacv1.PolicyRule) bool {
	listed := func(list []string, wanted ...string) bool {
		return slices.ContainsFunc(list, func(entry string) bool { return entry == "*" || slices.Contains(wanted, entry) })
	}
	ofAnyResource := func(entry string) bool { // Such as */scale.
		return strings.HasPrefix(entry, "*/") &&
			slices.ContainsFunc(p.resources, func(resource string) bool { return strings.HasSuffix(resource, entry[1:]) })
	}
	return listed(rule.APIGroups, p.group) && listed(rule.Verbs, p.verbs...) &&
		(listed(rule.Resources, p.resources...) || slices.ContainsFunc(rule.Resources, ofAnyResource))
}

// way is a permission that leads to cluster-admin. Where that takes two permissions, either one counts,
// since another role may hold the other.
type way struct {
	// can completes "this role can".
	can string
	permission
	where place
	// A rule with resourceNames counts only if it has one of names, or if anyName is set.
	names   []string
	anyName bool
}

const (
	everything  = "do everything"
	bindAnyRole = "bind any role"
	write       = "create update patch"
)

var (
	mintTokens          = may("create", "", "serviceaccounts/token")
	impersonateAccounts = may("impersonate", "", "serviceaccounts")
	impersonateUsers    = may("impersonate", "", "users")
	impersonateGroups   = may("impersonate", "", "groups")
	readSecrets         = may("get list watch", "", "secrets")
)

// ways is the definition of an administrator. The first that applies is the one that a Path shows.
var ways = []way{
	{can: everything, permission: may("*", "*", "*"), where: anywhere},
	{can: "mint tokens", permission: mintTokens, where: anywhere},
	{can: "impersonate ServiceAccounts", permission: impersonateAccounts, where: anywhere},
	{can: "read Secrets", permission: readSecrets, where: anywhere},
	{can: "write Secrets", permission: may(write, "", "secrets"), where: anywhere},
	{can: bindAnyRole, permission: may("bind", rbacv1.GroupName, "roles clusterroles"), where: anywhere},
	{can: "widen roles", permission: may("escalate", rbacv1.GroupName, "roles clusterroles"), where: anywhere, anyName: true},

	// Whoever may change one workload can make it run as any ServiceAccount of its namespace.
	{can: "run pods", permission: may(write, "", "pods replicationcontrollers"), where: withPods, anyName: true},
	{can: "run pods", permission: may(write, "apps", "deployments daemonsets statefulsets replicasets"), where: withPods, anyName: true},
	{can: "run pods", permission: may(write, "batch", "jobs cronjobs"), where: withPods, anyName: true},
	// A WebSocket starts with a GET.
	{can: "run commands in pods", permission: may("create get", "", "pods/exec pods/attach"), where: withPods, anyName: true},
	{can: "run commands in pods", permission: may("update patch", "", "pods/ephemeralcontainers"), where: withPods, anyName: true},

	// They hold the ledger, and the address that invite links point at.
	{can: "change Roster's ConfigMaps", permission: may(write+" delete deletecollection", "", "configmaps"), where: inDirectory | inRosterSystem},
	{can: "create ServiceAccounts under people's names", permission: may("create", "", "serviceaccounts"), where: inDirectory},
	{can: "create RoleBindings", permission: may("create", rbacv1.GroupName, "rolebindings"), where: inDirectory},

	{can: "impersonate any user", permission: impersonateUsers},
	{can: "impersonate system:masters", permission: impersonateGroups, names: []string{"system:masters"}},
	{can: "run commands in any pod through the kubelet", permission: may("get create", "", "nodes/proxy")},
	{can: "rewrite any object through admission", anyName: true, permission: may(write, admissionv1.GroupName,
		"mutatingwebhookconfigurations mutatingadmissionpolicies mutatingadmissionpolicybindings")},
	{can: "see every new Secret through a webhook", anyName: true, permission: may(write, admissionv1.GroupName, "validatingwebhookconfigurations")},
	{can: "switch off Roster's admission policy", names: []string{adminv1.PolicyName}, permission: may("update patch delete deletecollection",
		admissionv1.GroupName, "validatingadmissionpolicies validatingadmissionpolicybindings")},
	{can: "change Roster's CRDs", names: []string{adminv1.UserCRD, "groups." + adminv1.GroupName},
		permission: may("update patch", "apiextensions.k8s.io", "customresourcedefinitions")},
	{can: "approve client certificates", permission: may("update patch", certificatesv1.GroupName, "certificatesigningrequests/approval")},
	{can: "approve client certificates", permission: may("approve", certificatesv1.GroupName, "signers"),
		names: []string{"kubernetes.io/*", certificatesv1.KubeAPIServerClientSignerName, certificatesv1.KubeAPIServerClientKubeletSignerName}},
}

const kindSecret = "Secret"

// namedWays lead to cluster-admin only if the object that the rule names does.
var namedWays = []struct {
	can, kind string
	permission
}{
	{"mint tokens for", rbacv1.ServiceAccountKind, mintTokens},
	{"impersonate", rbacv1.ServiceAccountKind, impersonateAccounts},
	{"impersonate", rbacv1.UserKind, impersonateUsers},
	{"impersonate", rbacv1.GroupKind, impersonateGroups},
	{"read the kubeconfig of", kindSecret, readSecrets},
	{"bind", KindClusterRole, may("bind", rbacv1.GroupName, "clusterroles")},
	{"bind", KindRole, may("bind", rbacv1.GroupName, "roles")},
}

// named is one object that a role allows one of namedWays on.
type named struct{ can, kind, name string }

// powers are what one role allows of ways and namedWays, wherever it is bound.
type powers struct {
	// inNamespace and clusterWide have a bit for each of ways.
	inNamespace, clusterWide uint64
	named                    []named
}

// powersOf returns nil for a role that can make nobody an administrator, which most are.
func powersOf(rules []rbacv1.PolicyRule) *powers {
	var p powers
	for i := range rules {
		p.add(&rules[i])
	}
	if p.inNamespace == 0 && p.named == nil {
		return nil
	}
	return &p
}

func (p *powers) add(rule *rbacv1.PolicyRule) {
	for i := range ways {
		way, bit := &ways[i], uint64(1)<<i
		if !way.in(rule) {
			continue
		}
		// To the authorizer, a list or a create has the empty name.
		whole := len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, "") ||
			slices.ContainsFunc(way.names, func(name string) bool { return slices.Contains(rule.ResourceNames, name) })
		if whole || way.anyName {
			p.inNamespace |= bit
		}
		// A workload that is named cluster-wide is most often an operator's own, in a namespace unknown here.
		if whole || way.anyName && way.where != withPods {
			p.clusterWide |= bit
		}
	}
	for _, way := range namedWays {
		if len(rule.ResourceNames) > 0 && way.in(rule) {
			for _, name := range rule.ResourceNames {
				p.named = append(p.named, named{way.can, way.kind, name})
			}
		}
	}
}

// first returns the first of ways that the role allows in a place, or nil.
func (p *powers) first(where place) *way {
	for i := range ways {
		bit := uint64(1) << i
		if where == wholeCluster && p.clusterWide&bit != 0 || ways[i].where&where != 0 && p.inNamespace&bit != 0 {
			return &ways[i]
		}
	}
	return nil
}
