package web

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
	"github.com/kuberoster/roster/pkg/login/service"
)

// accessView is a person's grants, with what the controller has found wrong with them. The service
// cannot look for itself: it may read no role and no namespace.
type accessView struct {
	Grants []grantView
	// Problems are those that belong to no one grant.
	Problems []string
}

type grantView struct {
	access.Claim
	Where string
	// Pattern means that some namespaces may be passed over.
	Pattern  bool
	Problems []string
}

func newAccessView(user *adminv1.User, claims []access.Claim) accessView {
	var view accessView
	if resolved := meta.FindStatusCondition(user.Status.Conditions, adminv1.ConditionGrantsResolved); resolved != nil && resolved.Status == metav1.ConditionFalse {
		view.Problems = strings.Split(resolved.Message, "; ")
	}
	for _, claim := range claims {
		grant := grantView{Claim: claim, Where: where(claim.Grant), Pattern: access.HasPattern(claim.Grant)}
		view.Problems = slices.DeleteFunc(view.Problems, func(problem string) bool {
			cause, own := strings.CutPrefix(problem, claim.Source()+": ")
			if own {
				grant.Problems = append(grant.Problems, cause)
			}
			return own
		})
		view.Grants = append(view.Grants, grant)
	}
	if ready := meta.FindStatusCondition(user.Status.Conditions, adminv1.ConditionReady); ready != nil && ready.Status == metav1.ConditionFalse {
		view.Problems = append(view.Problems, "not all of it is in force yet: "+ready.Message)
	}
	return view
}

func (view *accessView) addMembers(members []service.Member) {
	for _, m := range members {
		for _, claim := range m.Claims {
			view.Grants = append(view.Grants, grantView{Claim: claim, Where: where(claim.Grant) + ", on cluster " + m.Name, Pattern: access.HasPattern(claim.Grant)})
		}
	}
}

// where says in words where a grant applies.
func where(grant *adminv1.Grant) string {
	switch {
	case grant.ClusterWide:
		return "the whole cluster"
	case grant.NamespaceSelector == nil:
		return strings.Join(grant.Namespaces, ", ")
	}
	return "namespaces labelled " + strings.Join(access.SelectorTerms(grant), ", ")
}
