package requests

import (
	"slices"

	"github.com/kuberoster/roster/pkg/controller/caches"
	"github.com/kuberoster/roster/pkg/identity/member"
)

// unconfirmed returns the member clusters that may still honour a request which was ended early. One that has
// run out needs no word from them: its copies have the same end.
func (p *pass) unconfirmed() (names []string) {
	if p.state.EndedBy == nil || p.state.Start.IsZero() || !p.now.Before(p.state.Start.Add(p.Duration())) {
		return nil
	}
	for _, cluster := range caches.List(p.caches.MemberClusters) {
		if !member.Decided(p.Spec.User, p.state.EndedBy).ConfirmedBy(cluster) {
			names = append(names, cluster.Name)
		}
	}
	slices.Sort(names)
	return names
}
