package review

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// roleRules holds each role's rules under its Definition.
type roleRules map[access.Target][]rbacv1.PolicyRule

func (o *Objects) roleRules() roleRules { return maps.Collect(o.RBAC().Rules) }

func (r roleRules) of(target access.Target) []rbacv1.PolicyRule { return r[target.Definition()] }

// perTarget remembers answers: thousands of people share a few targets.
func perTarget[Answer any](ask func(access.Target) Answer) func(access.Target) Answer {
	answers := map[access.Target]Answer{}
	return func(target access.Target) Answer {
		answer, known := answers[target]
		if !known {
			answer = ask(target)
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

// Allows sums up a role's rules. One object is enough: a role that reads a single Secret reads Secrets.
type Allows struct {
	Reads bool `json:"reads,omitzero"`
	// Writes is a way into a running container, or any verb but get, list, watch and those that only ask.
	Writes       bool `json:"writes,omitzero"`
	ReadsSecrets bool `json:"readsSecrets,omitzero"`
	// Requests is the right to ask for a Group, or to approve.
	Requests bool `json:"requests,omitzero"`
}

// Words returns those of "read", "write", "request" and "secrets" that apply. "write" covers "request".
func (a Allows) Words() string {
	var words []string
	if a.Reads {
		words = append(words, "read")
	}
	if a.Writes {
		words = append(words, "write")
	} else if a.Requests {
		words = append(words, "request")
	}
	if a.ReadsSecrets {
		words = append(words, "secrets")
	}
	return strings.Join(words, ",")
}

var (
	readVerbs = []string{"get", "list", "watch"}
	// A WebSocket starts with a GET.
	entrances = []rbacv1.PolicyRule{rule("", []string{"pods/exec"}, "get"), rule("", []string{"pods/attach"}, "get"), rule("", []string{"nodes/proxy"}, "get")}
	// These only ask a question, or ask for access and answer.
	asking = []rbacv1.PolicyRule{
		rule("authorization.k8s.io", []string{"*"}, "create"),
		rule("authentication.k8s.io", []string{"selfsubjectreviews", "tokenreviews"}, "create"),
		rule(adminv1.GroupName, []string{"accessrequests", "accessdecisions"}, "create"),
		rule(adminv1.GroupName, []string{"groups"}, adminv1.VerbRequest, adminv1.VerbApprove),
	}
)

func allowsOf(rules []rbacv1.PolicyRule) Allows {
	var allows Allows
	for _, one := range rules {
		one.ResourceNames = nil
		has := func(wanted rbacv1.PolicyRule) bool { return covers([]rbacv1.PolicyRule{one}, wanted) }
		for _, verb := range one.Verbs {
			reads := slices.Contains(readVerbs, verb)
			allows.Reads = allows.Reads || reads || verb == rbacv1.VerbAll
			single := one
			single.Verbs = []string{verb}
			allows.Writes = allows.Writes || !reads && !covers(asking, single)
		}
		allows.Writes = allows.Writes || slices.ContainsFunc(entrances, has)
		allows.Requests = allows.Requests ||
			slices.ContainsFunc(access.RightVerbs, func(verb string) bool { return has(rule(adminv1.GroupName, []string{"groups"}, verb)) })
		allows.ReadsSecrets = allows.ReadsSecrets ||
			slices.ContainsFunc(readVerbs, func(verb string) bool { return has(rule("", []string{"secrets"}, verb)) })
	}
	return allows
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
