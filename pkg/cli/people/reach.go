package people

import (
	"context"
	"strings"

	"github.com/kuberoster/roster/pkg/access"
	"github.com/kuberoster/roster/pkg/review"
)

// warnOfReach says where the grant gives more than its author may think, or less: where it makes an
// administrator, and what its pattern passes over. It is only advice, so a cluster that cannot be read is
// no error.
func (o *grantOptions) warnOfReach(ctx context.Context, done *outcome) {
	if o.grant.ClusterWide && o.grant.ClusterRole == access.AdminGrant().ClusterRole {
		return
	}
	directory, err := o.Directory(ctx)
	if err != nil {
		return
	}
	objects, err := review.LoadRBAC(ctx, o.editor.Kube)
	if err != nil {
		return
	}
	reviewer := review.Reviewer{Objects: objects, Directory: directory}
	policy, administrators := reviewer.Policy(), reviewer.Administrators()
	claim := access.Claim{Home: done.object.GetNamespace(), Grant: &o.grant}
	lets := "this lets"
	if len(o.clusters) > 0 { // The hub sees no role in a member, so its own stand in.
		lets = "in a member with roles like this cluster's, this lets"
	}
	for _, target := range policy.Targets(claim) {
		if path := administrators.Path(target); path != nil {
			var advice string
			if target.Namespace == "" {
				advice = " --in '*' leaves out the namespaces that lead there."
			}
			done.warnf("%s its holder become a cluster administrator: %s.%s", lets, path, advice)
		}
	}
	if len(o.clusters) > 0 { // What a pattern passes over is each member's own affair.
		return
	}
	var protected []string
	for _, passed := range policy.PassedOver(claim) {
		if passed.Path == nil {
			protected = append(protected, passed.Target.Namespace)
		} else {
			done.warnf("the pattern passes over %s, because %s.", passed.Target.Namespace, passed.Why())
		}
	}
	if protected != nil {
		done.warnf("the pattern passes over the protected namespaces %s. To give one, name it exactly.", strings.Join(protected, ", "))
	}
}
