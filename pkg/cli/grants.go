package cli

import (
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
	switch {
	case grant.ClusterWide:
		return ClusterWide
	case grant.NamespaceSelector != nil:
		return "labels " + access.PatternOf(grant)
	}
	return strings.Join(grant.Namespaces, ",")
}

// Until writes an end, where zero means never.
func (e *Env) Until(end time.Time) string {
	if end.IsZero() {
		return "never ends"
	}
	return e.Moment(end)
}
