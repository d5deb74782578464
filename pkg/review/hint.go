package review

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/kuberoster/roster/pkg/access"
)

// MakesAdministrator judges one role's rules alone, bound in a namespace or cluster-wide.
func MakesAdministrator(rules []rbacv1.PolicyRule, namespace, directory string) bool {
	alone := access.RBAC{ClusterRoles: []*rbacv1.ClusterRole{{Rules: rules}}}
	return access.NewAdministrators(directory, alone).Makes(access.Target{Namespace: namespace, Kind: access.KindClusterRole})
}
