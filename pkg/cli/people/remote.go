package people

import (
	"context"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/cli"
	"github.com/kuberoster/roster/pkg/identity/edit"
	membercluster "github.com/kuberoster/roster/pkg/identity/member"
	"github.com/kuberoster/roster/pkg/review"
)

// readRemote adds the member clusters, and what the User held in them.
func (r *record) readRemote(ctx context.Context, editor *edit.Client, policy access.Policy, user *adminv1.User, groups []adminv1.Group) error {
	if copied, err := editor.ReachesMembers(ctx, user.Namespace); err != nil || !copied {
		return err
	}
	policy.Directory = user.Namespace
	clusters, err := membercluster.List(ctx, editor.Roster.AdminV1())
	if err != nil && len(review.WrittenClusters([]adminv1.User{*user}, groups)) == 0 && edit.Refused(err) {
		return nil
	}
	for i := range clusters {
		r.Members = append(r.Members, clusters[i].Name)
		for _, claim := range policy.RemoteClaims(access.AsActive(user), clusters[i].Name, editor.Now()) {
			r.Ended = append(r.Ended, held{clusters[i].Name, cli.Role(claim.Grant), access.PlacesOf(claim.Grant), claim.Source()})
		}
	}
	return r.unless(err, "what it held in member clusters")
}
