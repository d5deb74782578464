package cli

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// ClusterWide stands where a namespace would.
const ClusterWide = "(cluster-wide)"

// Role writes a grant's role, such as "ClusterRole/edit".
func Role(grant *adminv1.Grant) string {
	kind, name := access.Claim{Grant: grant}.Role()
	return kind + "/" + name
}

// Where writes a grant's places as they are written, with no glob or selector worked out.
func Where(grant *adminv1.Grant) string {
	selector := grant.NamespaceSelector
	switch {
	case grant.ClusterWide:
		return ClusterWide
	case selector == nil:
		return strings.Join(grant.Namespaces, ",")
	}
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		terms = append(terms, key+"="+string(selector.MatchLabels[key]))
	}
	for _, term := range selector.MatchExpressions {
		words := []string{term.Key, string(term.Operator)}
		for _, value := range term.Values {
			words = append(words, string(value))
		}
		terms = append(terms, strings.Join(words, " "))
	}
	return "labels " + strings.Join(terms, ", ")
}

// Until writes an end, where zero means never.
func (e *Env) Until(end time.Time) string {
	if end.IsZero() {
		return "never ends"
	}
	return e.Moment(end)
}
