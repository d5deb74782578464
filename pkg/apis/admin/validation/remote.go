package validation

import (
	"fmt"
	"strings"

	kubevalidation "k8s.io/apimachinery/pkg/util/validation"

	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// ClusterName returns an error if a MemberCluster cannot have the name.
func ClusterName(name string) error { return clusterName(name, name) }

// ClusterPattern returns an error if a remote grant cannot list the name or glob.
func ClusterPattern(entry string) error {
	return clusterName(entry, strings.ReplaceAll(entry, "*", "x"))
}

func clusterName(typed, name string) error {
	if len(kubevalidation.IsDNS1123Label(name)) == 0 {
		return nil
	}
	return fmt.Errorf("%.80q cannot name a cluster: use lower-case letters and digits, with - between them, 63 at most", typed)
}

func (p *problems) remoteGrants(remote []adminv1.RemoteGrant) {
	p.atMost("remote grants", len(remote), MaxGrants)
	for _, grant := range remote {
		p.grants([]adminv1.Grant{grant.Grant})
		p.atMost("clusters in a remote grant", len(grant.Clusters), MaxClusters)
		for _, entry := range grant.Clusters {
			if err := ClusterPattern(entry); err != nil {
				*p = append(*p, err)
			}
		}
	}
}
