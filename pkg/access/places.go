package access

import (
	"strings"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// PlacesOf writes where a grant applies with nothing worked out, which is all that a hub knows of a remote one.
func PlacesOf(grant *adminv1.Grant) string {
	switch {
	case grant.ClusterWide:
		return "(cluster-wide)"
	case grant.NamespaceSelector != nil:
		return "labels " + PatternOf(grant)
	}
	return strings.Join(grant.Namespaces, ",")
}
