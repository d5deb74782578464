package peers

import (
	"github.com/kuberoster/roster/pkg/cli/importer/batch"
)

type klumUser struct {
	header
	Spec struct {
		Enabled      *bool    `json:"enabled"`
		ClusterRoles []string `json:"clusterRoles"`
		Roles        []struct {
			Namespace   string `json:"namespace"`
			Role        string `json:"role"`
			ClusterRole string `json:"clusterRole"`
		} `json:"roles"`
		Context          string `json:"context"`
		ContextNamespace string `json:"contextNamespace"`
	} `json:"spec"`
	Status struct{} `json:"status"`
}

func (r *reader) klumUser(where string, manifest []byte) {
	user, ok := decode[klumUser](r, where, manifest)
	if !ok {
		return
	}
	name, spec := user.Metadata.Name, user.Spec
	g := grants{report: &r.Report, where: where, origin: batch.Origin{Tool: "klum", Object: name}}
	if len(spec.ClusterRoles)+len(spec.Roles) == 0 {
		r.Notef(where, "imported with no access: klum gave its default role (cluster-admin, unless set otherwise) to a User with no roles; grant what is needed")
	}
	if spec.Context != "" || spec.ContextNamespace != "" {
		r.Notef(where, "context and contextNamespace have no equivalent; people set them with kubectl config")
	}
	for _, clusterRole := range spec.ClusterRoles {
		g.clusterWide(clusterRole)
	}
	for _, entry := range spec.Roles {
		if entry.Namespace == "" || entry.Role+entry.ClusterRole == "" {
			r.Notef(where, "an entry of roles with no namespace or no role is left out, as klum left it out")
			continue
		}
		if entry.Role != "" {
			g.in(role{role: entry.Role}, entry.Namespace)
		}
		if entry.ClusterRole != "" {
			g.in(role{clusterRole: entry.ClusterRole}, entry.Namespace)
		}
	}
	r.Users = append(r.Users, batch.User{
		Where: where, Name: name, Origin: g.origin, Grants: g.list, Inactive: spec.Enabled != nil && !*spec.Enabled,
	})
}
