package people

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kuberoster/roster/pkg/access"
	adminv1 "github.com/kuberoster/roster/pkg/apis/admin/v1"
)

// A grant's selector must pick the namespaces that kubectl's would.
func FuzzSelector(f *testing.F) {
	for _, text := range []string{"team=web", "team=db,team=web", "team in (web,db),tier!=prod", "team,!tier", "team=", "team=web,tier notin (a)", "tier>1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		selector, err := parseSelector(text)
		if err != nil {
			return
		}
		stock, err := labels.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, set := range []labels.Set{{}, {"team": ""}, {"team": "web"}, {"team": "db"}, {"team": "web", "tier": "prod"}} {
			namespaces := []corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: set}}}
			policy := access.Policy{Cluster: anyRole{access.NewSnapshot(nil, namespaces, nil, nil)}}
			targets := policy.Targets(access.Claim{Grant: &adminv1.Grant{ClusterRole: "view", NamespaceSelector: selector}})
			if got := len(targets) > 0; got != stock.Matches(set) {
				t.Errorf("%q on %v gives %t", text, set, got)
			}
		}
	})
}

type anyRole struct{ *access.Snapshot }

func (anyRole) HasClusterRole(string) bool { return true }
