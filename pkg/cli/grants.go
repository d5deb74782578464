package cli

import (
	"time"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// ClusterWide stands where a namespace would.
const ClusterWide = access.ClusterWide

// Role writes a grant's role, such as "ClusterRole/edit".
func Role(grant *adminv1.Grant) string {
	kind, name := access.Claim{Grant: grant}.Role()
	return kind + "/" + name
}

// Until writes an end, where zero means never.
func (e *Env) Until(end time.Time) string {
	if end.IsZero() {
		return "never ends"
	}
	return e.Moment(end)
}
