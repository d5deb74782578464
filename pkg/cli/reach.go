package cli

import (
	"context"
	"strings"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/review"
)

// HintAtReach says where a new grant gives more than its author may think, or less: where it makes an
// administrator, and what its pattern passes over. home is the namespace of the User or Group, and who names
// its holders. It is only advice, so a cluster that cannot be read is no error.
func (e *Env) HintAtReach(ctx context.Context, home, who string, grant *adminv1.Grant) {
	clients, err := e.Clients()
	if err != nil || grant.ClusterWide && grant.ClusterRole == access.AdminGrant().ClusterRole {
		return
	}
	reviewer := review.Reviewer{}
	if reviewer.Directory, err = e.Directory(ctx); err != nil {
		return
	}
	if reviewer.Objects, err = review.LoadRBAC(ctx, clients.Kube); err != nil {
		return
	}
	policy, administrators, claim := reviewer.Policy(), reviewer.Administrators(), access.Claim{Home: home, Grant: grant}
	for _, target := range policy.Targets(claim) {
		if path := administrators.Path(target); path != nil {
			e.Notef("Warning: this lets %s become a cluster administrator: %s.", who, path)
		}
		if target.Namespace == "" && administrators.Makes(target) {
			e.Notef("--in '*' leaves out the namespaces that lead there.")
		}
	}
	var protected []string
	for _, passed := range policy.PassedOver(claim) {
		if passed.Path == nil {
			protected = append(protected, passed.Target.Namespace)
		} else {
			e.Notef("The pattern passes over %s, because %s.", passed.Target.Namespace, passed.Why())
		}
	}
	if protected != nil {
		e.Notef("The pattern passes over the protected namespaces %s. To give one, name it exactly.", strings.Join(protected, ", "))
	}
}
