package access

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Covers reports whether the claim gives the target. It is the one place that decides so.
func (p Policy) Covers(claim Claim, target Target) bool {
	if kind, role := claim.Role(); kind != target.Kind || role != target.Role {
		return false
	}
	if claim.Home != p.Directory && claim.Home != target.Namespace {
		return false
	}
	if target.Namespace == "" {
		return claim.Grant.ClusterWide && target.Kind == KindClusterRole && p.hasRole(target)
	}
	namespace := p.namespace(target.Namespace)
	return namespace != nil && p.selects(claim.Grant, namespace) && p.hasRole(target)
}

// Targets returns everything that the claim gives, in no order.
func (p Policy) Targets(claim Claim) []Target {
	kind, role := claim.Role()
	var targets []Target
	for _, namespace := range p.places(claim) {
		if target := (Target{Namespace: namespace, Kind: kind, Role: role}); p.Covers(claim, target) {
			targets = append(targets, target)
		}
	}
	return targets
}

// places narrows down where a claim may apply, so that most claims cost no scan of the namespaces.
func (p Policy) places(claim Claim) []string {
	switch {
	case claim.Home != p.Directory:
		return []string{claim.Home}
	case claim.Grant.ClusterWide:
		return []string{""}
	case !HasPattern(claim.Grant):
		return slices.Compact(slices.Sorted(slices.Values(claim.Grant.Namespaces)))
	}
	var names []string
	for _, namespace := range p.Cluster.Namespaces() {
		if p.selects(claim.Grant, namespace) {
			names = append(names, namespace.Name)
		}
	}
	return names
}

// HasPattern reports whether the grant picks namespaces by glob or selector.
func HasPattern(grant *adminv1.Grant) bool {
	return grant.NamespaceSelector != nil || slices.ContainsFunc(grant.Namespaces, IsGlob)
}

// IsGlob reports whether an entry of a grant's namespaces is a glob rather than a name.
func IsGlob(entry string) bool { return strings.Contains(entry, "*") }

// Protected reports whether a namespace can only be granted by its exact name: access to it would
// lead to everything else.
func (p Policy) Protected(namespace string) bool {
	return namespace == p.Directory || namespace == adminv1.SystemNamespace || strings.HasPrefix(namespace, "kube-")
}

func (p Policy) selects(grant *adminv1.Grant, namespace *corev1.Namespace) bool {
	switch {
	case slices.Contains(grant.Namespaces, namespace.Name):
		return true
	case p.Protected(namespace.Name):
		return false
	case grant.NamespaceSelector != nil:
		return matches(grant.NamespaceSelector, namespace.Labels)
	}
	return slices.ContainsFunc(grant.Namespaces, func(entry string) bool {
		matched, err := path.Match(entry, namespace.Name)
		return err == nil && matched
	})
}

// matches is false for a selector with no positive term, even if one got past the schema.
func matches(selector *adminv1.NamespaceSelector, labels map[string]string) bool {
	for key, want := range selector.MatchLabels {
		if value, ok := labels[key]; !ok || value != string(want) {
			return false
		}
	}
	positive := len(selector.MatchLabels) > 0
	for _, term := range selector.MatchExpressions {
		value, present := labels[term.Key]
		listed := present && slices.Contains(term.Values, adminv1.LabelValue(value))
		var holds bool
		switch term.Operator {
		case metav1.LabelSelectorOpIn:
			holds, positive = listed, true
		case metav1.LabelSelectorOpExists:
			holds, positive = present, true
		case metav1.LabelSelectorOpNotIn:
			holds = !listed
		case metav1.LabelSelectorOpDoesNotExist:
			holds = !present
		}
		if !holds {
			return false
		}
	}
	return positive
}

// namespace treats a terminating namespace as gone: it refuses new bindings and is losing the rest.
func (p Policy) namespace(name string) *corev1.Namespace {
	if namespace := p.Cluster.Namespace(name); namespace != nil && namespace.DeletionTimestamp == nil {
		return namespace
	}
	return nil
}

func (p Policy) hasRole(target Target) bool {
	if target.Kind == KindRole {
		return p.Cluster.HasRole(target.Namespace, target.Role)
	}
	return p.Cluster.HasClusterRole(target.Role)
}
