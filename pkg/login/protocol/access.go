package protocol

import (
	"time"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// PathAccess takes Empty and returns Access.
const PathAccess = "/api/v1/access"

// Access is what the person who is signed in holds.
type Access struct {
	User         string      `json:"user"`
	Grants       []HeldGrant `json:"grants"`
	RemoteGrants []HeldGrant `json:"remoteGrants,omitempty"`
}

// HeldGrant is a grant in force, as it is written.
type HeldGrant struct {
	// Cluster is the member cluster of a remote grant.
	Cluster string        `json:"cluster,omitempty"`
	Grant   adminv1.Grant `json:"grant"`
	// Why says where it is written, such as "Group web, grant dev".
	Why    string `json:"why"`
	Reason string `json:"reason,omitempty"`
	// Until is the earliest end of the User, the membership and the grant, or zero for never.
	Until time.Time `json:"until,omitzero"`
}
