package access

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// Covers reports whether the claim gives the target. It is the one place that decides so.
func (p Policy) Covers(claim Claim, target Target) bool {
	match := p.reach(claim, target)
	return match == byName || match == byPattern && !p.Protected(target.Namespace) && !p.Administrators.Makes(target)
}

// reach says how the claim picks the target, before any namespace is passed over.
func (p Policy) reach(claim Claim, target Target) match {
	if kind, role := claim.Role(); kind != target.Kind || role != target.Role {
		return unmatched
	}
	if claim.Home != p.Directory && claim.Home != target.Namespace {
		return unmatched
	}
	var how match
	if target.Namespace == "" {
		if claim.Grant.ClusterWide && target.Kind == KindClusterRole {
			how = byName
		}
	} else if namespace := p.namespace(target.Namespace); namespace != nil {
		how = selects(claim.Grant, namespace)
	}
	if how == unmatched || !p.hasRole(target) {
		return unmatched
	}
	return how
}

// Targets returns everything that the claim gives, in no order.
func (p Policy) Targets(claim Claim) []Target {
	kind, role := claim.Role()
	places := p.places(claim)
	targets := make([]Target, 0, len(places))
	for _, namespace := range places {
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
		if selects(claim.Grant, namespace) != unmatched {
			names = append(names, namespace.Name)
		}
	}
	return names
}

// HasPattern reports whether the grant picks namespaces by glob or selector.
func HasPattern(grant *adminv1.Grant) bool {
	return grant.NamespaceSelector != nil || slices.ContainsFunc(grant.Namespaces, IsGlob)
}

// PatternOf returns a grant's globs or its selector as people write them, or "" if it has neither.
func PatternOf(grant *adminv1.Grant) string {
	terms := slices.DeleteFunc(slices.Clone(grant.Namespaces), func(entry string) bool { return !IsGlob(entry) })
	return strings.Join(append(terms, SelectorTerms(grant)...), ",")
}

// SelectorTerms returns each condition of a grant's selector as people write it, such as "team=web".
func SelectorTerms(grant *adminv1.Grant) (terms []string) {
	selector := grant.NamespaceSelector
	if selector == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		terms = append(terms, fmt.Sprintf("%s=%s", key, selector.MatchLabels[key]))
	}
	for _, term := range selector.MatchExpressions {
		terms = append(terms, strings.TrimSuffix(fmt.Sprintf("%s %s %s", term.Key, term.Operator, term.Values), " []"))
	}
	return terms
}

// IsGlob reports whether an entry of a grant's namespaces is a glob rather than a name.
func IsGlob(entry string) bool { return strings.Contains(entry, "*") }

// DefaultProtectedNamespaces returns the namespaces of Kubernetes itself and of its common distributions.
func DefaultProtectedNamespaces() []string { return slices.Clone(defaultProtected) }

var defaultProtected = []string{"kube-*", "openshift*", "gke-*", "gmp-*"}

// Protected reports whether a namespace can only be granted by its exact name, whatever the role.
func (p Policy) Protected(namespace string) bool {
	list := p.ProtectedNamespaces
	if list == nil {
		list = defaultProtected
	}
	return namespace == p.Directory || namespace == adminv1.SystemNamespace || matchesAny(list, namespace)
}

// PassedOver is a target that a claim's glob or selector matches, and does not give.
type PassedOver struct {
	Target Target
	// Path is how the target would make an administrator. It is nil for a protected namespace.
	Path Path
}

// Why gives the cause in words.
func (p PassedOver) Why() string {
	if p.Path == nil {
		return "protected namespace"
	}
	return "it would make an administrator: " + p.Path.String()
}

// PassesOver reports whether the claim would give the target if it named the namespace exactly, and why
// its pattern does not.
func (p Policy) PassesOver(claim Claim, target Target) (PassedOver, bool) {
	switch {
	case p.reach(claim, target) != byPattern:
		return PassedOver{}, false
	case p.Protected(target.Namespace):
		return PassedOver{Target: target}, true
	}
	steps := p.Administrators.Path(target)
	return PassedOver{target, steps}, steps != nil
}

// PassedOver returns all that the claim passes over, by namespace.
func (p Policy) PassedOver(claim Claim) []PassedOver {
	if !HasPattern(claim.Grant) {
		return nil
	}
	kind, role := claim.Role()
	var all []PassedOver
	for _, namespace := range p.places(claim) {
		if passed, ok := p.PassesOver(claim, Target{Namespace: namespace, Kind: kind, Role: role}); ok {
			all = append(all, passed)
		}
	}
	slices.SortFunc(all, func(a, b PassedOver) int { return strings.Compare(a.Target.Namespace, b.Target.Namespace) })
	return all
}

// match is how a grant picks a place.
type match int

const (
	unmatched match = iota
	byName
	byPattern
)

func selects(grant *adminv1.Grant, namespace *corev1.Namespace) match {
	switch {
	case slices.Contains(grant.Namespaces, namespace.Name):
		return byName
	case grant.NamespaceSelector != nil && matches(grant.NamespaceSelector, namespace.Labels),
		grant.NamespaceSelector == nil && matchesAny(grant.Namespaces, namespace.Name):
		return byPattern
	}
	return unmatched
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, err := path.Match(glob, name)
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
