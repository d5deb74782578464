package access

import (
	"strings"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// ClusterWide stands where a namespace would. No namespace can have that name.
const ClusterWide = "(cluster-wide)"

// PlacesOf writes where a grant applies with nothing worked out, which is all that a hub knows of a remote one.
func PlacesOf(grant *adminv1.Grant) string {
	switch {
	case grant.ClusterWide:
		return ClusterWide
	case grant.NamespaceSelector != nil:
		return "labels " + PatternOf(grant)
	}
	return strings.Join(grant.Namespaces, ",")
}
